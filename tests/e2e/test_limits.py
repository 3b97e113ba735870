"""Input past each limit is skipped or refused clearly, within a small address space."""

import gzip
import lzma
import re
import resource

import pytest
from plogs import Job, healthy, write_lines
from support import SANITIZED, answer, limited, refusal, run

ADDRESS_SPACE = 700 << 20
CONFINED = {"preexec_fn": None if SANITIZED else limited(resource.RLIMIT_AS, ADDRESS_SPACE), "timeout": 60}


def scan(work, logs):
    return work.scan(logs, "-j", 1, **CONFINED)


def assert_past_a_limit(report):
    assert answer(report) == ("undecided", None, [])
    assert any("limit" in row["reason"] for row in report["unread"]), report["unread"]


def test_a_line_larger_than_memory(large_work):
    job = Job(large_work.folder / "logs").hang(culprit=2)
    job.write()
    path = job[2].path("debug")
    errors = path.read_bytes()
    with open(path, "wb") as file:
        file.seek(ADDRESS_SPACE)
        file.write(b"x" * 1_000_000 + b"\n" + errors)
    assert answer(scan(large_work, job.folder)) == ("fault", "op_mismatch", [2])


def test_evidence_from_a_long_line_is_cut(work):
    job = Job(work.folder / "logs")
    job[1].error("an error " + "长" * 10_000, at=50)
    [evidence] = scan(work, job.write())["findings"][0]["evidence"]
    assert 900 < len(evidence["text"].encode()) < 1100


@pytest.mark.parametrize(("layers", "within"), [(6, True), (7, False), (200, False)])
def test_nesting(work, layers, within):
    job = healthy(work.folder / "logs")
    job.write()
    data = job[1].path().read_bytes()
    for _ in range(layers):
        data = gzip.compress(data)
    job[1].path().write_bytes(data)
    report = scan(work, job.folder)
    if within:
        assert (report["verdict"], report["ranks"]) == ("clean", 4)
    else:
        assert_past_a_limit(report)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress], ids=["gzip", "xz"])
def test_expansion(work, compress):
    logs = healthy(work.folder / "logs").write()
    terabyte = gzip.compress(gzip.compress(compress(b"x" * (10 << 20)) * 100) * 1000)
    (logs / "train.log.gz").write_bytes(terabyte)
    assert_past_a_limit(scan(work, logs))


@pytest.mark.parametrize(("communicators", "within"), [(16_000, True), (17_000, False)])
def test_communicators_of_one_process(large_work, communicators, within):
    job = Job(large_work.folder / "logs", size=1)
    for number in range(1, communicators):
        job.comms[f"group_name_{number}"] = [job[0]]
        job[0].all_reduce(8, f"group_name_{number}")
    report = scan(large_work, job.write())
    if within:
        assert (report["verdict"], report["communicators"]) == ("clean", communicators)
    else:
        assert_past_a_limit(report)


@pytest.mark.parametrize("size", [4_000_000_000, 10**30])
@pytest.mark.parametrize("folder", ["run", "debug"])
def test_a_claimed_size_past_the_limit(work, size, folder):
    job = Job(work.folder / "logs").hang(culprit=None)
    job.write()
    path = job[1].path(folder)
    path.write_text(re.sub(r"(rankSize|ranks|rankNum|totalRanks)\[4]", rf"\1[{size}]", path.read_text()))
    assert_past_a_limit(scan(work, job.folder))


def test_the_largest_claimed_size(work):
    job = Job(work.folder / "logs").hang(culprit=None)
    for path in job.write().rglob("*.log"):
        path.write_text(re.sub(r"(rankSize|ranks|rankNum|totalRanks)\[4]", rf"\1[{1 << 20}]", path.read_text()))
    report = scan(work, job.folder)
    assert (report["verdict"], report["ranks_not_collected"]) == ("undecided", (1 << 20) - 4)


def test_processes_in_one_file(large_work):
    logs = healthy(large_work.folder / "logs").write()
    line = "[ERROR] HCCL({},python3):2025-03-10-08:00:01.000.000 [a.cc:1] [1]call trace: hcclRet -> 9"
    write_lines(logs / "train.log", map(line.format, range(10_000, 280_000)))
    assert_past_a_limit(scan(large_work, logs))


def test_site_rules(work):
    logs = healthy(work.folder / "logs").write()
    rules = [f"count rule{number} message {number}" for number in range(1001)]
    assert work.scan(logs, "--rules", write_lines(work.folder / "most", rules[:-1]), **CONFINED)["verdict"] == "clean"
    done = run("scan", logs, "-o", work.result, "--rules", write_lines(work.folder / "more", rules), **CONFINED)
    assert "more:1001: more than 1000 rules" in refusal(done)


@pytest.mark.skipif(SANITIZED, reason="sanitizers need a large address space")
def test_running_out_of_memory_is_one_message(large_work):
    logs, _ = large_work.simulate("--workload", "timeouts", "--scale", 0.125)
    for megabytes in range(30, 700, 4):
        limit = limited(resource.RLIMIT_AS, megabytes << 20)
        if run("--version", preexec_fn=limit).returncode == 0:
            break
    done = run(
        "scan", logs, "-j", 1, "-o", large_work.result, preexec_fn=limited(resource.RLIMIT_AS, megabytes + 4 << 20)
    )
    assert "memory" in refusal(done)
    assert not large_work.result.exists()
