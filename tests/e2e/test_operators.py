"""Every spelling of an operator line: what may differ raises no alarm, and what must agree is compared."""

import re

import pytest
from plogs import WORLD, Job
from support import answer, ranks

# {c} must agree between ranks. {v}, {p} and {r} differ from rank to rank: a count, a pointer and the rank.
BUFFERS = "sendBuf[{p}], recvBuf[{p}]"
FIELDS = {
    "AllReduce": ("AllReduce", f"{BUFFERS}, count[{{c}}], dataType[{{t}}], op[{{o}}]"),
    "Broadcast": ("Broadcast", "buf[{p}], count[{c}], dataType[{t}], root[{root}]"),
    "Reduce": ("Reduce", f"{BUFFERS}, count[{{c}}], dataType[{{t}}], op[{{o}}], root[{{root}}]"),
    "AllGather": ("AllGather", f"{BUFFERS}, sendCount[{{c}}], dataType[{{t}}]"),
    "ReduceScatter": ("ReduceScatter", f"{BUFFERS}, recvCount[{{c}}], dataType[{{t}}], op[{{o}}]"),
    "Scatter": ("Scatter", "sendBuf[(nil)], recvBuf[{p}], recvCount[{c}], dataType[{t}], root[{root}]"),
    "AlltoAll": ("ALLTOALL", "sendCount[{c}], recvCount[{c}], sendType[{t}], recvType[{t}]"),
    "AlltoAllV": ("ALLTOALLV", f"{BUFFERS}, sendCounts[{{p}}], recvCounts[{{p}}], sendType[{{t}}], recvType[{{t}}]"),
    "AlltoAllVC": ("ALLTOALLVC", "sendBuf[{p}], sendCountMatrixHash[{c}], sendType[{t}], recvBuf[{p}], recvType[{t}]"),
    "AllGatherV": ("AllGatherV", f"{BUFFERS}, sendCount[{{v}}], recvCounts[{{v}}], recvDispls[{{v}}], dataType[{{t}}]"),
    "ReduceScatterV": (
        "ReduceScatterV",
        f"{BUFFERS}, sendCounts[{{p}}], sendDispls[{{p}}], recvCount[{{v}}], dataType[{{t}}], op[{{o}}]",
    ),
}
POINTERS = "inputPtr[{p}], outputPtr[{p}]"
GRAPH_FIELDS = {
    "AllReduce": f"{POINTERS}, count[{{c}}], dataType[{{t}}], op[{{o}}]",
    "ReduceScatter": f"{POINTERS}, count[{{c}}], dataType[{{t}}], op[{{o}}]",
    "Reduce": f"{POINTERS}, count[{{c}}], dataType[{{t}}], op[{{o}}], root[{{root}}]",
    "ReduceScatterV": f"{POINTERS}, count[{{v}}], dataType[{{t}}], op[{{o}}]",
    "AllGather": f"{POINTERS}, inputCount[{{c}}], dataType[{{t}}]",
    "AllGatherV": f"{POINTERS}, sendCount[{{v}}], dataType[{{t}}], recvCounts[{{p}}], rdispls[{{p}}]",
    "Broadcast": "ptr[{p}], count[{c}], dataType[{t}], root[{root}]",
    "AllToAll": f"{BUFFERS}, sendCount[{{c}}], recvCount[{{c}}], sendType[{{t}}], recvType[{{t}}]",
    "AlltoAllV": FIELDS["AlltoAllV"][1],
    "AlltoAllVC": FIELDS["AlltoAllVC"][1],
}
END = "streamId[1{r}], deviceLogicId[{d}]"
CAPTURE = ", capture status[0], model id[4294967295]."


