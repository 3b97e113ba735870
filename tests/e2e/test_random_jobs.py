"""Plays random simulated jobs and holds each report against the true answer.

HCCL_AUDIT_SEEDS=FIRST-LAST plays other jobs.
"""

import os
import re
import shutil

import pytest
from support import pids, run

FIRST, LAST = map(int, os.environ.get("HCCL_AUDIT_SEEDS", "1-600").split("-"))
# Jobs whose rotation, lost lines or shared pids make an innocent rank look guilty.
HARD_SEEDS = [1185, 2163, 2344, 3381, 4184, 4451, 4518, 6183, 7360, 7371, 8410, 10711, 10788, 10799, 11872]
HARD_SEEDS += [7148, 7404, 8802, 8841, 10342, 12191, 12956, 13324, 13473, 14782, 21259]
HARD_SEEDS += [26766, 28565, 29124, 29396, 29675, 30466, 30873, 31426, 32455, 33566, 33922, 35443, 39014, 39555, 40329]
HARD_SEEDS += [42393, 42782, 48308, 52917, 65467, 67715, 72377]
HARD_SEEDS += [68357, 80360, 89930]
# Batches and reports that a rotation cuts in two.
HARD_SEEDS += [627, 22952, 23065, 80949]
HARD_RESTARTS = [140437, 141259, 141307, 141519]
HARD_RESTARTS += [130020, 130022, 130044, 130067, 130117, 130129, 130168, 130273, 130344, 130448, 131173, 131308]
CAUSES = {
    "count": "op_mismatch",
    "reorder": "deadlock",
    "late": "rank_late",
    "stuck": "rank_stuck",
    "exit": "rank_exited",
    "silent": "rank_silent",
    "ecc": "local_error",
    "cqe": "network",
    "link-port": "port_in_use",
    "link-tls": "config",
}


def is_rank(culprit, true):
    """Logs may lose any part of an identity, but what is reported must be right."""
    known = [key for key in ("server", "pid", "rank") if culprit[key] is not None]
    right_device = culprit["device"] in (None, true["device"], true["logic_device"])
    right_node = culprit["node"] is None or true["node"] in culprit["node"].replace("!", "/")
    return bool(known) and right_device and right_node and all(culprit[key] == true[key] for key in known)


def problem(report, truth):
    guilty = truth["must"] + truth.get("second", {}).get("must", [])
    allowed = guilty + truth["may"] + truth.get("second", {}).get("may", [])
    for finding in report["findings"]:
        if innocent := [c for c in finding["culprits"] if not any(is_rank(c, true) for true in allowed)]:
            return f"innocent: {innocent[0]}"
        if finding["culprits"] and not any(is_rank(c, true) for c in finding["culprits"] for true in guilty):
            return "innocent alone"
    if report["verdict"] not in truth["verdict"]:
        return f"verdict: {report['verdict']}"
    if report["verdict"] != "fault" or not truth["decidable"]:
        return None
    if report["cause"] not in truth["cause"] or report["stage"] not in truth["stage"]:
        return f"cause: {report['cause']} in {report['stage']}"
    if missed := [true for true in truth["must"] if not any(is_rank(c, true) for c in report["culprits"])]:
        return f"missed: {missed[0]}"
    return None


@pytest.mark.parametrize("seed", [*range(FIRST, LAST + 1), *HARD_SEEDS])
def test_random_job(work, seed):
    logs, truth = work.simulate("--random", "--seed", seed)
    report = work.scan(logs)
    assert problem(report, truth) is None, (truth["options"], report["summary"])
    shutil.rmtree(work.folder)


@pytest.mark.parametrize("seed", range(1, 101))
def test_a_running_job_whose_few_surviving_operators_barely_overlap_is_clean(work, seed):
    shape = ["--tp", 4, "--pp", 3, "--dp", 3, "--devices", 4, "--steps", 18, "--layers", 3, "--cann", "9.0"]
    state = ["--trace", "--dynamic", "--running", "--rotate", 12000 + 100 * seed, "--keep", 2]
    logs, _ = work.simulate("--seed", seed, *shape, *state)
    assert work.scan(logs)["verdict"] == "clean"
    shutil.rmtree(work.folder)


