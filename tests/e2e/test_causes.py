"""Root causes from default logs, in forms that the simulator does not play."""

from datetime import timedelta

import pytest
from plogs import STALL, START, TIMEOUT, WORLD, Job, healthy, hung
from support import answer, ranks, refusal, run


@pytest.fixture
def job(work):
    return Job(work.folder / "logs")


def notes(report):
    return [finding for finding in report["findings"] if finding["verdict"] == "note"]


def test_a_dropped_batch_is_dated_at_the_divergence(work):
    report = work.scan(hung(work.folder / "logs", culprit=35, size=64, devices=8).write())
    culprit = {"node": "worker-4", "server": "10.0.0.5", "device": 3, "pid": 4035, "rank": 35}
    assert report["culprits"] == [culprit | {"comm": WORLD, "comm_rank": 35}]
    assert (report["stage"], report["cause"], report["victims"]) == ("exec", "op_mismatch", 63)
    assert report["findings"][0]["time"] == "2025-03-10 08:01:40.000"
    assert "0-34,36-63" in report["summary"]


@pytest.mark.parametrize("counts", [[1, 2], [1, 1, 2, 2]])
def test_an_even_split_of_failing_operators_names_both_sides(work, counts):
    job = Job(work.folder / "logs", size=len(counts))
    for rank, count in zip(job, counts, strict=True):
        rank.time_out(count * 100)
    assert answer(work.scan(job.write())) == ("fault", "op_mismatch", list(range(len(counts))))


def test_equal_failing_operators_name_nobody(work, job):
    report = work.scan(job.hang(culprit=None).write())
    assert answer(report) == ("undecided", None, [])
    assert "HCCL_ENTRY_LOG_ENABLE" in report["next_step"]


def test_no_error_is_kept_apart_from_no_logs(work, job):
    for rank in job.but(2):
        rank.time_out()
    report = work.scan(job.write())
    assert answer(report) == ("fault", "rank_silent", [2])
    assert (report["culprits"][0]["pid"], report["ranks_not_collected"], report["ranks_without_timeout"]) == (
        4002,
        0,
        "2",
    )
    job[2].path().unlink()
    report = work.scan(job.folder)
    assert answer(report) == ("fault", "rank_silent", [2])
    assert (report["culprits"][0]["pid"], report["ranks_not_collected"]) == (None, 1)


def test_a_healthy_job_with_a_member_missing_is_undecided(work):
    job = healthy(work.folder / "logs")
    job.write()
    job[3].path().unlink()
    assert answer(work.scan(job.folder)) == ("undecided", None, [])


@pytest.mark.parametrize("own", [0, 1])
def test_the_rank_with_far_fewer_report_timeout_lines_is_not_waiting(work, job, own):
    for rank in job:
        rank.report_timeouts(own if rank.number == 2 else 9)
    assert answer(work.scan(job.write())) == ("fault", "rank_silent", [2])
    assert work.counts("report_timeout") == [9, 9, own, 9]


def test_one_report_timeout_line_fewer_names_nobody(work, job):
    for rank in job:
        rank.report_timeouts(8 if rank.number == 2 else 9)
    assert answer(work.scan(job.write())) == ("undecided", None, [])


@pytest.mark.parametrize("source", ["entries", "reports"])
def test_one_communicator_on_two_streams_is_noted(work, job, source):
    for rank in job:
        for step in range(40 if source == "entries" else 0):
            rank.all_reduce(100 + step, stream=7 + (step % 2 if rank.number == 1 else 0))
    if source == "reports":
        job.hang(culprit=None)[1].time_out(index=10, stream=8)
    report = work.scan(job.write())
    assert report["verdict"] == ("clean" if source == "entries" else "undecided")
    [note] = notes(report)
    assert "two streams" in note["summary"]
    assert (note["comm"], ranks(note["candidates"])) == (WORLD, [1])


def test_settings_that_differ_are_listed_for_a_healthy_job(work, job):
    for rank in job:
        rank.setting("HCCL_BUFFSIZE", "[400]M" if rank.number == 3 else "[200]M")
        version = "8.5.1" if rank.number == 0 else "8.5.0"
        rank.info(f"[Parse][CannVersion]success, hcomm version is {version}, hccl version is {version}")
    report = work.scan(job.train().finish().write())
    assert report["verdict"] == "clean"
    odd = {row["ranks"]: row for row in report["settings"] if row["processes"] == 1}
    assert (odd["3"]["name"], odd["3"]["value"][:3], odd["0"]["value"][:5]) == ("HCCL_BUFFSIZE", "400", "8.5.1")
    assert not any("TIMEOUT" in row["name"] for row in report["settings"])
    assert "HCCL_BUFFSIZE is 400" in run("show", work.result).stdout


def fail_links_to(job, culprit):
    for rank in job.but(culprit):
        rank.fail_link(job[culprit])
    job[culprit].fail_link(job[0])