def forms():
    """Yields a name and the lines of one call."""
    for op, (prefix, fields) in FIELDS.items():
        body = f"tag[{prefix}_{WORLD}], {fields}"
        yield f"8.0-{op}", [f"Entry-Hccl{op}:{body}, {END}".replace(", ", ",")]
        yield f"8.1-{op}", [f"Entry-Hccl{op}:{body}, {END}, capture status[0], model id[none]."]
        exit_line = f"Hccl{op}Inner:success,take time: {{v}} us,{body}, {END}"
        yield f"9.0-{op}", [f"Entry-Hccl{op}Inner: {body}, localRank[{{r}}], {END}{CAPTURE}", exit_line]

        body = body.replace("], sendCount[{c}], recvCount", f"], {BUFFERS}, sendCount[{{c}}], recvCount")
        second = f"Entry-Hccl{op}V2:{body.replace('tag[ALLTOALLV', 'tag[HCCL_ALLTOALLV')}, localRank[{{r}}], {END}"
        body = body.replace(" op[", " reduceOp[").replace("MatrixHash[{c}]", "Matrix[{p}]")
        plain = f"Entry-Hccl{op}:{body}, streamId[1{{r}}], deviceId[{{d}}]"
        array = f"Entry-Hccl{op}: tag[{prefix}_{WORLD}], recvCounts[0..3]/4=[{{v}}, 2, 3, {{v}}]"
        yield f"V2-{op}", [second]
        yield f"9.2-{op}", [plain, array] if op.endswith("V") else [plain]
        if op in ("AllReduce", "AllGather", "AlltoAllV"):
            yield f"CCU-{op}", [plain, second]
            yield f"GraphMode-{op}", [plain.replace(":", "GraphMode:", 1)]
    for op, fields in GRAPH_FIELDS.items():
        end = "streamId[1{r}]" if op == "ReduceScatterV" else END
        yield f"Hcom-{op}", [f"Entry-Hcom{op}:tag[Hcom{op}_66293{{v}}_{{r}}], {fields}, group[{WORLD}], {end}"]


FORMS = dict(forms())
CHANGES = {"c": 77, "t": "bfloat16", "o": "max", "root": 3}
STEPS, PLANTED, CULPRIT = 30, 23, 2


def play(folder, lines, change=None):
    job = Job(folder)
    for rank in job:
        rank.now = 20
        for step in range(1, STEPS + 1):
            own = rank.number * 13 + step
            values = {"c": 1000 + step, "t": "float16", "o": "sum", "root": 0}
            values |= {change: CHANGES[change]} if change and (rank.number, step) == (CULPRIT, PLANTED) else {}
            for line in lines:
                rank.info(line.format(v=own, p=hex(own << 12), r=rank.number, d=rank.device, **values))
    return job.finish()


@pytest.mark.parametrize("form", FORMS)
def test_equal_calls_agree_and_count_once(work, form):
    report = work.scan(play(work.folder / "logs", FORMS[form]).write())
    assert (report["verdict"], report["findings"]) == ("clean", [])
    assert (report["operators"], report["communicators"], report["communicators_compared"]) == (4 * STEPS, 1, 1)


@pytest.mark.parametrize("form", FORMS)
def test_each_field_that_must_agree_is_compared(work, form):
    for change in sorted(CHANGES.keys() & re.findall(r"{(\w+)}", FORMS[form][0])):
        report = work.scan(play(work.folder / change, FORMS[form], change).write())
        assert answer(report) == ("fault", "op_mismatch", [CULPRIT]), change
        finding = report["findings"][0]
        assert (finding["comm"], finding["position"], finding["difference"]) == (WORLD, PLANTED, "changed"), change


@pytest.mark.parametrize(
    "line",
    [
        f"Entry-HcclBarrier:tag[AllReduce_{WORLD}], {BUFFERS}, count[8], dataType[float32], op[sum], {END}",
        f"Entry-HcclBarrier:tag[Barrier_{WORLD}], streamId[1{{r}}], deviceId[{{d}}]",
        f"Entry-HcclGatherAlltoAllV:tag[Reduce_{WORLD}], {END}",
    ],
    ids=["Barrier", "9.2-Barrier", "GatherAlltoAllV"],
)
def test_operators_without_arguments_count(work, line):
    report = work.scan(play(work.folder / "logs", [line]).write())
    assert (report["verdict"], report["operators"], report["communicators"]) == ("clean", 4 * STEPS, 1)