def rotated(seed):
    return ["--random", "--seed", seed, "--trace", "--rotate", 12000 + seed % 400 * 100, "--keep", 2]


@pytest.mark.parametrize("pids_repeat", ["--no-containers", "--containers"])
@pytest.mark.parametrize("ending", [[], ["--fault", "none"]], ids=["any", "healthy"])
@pytest.mark.parametrize("seed", [*range(FIRST, LAST + 1, 10), *HARD_RESTARTS])
def test_a_restart_whose_start_up_lines_were_rotated_away(work, seed, ending, pids_repeat):
    logs, truth = work.simulate(*rotated(seed), *ending, "--restarts", 1, pids_repeat, "--form", "plain")
    report = work.scan(logs)
    assert problem(report, truth) is None, (truth["options"], report["summary"])
    shutil.rmtree(work.folder)


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1, 10))
def test_a_restart_that_finished_on_a_spare_host_is_clean_after_rotation(work, seed):
    plain = ["--no-containers", "--no-console", "--no-uncollected", "--no-noise", "--no-running", "--form", "plain"]
    logs, truth = work.simulate(*rotated(seed), "--fault", "none", "--restarts", 1, *plain)
    failed_host = logs / truth["earlier"][0]["must"][0]["node"] if truth["earlier"][0]["must"] else logs / "worker-0"
    pid_of = {path: int(re.search(r"-(\d+)_", path.name)[1]) for path in failed_host.rglob("*.log")}
    all_pids = sorted(set(pid_of.values()))
    for path, pid in pid_of.items():
        if pid >= all_pids[len(all_pids) // 2]:
            os.renames(path, logs / "spare" / path.relative_to(failed_host))
    assert work.scan(logs)["verdict"] == "clean", truth["options"]
    shutil.rmtree(work.folder)


@pytest.mark.parametrize("seed", [130004, 130026, 130058, 130082])
def test_rotated_logs_of_hosts_that_share_a_folder_and_pids_convict_nobody(work, seed):
    logs, _ = work.simulate(*rotated(seed), "--restarts", 0, "--containers", "--form", "flat")
    report = work.scan(logs)
    assert (report["verdict"], report["culprits"]) == ("undecided", [])
    assert "one folder and pid" in " ".join(finding["summary"] for finding in report["findings"])


@pytest.mark.parametrize("seed", [24207, 30670, 37068])
def test_a_tls_setting_whose_owner_is_unknown_blames_no_link(work, seed):
    logs, _ = work.simulate("--random", "--seed", seed)
    assert work.scan(logs)["verdict"] == "undecided"


@pytest.mark.parametrize(("fault", "cause"), CAUSES.items())
def test_each_cause_has_one_culprit_with_evidence_that_is_in_the_logs(work, fault, cause):
    logs, truth = work.simulate("--fault", fault, "--tp", 4, "--pp", 2, "--dp", 4, "--culprit", 13)
    report = work.scan(logs)
    assert report["cause"] == cause
    assert problem(report, truth) is None
    evidence = report["findings"][0]["evidence"]
    assert evidence
    for row in evidence:
        assert (logs / row["file"]).read_text().splitlines()[row["line"] - 1] == row["text"]
    assert report["next_step"][:40] in run("show", work.result).stdout


@pytest.mark.parametrize(("second", "cause"), [("oom", "local_error"), ("exit", "rank_exited")])
def test_a_later_independent_fault_is_listed_second(work, second, cause):
    logs, truth = work.simulate("--fault", "ecc", "--second-fault", second)
    first, later = work.scan(logs)["findings"]
    assert pids(first["culprits"]) == pids(truth["must"])
    assert (later["cause"], pids(later["culprits"])) == (cause, pids(truth["second"]["must"]))