def test_tls_that_differs_explains_link_timeouts(work, job):
    for rank in job:
        rank.info(f"TLS SWITCH ({int(rank.number == 2)})", module="HCCP")
    fail_links_to(job, 2)
    report = work.scan(job.write())
    assert (answer(report), report["stage"]) == (("fault", "config", [2]), "link")


def test_one_logic_pod_over_two_physical_pods_explains_link_timeouts(work, job):
    fail_links_to(job, 2)
    for rank in job:
        rank.error(
            "[TransportManager][PrintErrorInfo]local rank information: nicType[VNIC_TYPE], logicSuperPodId[pod0], "
            f"phySuperPodId[{int(rank.number == 2)}]."
        )
    assert answer(work.scan(job.write())) == ("fault", "config", [2])


def test_a_link_cascade_is_followed_to_its_end(work, job):
    for rank in job[:3]:
        rank.fail_link(job[rank.number + 1])
    report = work.scan(job.write())
    assert (answer(report), report["stage"]) == (("fault", "rank_silent", [3]), "link")
    assert report["ranks_without_timeout"] == "3"


@pytest.mark.parametrize(
    "line",
    [
        "[Wait][P2PConnected]connected p2p timeout, timeout:120 s. local logicDevid:{own}, remote physic id:2.",
        "Wait Enable P2P Failed, src devicePhyId[{own}], dst devicePhyId[2]",
    ],
    ids=["P2PConnected", "EnableP2P"],
)
def test_p2p_timeouts_name_a_device_of_the_same_host(work, line):
    job = Job(work.folder / "logs", size=8, devices=4)
    for rank in job[4], job[5], job[7]:
        rank.error(line.format(own=rank.device), at=STALL + 120)
    for rank in job[:4]:
        rank.fail_link(job[4])
    report = work.scan(job.write())
    assert (answer(report), report["stage"]) == (("fault", "rank_silent", [6]), "link")


@pytest.mark.parametrize(("socket", "stage"), [(0, "link"), (1, "link"), (2, "init")])
def test_a_port_in_use_is_staged_by_its_socket_type(work, job, socket, stage):
    job[2].error(
        f"[InitGroupStage][RanktableDetect] socket type[{socket}], listen on ip[10.0.0.2] and specific port[16666] "
        "fail. Please check the port status and whether the port is being used by other process.",
        at=STALL,
    )
    report = work.scan(job.write())
    assert (answer(report), report["stage"]) == (("fault", "port_in_use", [2]), stage)


@pytest.mark.parametrize(
    ("field", "odd", "usual", "cause", "words"),
    [
        ("cmdType", 6, 2, "op_mismatch", ["AllGather", "AllReduce"]),
        ("dataType", 11, 3, "op_mismatch", ["bfloat16", " float16"]),
        ("op", 2, 0, "op_mismatch", ["max", "sum"]),
        ("count", 4097, 4096, "op_mismatch", ["4097", "4096"]),
        ("inCclBufferSize", 419430400, 209715200, "config", ["HCCL_BUFFSIZE"]),
    ],
)
def test_failed_consistency_checks_are_decoded(work, job, field, odd, usual, cause, words):
    complaint = f"[InitChannelStage][ParameterConflict]CMD information {field} check fail. local[{{}}], remote[{{}}]"
    for rank in job:
        rank.error(complaint.format(*((odd, usual) if rank.number == 2 else (usual, odd))), at=STALL)
        rank.fail_link(job[0 if rank.number == 2 else 2], at=STALL, kind="RunFailed")
    report = work.scan(job.write())
    assert answer(report) == ("fault", cause, [2])
    assert [word for word in words if word not in report["summary"] + report["next_step"]] == []


def test_inconsistent_blames_the_odd_rank_and_not_those_who_noticed(work, job):
    operator = "optype[AllReduce] dataType[float32] reduceOp[sum] count[{}] root[0]"
    for rank in job[1], job[3]:
        rank.error(
            f"[Heartbeat]check opinfo inconsistent. identifier[{WORLD}] index[9], "
            f"local(node[{rank.id}] {operator.format(256)}); remote(node[{job[2].id}] {operator.format(1)})",
            at=STALL,
        )
        job.heartbeat(rank, "INCONSISTENT", at=STALL + 1)
    assert answer(work.scan(job.write())) == ("fault", "op_mismatch", [2])


def test_inconsistent_alone_names_nobody(work, job):
    job.heartbeat(job[1], "INCONSISTENT", at=STALL)
    assert answer(work.scan(job.write())) == ("undecided", None, [])


def test_lost_names_a_rank_in_a_job_killed_before_any_timeout(work, job):
    job.heartbeat(job[2], "LOST", at=STALL + 30, informer=job[3], heard_by=job.but(2))
    assert answer(work.scan(job.write())) == ("fault", "rank_exited", [2])