def test_other_entry_lines_are_not_operators(work):
    lines = ["Entry-HcclCreateComResource:commName[{v}]", "Entry-HcclGetRankSize V950", "Entry-hcclCommName {v}"]
    report = work.scan(play(work.folder / "logs", lines).write())
    assert (report["verdict"], report["operators"]) == ("clean", 0)


def test_graph_operators_that_name_only_a_handle_raise_no_alarm(work):
    fields = GRAPH_FIELDS["AllReduce"]
    line = f"Entry-HcclCommGraphAllReduce:tag[HcomAllReduce_1_{{r}}], {fields}, opBaseHcom[{{v}}], streamId[3]"
    assert work.scan(play(work.folder / "logs", [line]).write())["verdict"] == "clean"


ITEM = (
    "[HcclBatchSendRecv{kind}]SendRecvItem : SendRecvType[{way}], remoteRank[{peer}], "
    "count[{{c}}], dataType[4], buf[0x10]."
)
PAYLOAD = "count[{c}], dataType[float32]"


def batch(kind, tag):
    entry = f"Entry-HcclBatchSendRecv{kind}: tag[{tag}_{WORLD}], itemNum[1], {END}"
    return [entry, ITEM.format(kind=kind, way=0, peer=2)], [entry, ITEM.format(kind=kind, way=1, peer=1)]


# The lines with which rank 1 sends and rank 2 receives.
TRANSFERS = {
    "8.5": (
        [f"Entry-HcclSendInner: tag[worldCommSendRecv_1_2_{WORLD}], sendBuf[0x10], {PAYLOAD}, {END}{CAPTURE}"],
        [f"Entry-HcclRecvInner: tag[worldCommSendRecv_1_2_{WORLD}], recvBuf[0x20], {PAYLOAD}, {END}{CAPTURE}"],
    ),
    "9.2": (
        [f"Entry-HcclSend:tag[SendRecv_{WORLD}_1_2], sendBuf[0x10], {PAYLOAD}, destRank[2], streamId[3], deviceId[1]"],
        [f"Entry-HcclRecv:tag[SendRecv_{WORLD}_1_2], recvBuf[0x20], {PAYLOAD}, srcRank[1], streamId[3], deviceId[0]"],
    ),
    "graph": (
        [f"Entry-HcomSend:tag[HcomSend_5_0], inputPtr[0x10], {PAYLOAD}, destRank[2], srTag[9], group[{WORLD}], {END}"],
        [
            f"Entry-HcomReceive:tag[HcomReceive_6_0], outputPtr[0x20], {PAYLOAD}, srcRank[1], srTag[9], "
            f"group[{WORLD}], {END}"
        ],
    ),
    "batch": batch("Inner", "worldBatchSendRecv"),
    "group": batch("Group", "worldBatchSendRecvGroup"),
}
TRANSFERS["batch-to-Recv"] = TRANSFERS["batch"][0], TRANSFERS["8.5"][1]


def transfer(folder, form, sent, received):
    job = Job(folder).train()
    for rank, lines, counts in zip(job[1:3], form, (sent, received), strict=True):
        for count in counts:
            for line in lines:
                rank.info(line.format(c=count, r=rank.number, d=rank.device))
    return job


@pytest.mark.parametrize("form", TRANSFERS)
def test_sends_are_paired_with_receives(work, form):
    counts = list(range(100, 130))
    assert (
        work.scan(transfer(work.folder / "a", TRANSFERS[form], counts, counts).finish().write())["verdict"] == "clean"
    )
    other = [7 if count == 122 else count for count in counts]
    report = work.scan(transfer(work.folder / "b", TRANSFERS[form], counts, other).finish().write())
    assert answer(report) == ("fault", "op_mismatch", [1, 2])
    assert report["findings"][0]["position"] == 23


