"""history: hosts and devices that fail again and again."""

import json
import shutil
from datetime import timedelta

import pytest
from plogs import STALL, START, Job, healthy, hung, write_lines
from support import refusal, run


def with_ecc(folder, culprit, day, named=True, **shape):
    job = Job(folder, start=START + timedelta(days=day), **shape)
    job[culprit].error(
        f"HBM MULTI BIT ECC, Uncorrectable ECC, device_id={job[culprit].device}", STALL, module="RUNTIME"
    )
    for rank in job.but(culprit):
        rank.time_out()
    for rank in job.ranks if named else []:
        rank.node = f"npu{rank.server.split('.')[-1]}"
    job.write()


def fill_store(work):
    assert run("batch", work.folder / "root", "--store", work.folder / "store").returncode == 1
    return work.folder / "store"


@pytest.fixture
def store(work):
    """10.0.0.2 has a bad card. worker-0 is to blame twice too, but is two machines. 10.0.0.9 runs faulty code."""
    root = work.folder / "root"
    with_ecc(root / "101", culprit=3, day=0)
    with_ecc(root / "102", culprit=1, day=1, first_host=1)
    with_ecc(root / "x", culprit=0, day=1, named=False, first_host=4)
    with_ecc(root / "y", culprit=0, day=1, named=False, first_host=6)
    hung(root / "103", culprit=0, first_host=8).write()
    hung(root / "104", culprit=1, first_host=8).write()
    healthy(root / "105").write()
    return fill_store(work)


def test_faults_by_day_host_and_device(store):
    history = json.loads(run("history", store, "--json").stdout)
    assert (history["jobs"], history["faults"]) == (7, 6)
    assert history["days"] == [
        {"day": "2025-03-11", "causes": {"local_error": 3}},
        {"day": "2025-03-10", "causes": {"local_error": 1, "op_mismatch": 2}},
    ]
    hosts = [(host["server"], host["name"], host["hardware_faults"], host["jobs"]) for host in history["hosts"]]
    assert hosts == [("10.0.0.2", "npu2", 2, ["101", "102"]), ("10.0.0.9", None, 0, ["103", "104"])]
    assert [(device["server"], device["device"], device["faults"]) for device in history["devices"]] == [
        ("10.0.0.2", 1, 2)
    ]
    done = run("history", store)
    assert done.returncode == 0
    assert "npu2 10.0.0.2 device 1: 2 times" in done.stdout


def test_only_hardware_faults_exclude_a_host(store):
    done = run("history", store, "--exclude-list")
    assert (done.returncode, done.stdout, done.stderr) == (0, "npu2\n", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_hosts_file_names_hosts(work, store, encoding):
    with_ecc(work.folder / "root" / "z", culprit=1, day=2, named=False, first_host=4)
    unnamed = run("history", fill_store(work), "--exclude-list")
    assert unnamed.stdout == "npu2\n"
    assert "10.0.0.5" in unnamed.stderr
    hosts = work.folder / "hosts"
    hosts.write_text("10.0.0.5\track5 alias # spare\r\n\n# more\n10.0.0.2 rack2\n::1 localhost\n", encoding)
    assert run("history", store, "--exclude-list", "--hosts", hosts).stdout == "rack2,rack5\n"


def test_a_bad_hosts_file_is_reported_with_its_line(work, store):
    hosts = write_lines(work.folder / "hosts", ["10.0.0.1 a", "10.0.0.2"])
    assert "hosts:2:" in refusal(run("history", store, "--hosts", hosts))


def test_earlier_attempts_of_a_job_count(work):
    for day in 0, 1:
        with_ecc(work.folder / "root" / "101", culprit=3, day=day)
    assert run("history", fill_store(work), "--exclude-list").stdout == "npu2\n"


def test_one_failure_that_was_audited_twice_excludes_nobody(work):
    job = work.folder / "root" / "101"
    with_ecc(job, culprit=3, day=0)
    shutil.make_archive(job, "gztar", job)
    assert run("history", fill_store(work), "--exclude-list").stdout == "\n"


def test_a_damaged_result_is_left_out_with_a_warning(store):
    write_lines(store / "105.h5", ["damaged"])
    done = run("history", store, "--json")
    history = json.loads(done.stdout)
    assert (done.returncode, history["jobs"], history["unreadable"]) == (0, 6, 1)
    assert "105.h5" in done.stderr
