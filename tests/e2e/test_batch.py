"""batch: nightly audits of a folder of jobs."""

import json
import os
import shutil
import signal

import pytest
from plogs import Job, healthy, hung, write_lines
from support import refusal, run, run_unprivileged, run_with_injection


@pytest.fixture
def root(work):
    healthy(work.folder / "root" / "a").write()
    hung(work.folder / "root" / "b").write()
    return work.folder / "root"


def store_of(root):
    return root.parent / "store"


def batch(root, *options, runner=run, **more):
    """The exit status, and each job's verdict and whether it was audited anew."""
    done = runner("batch", root, "--store", store_of(root), "--json", *options, **more)
    assert done.stdout, done.stderr
    jobs = json.loads(done.stdout)["jobs"]
    return (
        done.returncode,
        {job["job"]: job["verdict"] for job in jobs},
        {job["job"] for job in jobs if not job["unchanged"]},
    )


def test_each_folder_or_archive_gets_the_result_of_its_own_scan(work, root):
    shutil.make_archive(root / "夜间 c", "gztar", hung(work.folder / "c", culprit=1).write())
    write_lines(root / "README.txt", ["not a job"])
    status, verdicts, _ = batch(root)
    assert (status, verdicts) == (1, {"a": "clean", "b": "fault", "夜间 c.tar.gz": "fault"})
    assert sorted(os.listdir(store_of(root))) == sorted(f"{job}.h5" for job in verdicts)
    for job in verdicts:
        assert json.loads(run("show", store_of(root) / f"{job}.h5", "--json").stdout) == work.scan(root / job)


def test_unchanged_jobs_are_skipped_and_keep_their_verdict(root):
    status, verdicts, _ = batch(root)
    written = {path: path.stat().st_mtime_ns for path in store_of(root).iterdir()}
    assert batch(root) == (status, verdicts, set())
    assert {path: path.stat().st_mtime_ns for path in store_of(root).iterdir()} == written


@pytest.mark.parametrize("change", ["grown", "rewritten", "added", "removed", "result-removed", "result-emptied"])
def test_a_changed_job_is_audited_again(root, change):
    batch(root)
    log, result = next((root / "a").rglob("*.log")), store_of(root) / "a.h5"
    {
        "grown": lambda: log.write_text(log.read_text() + "\n"),
        "rewritten": lambda: log.write_text(log.read_text().replace("count[1002]", "count[1009]")),
        "added": lambda: write_lines(root / "a" / "train.log", ["step 1"]),
        "removed": log.unlink,
        "result-removed": result.unlink,
        "result-emptied": lambda: result.write_bytes(b""),
    }[change]()
    assert batch(root)[2] == {"a"}


def test_changed_rules_audit_everything_again(work, root):
    rules = work.folder / "rules"
    batch(root)
    for lines, audited in (["count a x"], {"a", "b"}), (["# comment", "count a x"], set()), (["count a y"], {"a", "b"}):
        assert batch(root, "--rules", write_lines(rules, lines))[2] == audited


def test_a_store_inside_the_root_is_no_job(root):
    for _ in range(2):
        done = run("batch", root, "--store", root / "audits")
    assert done.stdout.startswith("2 jobs, 2 unchanged")


@pytest.mark.parametrize("problem", ["locked", "empty", "corrupt"])
def test_an_unreadable_job_is_reported_and_the_rest_audited(root, problem):
    if problem == "locked":
        healthy(root / "0").write().chmod(0)
    elif problem == "empty":
        (root / "0").mkdir()
    else:
        write_lines(root / "0.zip", ["no archive"])
    status, verdicts, _ = batch(root, runner=run_unprivileged)
    assert (status, verdicts.pop("a"), verdicts.pop("b")) == (1, "clean", "fault")
    assert list(verdicts.values()) in ([None], ["undecided"])
    shutil.rmtree(root / "b")
    assert batch(root, runner=run_unprivileged)[0] == 3
    if problem == "locked":
        (root / "0").chmod(0o755)
        assert batch(root) == (0, {"0": "clean", "a": "clean"}, {"0"})


def test_a_file_that_becomes_readable_is_read_the_next_night(root):
    log = next((root / "a").rglob("*.log"))
    log.chmod(0)
    assert batch(root, runner=run_unprivileged)[1]["a"] == "undecided"
    log.chmod(0o644)
    assert batch(root)[1]["a"] == "clean"


def test_a_foreign_file_in_the_store_is_kept(root):
    foreign = write_lines(store_of(root) / "a.h5", ["precious"])
    assert batch(root)[1] == {"a": None, "b": "fault"}
    assert foreign.read_text() == "precious\n"


def test_an_unwritable_store_fails_the_batch(root):
    store_of(root).mkdir(mode=0o555)
    assert "store" in refusal(run_unprivileged("batch", root, "--store", store_of(root)))


def test_a_killed_batch_resumes(work, root):
    for name in "cde":
        hung(root / name).write()
    done = run_with_injection(work, "/^rename:signal=KILL:when=3", "batch", root, "--store", store_of(root), "-j", 1)
    assert done.returncode == -signal.SIGKILL
    finished = {path.stem for path in store_of(root).glob("*.h5")}
    assert len(finished) == 2
    assert batch(root) == (1, {"a": "clean"} | dict.fromkeys("bcde", "fault"), set("abcde") - finished)


def test_the_digest_is_one_screen_with_the_worst_first(root):
    Job(root / "0-undecided").hang(culprit=None).write()
    lines = run("batch", root, "--store", store_of(root)).stdout.splitlines()
    assert [line.split()[:2] for line in lines[1:]] == [["fault", "b"], ["undecided", "0-undecided"]]
    for number in range(60):
        (root / f"copy-{number}").symlink_to("b")
    lines = run("batch", root, "--store", store_of(root)).stdout.splitlines()
    assert "61 fault, 1 undecided" in lines[0]
    assert len(lines) <= 24


def test_small_jobs_and_a_huge_one_under_mpirun(large_work):
    root = large_work.folder / "root"
    huge, _ = large_work.simulate("--trace", "--steps", 220, "--fault", "silent-dtype", name="root/huge")
    for number in range(12):
        hung(root / str(number), culprit=number % 4).write()
    (root / "empty").mkdir()
    status, verdicts, audited = batch(root, "-j", 2, processes=3)
    assert (status, verdicts.pop("empty"), set(verdicts.values()), len(audited)) == (1, None, {"fault"}, 14)
    for job in verdicts:
        assert json.loads(run("show", store_of(root) / f"{job}.h5", "--json").stdout) == large_work.scan(root / job)
    assert large_work.scan(huge)["bytes"] > 64 << 20
    assert batch(root, processes=2)[2] == {"empty"}