def test_transfers_that_name_no_peer_raise_no_alarm(work):
    lines = [
        f"Entry-HcclSendV2:tag[SendRecv_{WORLD}], sendBuf[{{p}}], count[{{v}}], dataType[int8], {END}",
        f"Entry-HcclBatchSendRecvV2:tag[HcclBatchSendRecvV2_{WORLD}], itemNum[{{v}}], {END}",
        f"Entry-HcclBatchSendRecv:tag[BatchSendRecv_{WORLD}], itemNum[{{v}}], streamId[3], deviceId[{{d}}]",
    ]
    report = work.scan(play(work.folder / "logs", lines).write())
    assert (report["verdict"], report["communicators"]) == ("clean", 1)


def test_a_receive_still_to_come_in_a_running_job_is_no_fault(work):
    assert work.scan(transfer(work.folder / "logs", TRANSFERS["8.5"], [1, 2, 3], [1, 2]).write())["verdict"] == "clean"


def test_a_send_that_its_peer_never_received(work):
    job = transfer(work.folder / "logs", TRANSFERS["8.5"], [10, 20, 30], [10, 20])
    for rank in job.but(1):
        rank.all_reduce(256, at=100)
        rank.time_out(index=6)
    prefix, tag = "[TaskExecStage][Timeout][HOST]Task run failed,", f"worldCommSendRecv_1_2_{WORLD}"
    job[1].error(
        f"{prefix} base information is streamID:[7], taskID[4], tag[{tag}], AlgType(level 0-1-2):[a-b-c].", 1936
    )
    job[1].error(
        f"{prefix} groupRank information is group:[{WORLD}], user define information[], rankSize[4], rankId[1]."
    )
    report = work.scan(job.write())
    assert report["cause"] == "op_mismatch"
    assert ranks(report["culprits"]) in ([1], [2], [1, 2])


def pairs(folder, groups, counts):
    """Each pair of ranks runs a loop of three operators. Rank 1 changes one count."""
    job = Job(folder, size=2 * groups)
    for first in range(0, 2 * groups, 2):
        name = f"group_name_{first + 1}"
        job.group(name, [first, first + 1])
        for rank in job[first : first + 2]:
            for step, count in enumerate(counts):
                rank.all_reduce(7 if (rank.number, step) == (1, len(counts) - 2) else count, name, at=20 + step)
    return job.finish().write()


@pytest.mark.parametrize(
    ("groups", "counts", "culprits"),
    [(1, [10, 20, 30, 40], [0, 1]), (4, [10, 20, 30, 40], [1]), (1, [10, 20, 30] * 8, [1])],
    ids=["both-named", "broken-by-siblings", "broken-by-own-history"],
)
def test_a_tie_between_two_ranks(work, groups, counts, culprits):
    assert answer(work.scan(pairs(work.folder / "logs", groups, counts))) == ("fault", "op_mismatch", culprits)


def test_rank_0_is_not_the_reference(work):
    job = Job(work.folder / "logs")
    for rank in job:
        for count in (10, 20 if rank.number else 21, 30):
            rank.all_reduce(count)
    assert answer(work.scan(job.finish().write())) == ("fault", "op_mismatch", [0])


@pytest.mark.parametrize(("own", "difference"), [([10, 20, 40], "skipped"), ([10, 20, 25, 30, 40], "extra")])
def test_skipped_and_extra_operators_are_told_apart(work, own, difference):
    job = Job(work.folder / "logs")
    for rank in job:
        counts = [*(own if rank.number == 2 else [10, 20, 30, 40]), 50, 60]
        for count in counts:
            rank.all_reduce(count, at=100)
        rank.time_out(counts[2], index=3)
    report = work.scan(job.write())
    assert answer(report) == ("fault", "op_mismatch", [2])
    assert (report["findings"][0]["difference"], report["findings"][0]["position"]) == (difference, 3)


def test_a_gap_in_a_job_that_ran_on_is_a_lost_line(work):
    job = Job(work.folder / "logs").train(steps=40).finish()
    job[2].records = [record for record in job[2].records if "count[1017]" not in record[2]]
    assert work.scan(job.write())["verdict"] == "clean"
