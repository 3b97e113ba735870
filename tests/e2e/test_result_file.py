"""The result file is readable without our code, and docs/results.md describes all of it."""

import json
import re
import sys
from datetime import datetime, timedelta

import h5py
import pytest
from plogs import Job
from support import SOURCE, run

DOC = (SOURCE / "docs/results.md").read_text()


@pytest.fixture
def report(work):
    return work.scan(Job(work.folder / "logs").train().hang(culprit=2).write())


def test_the_h5py_example(work, report):
    [example] = re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)
    work.result.rename(work.folder / "hccl-audit.h5")
    done = run("-c", example, program=sys.executable, cwd=work.folder)
    assert (done.stdout, done.stderr) == ("op_mismatch worker-1 rank 2\n", "")


def documented_columns(section):
    rows = section.split("| Column | Meaning |\n")[1].split("\n\n")[0].splitlines()
    return {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])}


def test_the_doc_names_exactly_the_tables_and_columns(work, report):
    sections = dict(section.split("\n", 1) for section in DOC.split("\n### ")[1:])
    with h5py.File(work.result) as file:
        columns = {name: set(table.dtype.names) for name, table in file.items()}
        assert all(table.attrs["description"] for table in file.values())
        assert file.attrs["hccl_audit_format"] == 1
    assert {name: documented_columns(section) for name, section in sections.items()} == columns


def test_the_doc_names_every_json_key(report):
    keys = [*report, *report["findings"][0], *report["findings"][0]["evidence"][0]]
    assert [key for key in keys if f"`{key}`" not in DOC] == []
    assert json.loads(re.search(r"```json\n(.*?)```", DOC, re.DOTALL)[1]).keys() == report["culprits"][0].keys()


def test_tables_hold_what_the_doc_says(work, report):
    with h5py.File(work.result) as file:
        time = datetime(1970, 1, 1) + timedelta(microseconds=int(file["findings"][0]["time"]))
        assert time == datetime(2025, 3, 10, 8, 1, 40)
        assert file["processes"]["role"].tolist() == [b"victim", b"victim", b"culprit", b"victim"]
        assert file["members"]["length"].tolist() == [5] * 4
        assert len(set(file["members"]["fingerprint_high", "fingerprint_low"].tolist())) == 1
        assert file["run"][0]["lines"] == sum(len(log.read_bytes().splitlines()) for log in work.folder.rglob("*.log"))


def test_h5dump_reads_the_file(work, report):
    done = run(work.result, program="h5dump")
    assert (done.returncode, done.stderr) == (0, "")
    assert report["summary"] in done.stdout
