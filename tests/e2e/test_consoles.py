"""Console logs, with all of a host's processes interleaved behind a launcher's prefixes."""

import itertools

import pytest
from plogs import STALL, TIMEOUT, WORLD, Job, hung, write_lines
from support import answer, run

PREFIXES = {
    "none": "{line}",
    "torchrun": "[rank{rank}]: {line}",
    "torchrun-tee": "[default{device}]:{line}",
    "host": "worker-1: {line}",
    "ray": "\x1b[36m(train pid=8464)\x1b[0m {line}",
    "vllm": "(Worker_DP0_TP{device}_EP0 pid={pid}) ERROR 03-10 08:32:16 [executor.py:932] {line}",
    "slurm": " {host}: {line}",
    "grep": "./plog/plog-{pid}_20250310080000000.log:{line}",
    "grep-n": "./plog/plog-{pid}_20250310080000000.log:17:{line}",
    "colour": "\x1b[1;31m{line}\x1b[0m",
    "kubectl": "2025-03-10T08:32:16.000000001Z {line}",
    "progress-bar": " 45%|####5     | 9/20 [00:10<00:12]\r 50%|#####     | 10/20 [00:11<00:11]{line}",
}


def interleave(ranks, form="{line}"):
    streams = [
        [form.format(line=line, rank=r.number, device=r.device, pid=r.pid, host=r.number // 2) for line in r.lines()]
        for r in ranks
    ]
    return [line for lines in itertools.zip_longest(*streams) for line in lines if line]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_records_are_read_behind_a_prefix(work, prefix):
    job = Job(work.folder / "logs").train().hang(culprit=2)
    for host in 0, 1:
        write_lines(job.folder / f"node{host}.out", interleave(job[2 * host : 2 * host + 2], PREFIXES[prefix]))
    report = work.scan(job.folder)
    assert (answer(report), report["ranks"], report["operators"]) == (("fault", "op_mismatch", [2]), 4, 20)
    assert (report["culprits"][0]["node"], report["culprits"][0]["pid"]) == ("node1.out", 4002)


@pytest.mark.parametrize(
    "form", [PREFIXES["slurm"], PREFIXES["torchrun"], "worker-{host}: {line}", "worker-{host}/" + PREFIXES["grep"]]
)
def test_a_prefix_tells_apart_hosts_with_the_same_pids(work, form):
    job = hung(work.folder, size=8, culprit=5, same_pids=True)
    report = work.scan(write_lines(work.folder / "slurm-1.out", interleave(job, form)))
    assert (answer(report), report["ranks"]) == (("fault", "op_mismatch", [5]), 8)


def test_hosts_that_cannot_be_told_apart_name_nobody(work):
    job = hung(work.folder, size=8, culprit=5, same_pids=True)
    report = work.scan(write_lines(work.folder / "slurm-1.out", interleave(job)))
    assert answer(report) == ("undecided", None, [])
    assert "several ranks" in report["unread"][0]["reason"]


def test_two_records_on_one_line(work):
    lines = interleave(Job(work.folder).train().hang(culprit=2))
    joined = [first + second for first, second in zip(lines[::2], lines[1::2], strict=True)]
    report = work.scan(write_lines(work.folder / "train.log", joined))
    assert (answer(report), report["ranks"], report["operators"]) == (("fault", "op_mismatch", [2]), 4, 20)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("] HCCL(", "]HCCL("),
        (",python3)", ",)"),
        (",python3)", ", python3)"),
        (" [source.cc:10] ", "[source.cc:10]"),
        ("-10-08:", "-10 08:"),
        ("[INFO]", "[EVENT]"),
        ("2025-03-", "2025-3-"),
    ],
)
def test_header_variants(work, old, new):
    lines = [line.replace(old, new, 1) for line in interleave(Job(work.folder).train().hang(culprit=2))]
    report = work.scan(write_lines(work.folder / "train.log", lines))
    assert (answer(report), report["operators"]) == (("fault", "op_mismatch", [2]), 20)


