"""The result does not depend on how the work is shared out, and the shares are even."""

import os

import h5py
import pytest
from support import PROGRAM, SANITIZED, answer, pids, refusal, run

SHAPE = ("--tp", 4, "--pp", 2, "--dp", 3, "--trace", "--steps", 40)
JOBS = {
    "rotated": (*SHAPE, "--fault", "skip", "--dynamic", "--rotate", 150_000, "--keep", 5, "--skew", 90, "--console"),
    "restarted": (*SHAPE, "--fault", "exit", "--restarts", 2, "--containers", "--noise", "--form", "tar-per-node"),
}


def tables(path):
    with h5py.File(path) as file:
        return {name: (table.dtype, table[:].tolist()) for name, table in file.items()}


@pytest.fixture(scope="module", params=JOBS)
def audited_alone(request, module_work):
    logs, truth = module_work.simulate(*JOBS[request.param])
    report, stats = module_work.stats(logs, "-j", 1)
    assert pids(report["culprits"]) == pids(truth["must"])
    assert stats["bytes_read"] > 10e6  # less is read by one thread
    assert stats["sequences_aligned"] > 0
    return logs, report, tables(module_work.result)


@pytest.mark.parametrize(("processes", "threads"), [(None, 4), *((p, t) for p in (1, 2, 3, 7, 16) for t in (1, 4))])
def test_any_number_of_processes_and_threads_gives_the_same_result(work, audited_alone, processes, threads):
    logs, report, expected = audited_alone
    shared, stats = work.stats(logs, "-j", threads, processes=processes)
    assert shared == report
    assert tables(work.result) == expected
    assert (stats["processes"], stats["threads"]) == (processes or 1, threads)
    assert stats["tree_depth"] == ((processes or 1) - 1).bit_length()
    assert stats["bytes_read"] == report["bytes"]


@pytest.mark.parametrize("layout", [["--heavy-node"], ["--form", "flat"]], ids=["heavy-node", "flat"])
def test_shares_are_balanced(large_work, layout):
    logs, _ = large_work.simulate("--dp", 4, "--trace", "--steps", 12, *layout)
    report, stats = large_work.stats(logs, processes=4)
    assert report["verdict"] == "clean"
    assert stats["bytes_read_by_busiest"] < 1.25 * stats["bytes_read"] / 4
    assert stats["all_bytes_at_rank_0"] < stats["bytes_read"] / 20


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("workload", ["dynamic", "rotated"])
def test_parsing_needs_64_mb_and_a_fiftieth_of_what_it_reads(large_work, workload):
    logs, _ = large_work.simulate("--workload", workload, "--scale", 0.1)
    _, stats = large_work.stats(logs, "-j", 2)
    assert stats["peak_memory_parsing"] < 64e6 + stats["bytes_read"] / 50 < stats["bytes_read"]


def test_standard_input_under_mpirun(work):
    logs, truth = work.simulate("--fault", "count", "--form", "console")
    text = "".join(path.read_text() for path in sorted(logs.rglob("*")) if path.is_file())
    assert pids(work.scan("-", input=text, processes=3)["culprits"]) == pids(truth["must"])


def test_16384_ranks_fit_in_400_mb_and_on_one_screen(large_work):
    logs, truth = large_work.simulate("--workload", "timeouts")
    report, stats = large_work.stats(logs)
    assert (report["ranks"], report["nodes"]) == (16384, 2048)
    assert answer(report) == ("fault", truth["cause"][0], [truth["must"][0]["rank"]])
    assert SANITIZED or stats["peak_memory_rank_0"] < 400e6
    lines = run("show", large_work.result).stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 120


@pytest.mark.parametrize("task", [0, 1])
def test_copies_started_by_srun_without_pmix_refuse_with_one_message(work, task):
    logs, _ = work.simulate()
    done = run("scan", logs, "-o", work.result, env={"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": str(task)})
    if task == 0:
        assert "--mpi=pmix" in refusal(done)
    else:
        assert done.stderr == ""
    assert done.stdout == ""
    assert not work.result.exists()


@pytest.mark.parametrize(
    "slurm", [{}, {"SLURM_NTASKS": "8"}, {"SLURM_STEP_NUM_TASKS": "1"}], ids=["shell", "sbatch", "srun"]
)
def test_mpi_is_not_started_without_a_launcher(work, slurm):
    logs, _ = work.simulate()
    broken_mpi = {"OMPI_MCA_pml": "no-such-component"}
    assert work.scan(logs, env=broken_mpi | slurm)["verdict"] == "clean"


def test_a_broken_mpi_does_stop_a_launched_run(work):
    logs, _ = work.simulate()
    done = run("scan", logs, "-o", work.result, processes=1, env={"OMPI_MCA_pml": "no-such-component"})
    assert done.returncode != 0
    assert not work.result.exists()


@pytest.mark.parametrize("mistake", ["input", "no-logs", "output", "option"])
def test_a_failure_ends_every_process_with_one_message(work, mistake):
    logs, _ = work.simulate()
    (work.folder / "empty").mkdir()
    arguments = {
        "input": ["missing"],
        "no-logs": ["empty"],
        "output": [logs, "-o", "missing/result.h5"],
        "option": [logs, "--frobnicate"],
    }
    assert refusal(run("scan", *arguments[mistake], processes=3, cwd=work.folder))


def test_a_process_that_is_killed_ends_the_others(work):
    logs, _ = work.simulate()
    script = 'test "$OMPI_COMM_WORLD_RANK" = 1 && exec timeout -s KILL 2 "$0" "$@"; exec "$0" "$@"'
    os.mkfifo(work.folder / "never-ends")
    arguments = ("scan", logs, work.folder / "never-ends", "-o", work.result)
    assert run("-c", script, PROGRAM, *arguments, program="sh", processes=3, timeout=60).returncode not in (0, 1, 3)
    assert not work.result.exists()


def test_a_failure_on_one_process_alone_ends_them_all(work):
    """The rules file is on one host only."""
    logs, _ = work.simulate()
    for rank in 0, 1:
        (work.folder / f"rules-{rank}").write_text("count step loss\n")
    script = 'exec "$0" scan "$1" --rules "rules-$OMPI_COMM_WORLD_RANK"'
    done = run("-c", script, PROGRAM, logs, program="sh", processes=3, cwd=work.folder)
    assert "rules-2" in refusal(done)
    assert not (work.folder / "hccl-audit.h5").exists()
