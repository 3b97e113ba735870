"""The scripts in jobs/, submitted to a real Slurm."""

import json
import os
import shutil
import subprocess
import time

import pytest
import slurm_cluster
from slurm_cluster import wait_until
from support import BUILD, PROGRAM, SOURCE, pids, run

JOBS = SOURCE / "jobs"
NIGHTLY = "--name=hccl-audit-nightly"
FOUR_HOSTS = ("--tp", 8, "--pp", 1, "--dp", 4)

# Stands in for training: each node leaves one simulated host's logs where CANN would.
TRAIN = """#!/bin/bash
"$JOBS/audit-on-failure.sh" >audit-id
srun "$JOBS/with-logs.sh" sh -c 'cp -r "$0/worker-$SLURM_NODEID/." "$ASCEND_PROCESS_LOG_PATH"' "$1"
echo "training ends"
exit "$2"
"""


@pytest.fixture(scope="module")
def cluster():
    try:
        with slurm_cluster.started() as running:
            yield running
    except slurm_cluster.CannotStart as reason:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"Slurm cannot start: {reason}")


@pytest.fixture
def slurm(cluster, tmp_path):
    cluster.folder = tmp_path
    cluster.settings = {"JOBS": JOBS, "HCCL_AUDIT_LOGS": tmp_path / "root", "HCCL_AUDIT": PROGRAM}
    # Half a day away, so that no run comes due by itself.
    cluster.settings["HCCL_AUDIT_AT"] = f"{(time.localtime().tm_hour + 12) % 24:02}:00"
    (tmp_path / "train").write_text(TRAIN)
    yield cluster
    cluster.drain()


def culprits_in(result):
    return json.loads(run("show", result, "--json").stdout)["culprits"]


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_audit_spans_four_nodes(slurm, work, launcher):
    logs, truth = work.simulate(*FOUR_HOSTS, "--fault", "count", "--trace", name="my logs")
    job, status, output = slurm.submit_and_wait(
        "-N4", "-c2", JOBS / "audit.sbatch", logs, "--stats", HCCL_AUDIT_LAUNCHER=launcher
    )
    assert status == 1, output
    assert "op_mismatch" in output and "\033" not in output
    assert "\nprocesses 4\n" in output
    assert pids(culprits_in(work.folder / f"hccl-audit-{job}.h5")) == pids(truth["must"])


@pytest.mark.parametrize("place", ["checkout", "install"])
def test_scripts_find_their_own_program(slurm, work, place):
    if place == "install":
        subprocess.run(["cmake", "--install", BUILD, "--prefix", work.folder / "a b"], check=True)
        script = "a b/share/hccl-audit/jobs/audit.sbatch"
    else:
        shutil.copytree(JOBS, work.folder / "checkout/jobs")
        (work.folder / "checkout/build").symlink_to(BUILD)
        script = "checkout/jobs/audit.sbatch"
    logs, _ = work.simulate("--fault", "none")
    _, status, output = slurm.submit_and_wait("-N2", script, logs, "-o", work.result, HCCL_AUDIT="")
    assert status == 0, output
    assert culprits_in(work.result) == []


def test_srun_without_mpi_is_refused_once(slurm, work):
    logs, _ = work.simulate()
    done = slurm.run("srun", "-n4", PROGRAM, "scan", logs, "-o", work.result)
    assert done.returncode == 2
    assert done.stderr.count("--mpi=pmix") == 1
    assert not done.stdout and not work.result.exists()


def test_each_node_gets_its_own_log_folder(slurm, work):
    show = 'echo "$SLURM_JOB_ID $SLURMD_NODENAME $ASCEND_PROCESS_LOG_PATH ${HCCL_ENTRY_LOG_ENABLE-off}"'
    wrapped = slurm.output_of("srun", "-N4", JOBS / "with-logs.sh", "sh", "-c", show, HCCL_AUDIT_OPERATORS=1)
    sourced = slurm.output_of("srun", "-N4", "bash", "-euc", f'. "$JOBS/with-logs.sh"; {show}', "script", "argument")
    for output, operators in (wrapped, "1"), (sourced, "off"):
        job = output.split()[0]
        folders = [work.folder / "root" / job / node for node in ("n1", "n2", "n3", "n4")]
        assert sorted(output.splitlines()) == [f"{job} {folder.name} {folder} {operators}" for folder in folders]
        assert all(folder.is_dir() for folder in folders)