def test_mutual_lost_is_the_network(work, job):
    job.heartbeat(job[2], "LOST", at=STALL + 30, informer=job[1], heard_by=job[:2])
    job.heartbeat(job[1], "LOST", at=STALL + 30, informer=job[2], heard_by=job[2:])
    assert answer(work.scan(job.write())) == ("fault", "network", [1, 2])


@pytest.mark.parametrize(("waiting", "expected"), [(5, ("fault", "rank_stuck", [2])), (0, ("undecided", None, []))])
def test_stuck_names_a_rank_only_if_others_wait(work, job, waiting, expected):
    for rank in job.but(2):
        rank.report_timeouts(waiting)
    job.heartbeat(job[2], "STUCK", at=STALL + TIMEOUT / 2)
    assert answer(work.scan(job.write())) == expected


def test_a_pause_that_the_job_outlived_is_history(work, job):
    job.train().heartbeat(job[2], "STUCK", at=900)
    assert work.scan(job.train(since=1500).finish(at=2000).write())["verdict"] == "clean"


def cqe_error(rank, peer, at):
    ends = [f"{{server[{end.server}],deviceId[{end.device}],deviceIp[{end.device_ip}]}}" for end in (rank, peer)]
    rank.error(
        "[TaskExecStage][HeartbeatAbnormal][CQE ERROR]cqe error status[12], time:[2025-03-10 08:2:00.000], "
        f"localInfo{ends[0]}, remoteIP{ends[1]}",
        at,
    )


def test_cqe_towards_a_dead_peer_is_that_peers_exit(work, job):
    cqe_error(job[0], job[2], at=STALL + 20)
    job.heartbeat(job[0], "ERROR CQE", at=STALL + 21, heard_by=job.but(2))
    job.heartbeat(job[2], "LOST", at=STALL + 30, informer=job[3], heard_by=job.but(2))
    for rank in job.but(2):
        rank.time_out()
    assert answer(work.scan(job.write())) == ("fault", "rank_exited", [2])


def test_cqe_towards_a_live_peer_is_the_network(work, job):
    for rank in job[:2]:
        cqe_error(rank, job[2], at=STALL + 20)
        job.heartbeat(rank, "ERROR CQE", at=STALL + 21)
    assert answer(work.scan(job.hang(culprit=None).write())) == ("fault", "network", [2])


def resume(job, at):
    for rank in job:
        rank.info(f"HcclCommResume:success, take time:[800]us, comm[{WORLD}]", at)


def test_errors_before_a_resume_are_history(work, job):
    resume(job.hang(culprit=1), at=2000)
    assert work.scan(job.write())["verdict"] == "clean"
    for rank in job:
        rank.time_out(count=1 if rank.number == 3 else 256, index=90, since=3000)
    assert answer(work.scan(job.write())) == ("fault", "op_mismatch", [3])


@pytest.mark.parametrize(
    "later", [{}, {"first_pid": 7000}, {"first_host": 5}], ids=["same-pids", "restart", "other-hosts"]
)
def test_since_and_until_choose_among_attempts(work, later):
    logs = hung(work.folder / "logs", culprit=1).write()
    hung(logs, culprit=3, start=START + timedelta(days=1), **later).write()
    healthy(logs, start=START + timedelta(days=2), **later).write()
    report = work.scan(logs)
    assert report["verdict"] == "clean"
    assert [ranks(attempt["culprits"]) for attempt in report["attempts"]] == [[1], [3], []]
    assert answer(work.scan(logs, "--until", "2025-03-10")) == ("fault", "op_mismatch", [1])
    assert answer(work.scan(logs, "--since", "2025-03-11", "--until", "2025-03-11 08:00")) == (
        "fault",
        "op_mismatch",
        [3],
    )
    assert "2025-03-12" in refusal(run("scan", logs, "-o", work.result, "--since", "2025-04-01"))


def test_two_jobs_that_ran_at_once_are_kept_apart(work):
    logs = healthy(work.folder / "logs").write()
    hung(logs, culprit=1, first_host=5, start=START + timedelta(seconds=5)).write()
    report = work.scan(logs)
    assert [(attempt["ranks"], attempt["verdict"]) for attempt in report["attempts"]] == [(4, "clean"), (4, "fault")]
    assert [culprit["server"] for culprit in report["culprits"]] == ["10.0.0.6"]


@pytest.mark.parametrize("traced", [False, True])
def test_hosts_that_share_a_folder_and_pids_are_kept_apart(work, traced):
    job = Job(work.folder / "logs", size=8, same_pids=True).train(steps=5 * traced).hang(culprit=5)
    for rank in job:
        rank.node = "home"
    report = work.scan(job.write())
    assert (answer(report), report["ranks"], report["nodes"]) == (("fault", "op_mismatch", [5]), 8, 4)
    assert (report["culprits"][0]["server"], report["culprits"][0]["pid"]) == ("10.0.0.3", 4001)
