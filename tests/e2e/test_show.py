"""show: the scan's reports, and parts of them, from the result file alone."""

import csv
import json
import random
import re
import shutil

import h5py
import pytest
from plogs import Job
from support import SIMULATOR, SOURCE, ranks, refusal, run

FAULTS = run("--help", program=SIMULATOR).stdout.split("\nKIND:")[1].split()


@pytest.mark.parametrize("fault", FAULTS)
def test_show_repeats_the_scan(work, fault):
    logs, _ = work.simulate("--fault", fault, "--trace", "--console", "--restarts", 1, "--steps", 4, "--layers", 1)
    scanned_page, shown_page = work.folder / "scanned.html", work.folder / "shown.html"
    forms = [[], ["--json"]]
    scans = [run("scan", logs, "-o", work.result, "--html", scanned_page, *form) for form in forms]
    shutil.rmtree(logs)
    shows = [run("show", work.result, "--html", shown_page, *form) for form in forms]
    assert [(done.returncode, done.stdout) for done in shows] == [(done.returncode, done.stdout) for done in scans]
    assert scans[0].returncode in (0, 1, 3)
    assert shown_page.read_bytes() == scanned_page.read_bytes()


def test_a_version_1_file_is_still_read():
    expected = json.loads((SOURCE / "tests/data/version-1.json").read_text())
    done = run("show", SOURCE / "tests/data/version-1.h5", "--json")
    assert (done.returncode, done.stderr) == (1, "")
    assert within(json.loads(done.stdout), expected) == expected


def within(value, expected):
    """The value less the keys that later releases have added."""
    if isinstance(value, dict) and isinstance(expected, dict):
        return {key: within(value[key], expected[key]) for key in value.keys() & expected.keys()}
    if isinstance(value, list) and isinstance(expected, list) and len(value) == len(expected):
        return list(map(within, value, expected))
    return value


@pytest.fixture
def result(work):
    job = Job(work.folder / "logs")
    job.group("group_name_1", [1, 3])
    for rank in job.train().hang(culprit=2):
        rank.report_timeouts(8 + rank.number % 2)
    work.scan(job.write())
    return work.result


@pytest.mark.parametrize(
    ("selection", "chosen"),
    [
        ("--rank 0", [0]),
        ("--rank 2", [2]),
        ("--node worker-1", [2, 3]),
        ("--node 10.0.0.1", [0, 1]),
        ("--comm group_name_1", [1, 3]),
        ("--comm group_name_1 --node worker-1", [3]),
    ],
)
def test_narrowing(result, selection, chosen):
    part = json.loads(run("show", result, *selection.split(), "--json").stdout)
    assert ranks(part["processes"]) == chosen
    assert [finding["cause"] for finding in part["findings"]] == (["op_mismatch"] if 2 in chosen else [])
    assert ranks(json.loads(run("show", result, *selection.split(), "--counts", "--json").stdout)["counts"]) == chosen
    text = run("show", result, *selection.split()).stdout
    assert [rank for rank in range(4) if f"pid {4000 + rank}" in text] == chosen


@pytest.mark.parametrize("selection", ["--rank 4", "--node worker", "--comm group_name", "--rank 0 --node worker-1"])
def test_a_selection_of_nothing_is_refused(result, selection):
    assert "no such" in refusal(run("show", result, *selection.split()))


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        (
            "--counts",
            {"rank": "0 1 2 3", "report_timeout": "8 9 8 9", "operator.AllReduce": "5 5 5 5", "error.HCCL": "3 3 3 3"},
        ),
        ("--by-node", {"node": "worker-0 worker-1", "report_timeout": "17 17", "operator.AllReduce": "10 10"}),
    ],
)
def test_counts_as_text_and_csv(result, option, expected):
    table = [line.split() for line in run("show", result, option).stdout.splitlines()]
    assert list(csv.reader(run("show", result, option, "--csv").stdout.splitlines())) == table
    columns = {name: " ".join(cells) for name, *cells in zip(*table, strict=True)}
    assert {name: columns[name] for name in expected} == expected


def test_csv_holds_no_formula(work):
    names = ["=SUM(1,2)", "+1", "-1", "@cell", " =1", "\t=1", 'a","=1', "a\n=1"]
    job = Job(work.folder / "logs", size=len(names), devices=1).train()
    for rank, name in zip(job, names, strict=True):
        rank.node = name
    work.scan(job.write())
    rows = list(csv.reader(run("show", work.result, "--csv").stdout.splitlines()))
    assert (len(rows), len(set(map(len, rows)))) == (len(names) + 1, 1)
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []
    assert rows[1][0] == "'=SUM(1,2)"


def newer(file):
    file.attrs.modify("hccl_audit_format", 2)


def foreign(file):
    del file.attrs["hccl_audit_format"]


def without_a_table(file):
    del file["findings"]


def with_a_wrong_table(file):
    del file["processes"]
    file["processes"] = [1.5, 2.5]


def with_a_dangling_row(file):
    rows = file["suspects"][:]
    rows["process"] = 99
    file["suspects"][:] = rows


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (newer, "upgrade"),
        (foreign, "not an hccl-audit result"),
        (without_a_table, "damaged"),
        (with_a_wrong_table, "damaged"),
        (with_a_dangling_row, "damaged"),
    ],
)
def test_other_hdf5_files_get_a_clear_message(result, change, message):
    with h5py.File(result, "r+") as file:
        change(file)
    assert message in refusal(run("show", result))


@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.9])
def test_a_cut_file_gets_a_clear_message(result, kept):
    data = result.read_bytes()
    result.write_bytes(data[: int(len(data) * kept)])
    assert "damaged" in refusal(run("show", result))


def test_a_flipped_bit_never_changes_the_report_silently(result):
    data, expected = result.read_bytes(), run("show", result, "--json").stdout
    anywhere = random.Random(1).sample([offset for offset, byte in enumerate(data) if byte], 80)
    # Each table's index of chunks is the one part with no checksum.
    in_indexes = [found.start() + step for found in re.finditer(b"TREE", data) for step in (6, 32, 39, 49, 64)]
    for offset in anywhere + in_indexes:
        result.write_bytes(data[:offset] + bytes([data[offset] ^ 4]) + data[offset + 1 :])
        done = run("show", result, "--json", env={"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"})  # HDF5 leaks on errors
        assert done.stdout == expected or refusal(done), offset