def test_failed_training_gets_the_report_in_its_output(slurm, work):
    logs, truth = work.simulate(*FOUR_HOSTS, "--fault", "stuck", "--culprit", 19)
    # The audit must not inherit this shape.
    job = slurm.submit("-N4", "-n4", "-c20", "--output=train-%j.out", "train", logs, 7, HCCL_AUDIT_SBATCH="-N2 -c2")
    assert slurm.wait_for(job)["ExitCode"] == "7:0"
    audit = slurm.wait_for((work.folder / "audit-id").read_text().strip())
    assert (audit["ExitCode"], audit["NumNodes"]) == ("1:0", "2")
    output = slurm.output_file(job).read_text()
    assert output.index("training ends") < output.index("rank_stuck")
    (culprit,) = culprits_in(work.folder / f"hccl-audit-{job}.h5")
    assert (culprit["node"], [culprit["pid"]]) == ("n3", pids(truth["must"]))


def test_successful_training_leaves_no_audit_waiting(slurm, work):
    logs, _ = work.simulate(*FOUR_HOSTS, "--fault", "none")
    job = slurm.submit("-N4", "train", logs, 0)
    assert slurm.wait_for(job)["ExitCode"] == "0:0"
    assert slurm.wait_for((work.folder / "audit-id").read_text().strip())["JobState"] == "CANCELLED"
    assert slurm.output_file(job).read_text() == "training ends\n"


def test_a_bad_node_is_excluded_from_the_next_job(slurm, work):
    for culprit in 9, 12:
        logs, _ = work.simulate(*FOUR_HOSTS, "--fault", "ecc", "--culprit", culprit)
        slurm.submit("-N4", "train", logs, 0)
    wait_until(lambda: not slurm.jobs())
    _, status, output = slurm.submit_and_wait("-N4", JOBS / "nightly.sbatch", "root", "store")
    assert status == 1, output
    excluded = run("history", work.folder / "store", "--exclude-list").stdout.strip()
    assert excluded == "n2"
    _, _, nodes = slurm.submit_and_wait("-N3", f"--exclude={excluded}", "--wrap", "echo $SLURM_JOB_NODELIST")
    assert nodes == "n[1,3-4]\n"


def start_next_night(slurm):
    (job,) = slurm.jobs(NIGHTLY)
    assert slurm.describe(job)["JobState"] == "PENDING"
    slurm.output_of("scontrol", "update", f"job={job}", "StartTime=now")
    return job


def test_nightly_goes_on_after_a_failed_run_with_the_same_settings(slurm, work):
    options = "-N3", "-c2", "-t17", "-paudits"
    first = slurm.submit(*options, JOBS / "nightly.sbatch", "root", "store", HCCL_AUDIT_SBATCH="--comment=site")
    assert slurm.wait_for(first)["ExitCode"] == "2:0"  # there is no root yet
    work.simulate("--fault", "none", name="root/1")
    assert slurm.wait_for(start_next_night(slurm))["ExitCode"] == "0:0"
    assert (work.folder / "store/1.h5").exists()
    (third,) = map(slurm.describe, slurm.jobs(NIGHTLY))
    kept = [third[key] for key in ("NumCPUs", "CPUs/Task", "TimeLimit", "Partition", "Comment")]
    assert kept == ["6", "2", "00:17:00", "audits", "site"]
    assert third["EligibleTime"].endswith(f"T{slurm.settings['HCCL_AUDIT_AT']}:00")


def test_nightly_never_overlaps_and_survives_a_kill(slurm, work):
    endless = work.folder / "endless"
    endless.write_text('#!/bin/sh\ntouch "began-$SLURM_JOB_ID"\nexec sleep 600\n')
    endless.chmod(0o755)
    first = slurm.submit(JOBS / "nightly.sbatch", "root", "store", HCCL_AUDIT=endless)
    wait_until((work.folder / f"began-{first}").exists)
    (second,) = slurm.jobs(NIGHTLY, "--states=PENDING")
    slurm.output_of("scontrol", "update", f"job={second}", "StartTime=now")
    again = slurm.submit(JOBS / "nightly.sbatch", "root", "store")
    # A later job has run, so there was room for these two.
    slurm.wait_for(slurm.submit("--wrap", "true"))
    assert slurm.jobs(NIGHTLY, "--states=RUNNING") == [first]

    slurm.output_of("scancel", "--full", "--signal=KILL", first)
    wait_until((work.folder / f"began-{second}").exists)
    assert slurm.jobs(NIGHTLY, "--states=PENDING") == [again]