def test_a_console_that_repeats_the_plogs_adds_no_ranks(work):
    job = Job(work.folder / "logs").train().hang(culprit=2)
    write_lines(job.write() / "worker-1" / "worker-1.log", interleave(job[2:]))
    report = work.scan(job.folder)
    assert (answer(report), report["ranks"], len(report["attempts"])) == (("fault", "op_mismatch", [2]), 4, 1)


BOILERPLATE = [
    "        Possible Cause: 1. An exception occurs during the execution on some NPUs in the cluster.",
    "        Solution: Check for a Heartbeat Lost Occurred or an Error cqe Occurred, and for an aicore error.",
    "        TraceBack (most recent call last):",
]


@pytest.mark.parametrize(
    "head", ["EI0002: [PID: {pid}] {time} ", "[PID: {pid}] {time} Communication_Error_Timeout(EI0002): "]
)
@pytest.mark.parametrize(
    ("status", "arrival", "cause"),
    [("Heartbeat Lost Occurred", "08:02:10", "rank_exited"), ("Stuck Occurred", "08:15:10", "rank_stuck")],
)
def test_multi_line_error_records_are_enough(work, head, status, arrival, cause):
    job = Job(work.folder / "logs")
    for rank in job.but(2):
        record = [
            "RuntimeError: " + head.format(pid=rank.pid, time=rank.time(STALL + TIMEOUT)) + "The wait execution of the "
            "Notify register times out. Reason: The Notify register has not received the Notify record from remote "
            f"rank [unknown].base information: [streamID:[7], taskID[40], tag[AllReduce_{WORLD}], "
            "AlgType(level 0-1-2):[ring-ring-ring].] task information: [",
            "there are(is) 1 abnormal device(s):",
            f"\tCluster Exception Location[IP/ID]:[{job[2].id}], Arrival Time:[Mon Mar 10 {arrival} 2025], "
            f"ExceptionType:[{status}], Possible Reason:1. Process has exited, 2. Network Disconnected",
            "]",
            *BOILERPLATE,
        ]
        write_lines(job.folder / f"rank-{rank.number}.txt", [f"[rank{rank.number}]: {line}" for line in record])
    report = work.scan(job.folder)
    assert report["cause"] == cause
    assert [(culprit["server"], culprit["device"]) for culprit in report["culprits"]] == [("10.0.0.2", 0)]


def traceback(error):
    return [
        "Traceback (most recent call last):",
        '  File "train.py", line 88, in step',
        "    batch = next(data)",
        error,
    ]


@pytest.mark.parametrize("layout", ["per-rank", "per-host"])
def test_the_culprits_traceback_is_shown(work, layout):
    job = Job(work.folder / "logs")
    job.heartbeat(job[2], "LOST", at=STALL + 30, informer=job[3], heard_by=job.but(2))
    for rank in job.but(2):
        rank.time_out()
    errors = {2: "ValueError: corrupt shard 17", 3: "RuntimeError: only a victim"}
    host = job.write() / "worker-1"
    if layout == "per-rank":
        for number, error in errors.items():
            write_lines(host / f"rank-{number}.txt", ["step 8 loss 2.1", *traceback(error)])
    else:
        write_lines(host / "worker-1.log", [f"[rank{n}]: {line}" for n, e in errors.items() for line in traceback(e)])
    assert answer(work.scan(job.folder)) == ("fault", "rank_exited", [2])
    text = run("show", work.result).stdout
    assert errors[2] in text
    assert "train.py" in text
    assert errors[3] not in text


def test_text_copied_from_a_web_page(work):
    lines = interleave(Job(work.folder).train().hang(culprit=2), PREFIXES["torchrun"])
    report = work.scan(
        write_lines(work.folder / "train.log", [line.replace(" ", "\N{NO-BREAK SPACE}") for line in lines])
    )
    assert (answer(report), report["ranks"], report["operators"]) == (("fault", "op_mismatch", [2]), 4, 20)
