"""Result files are replaced whole or not at all, and nobody else's file is ever replaced."""

import os
import resource
import signal
import subprocess

import h5py
import pytest
from plogs import healthy, hung
from support import limited, refusal, run, run_unprivileged, run_with_injection, start

OUTPUTS = pytest.mark.parametrize("option", ["-o", "--html"])


@pytest.fixture
def logs(work):
    return hung(work.folder / "logs").write()


@pytest.fixture
def previous(work):
    """The bytes of an earlier, clean result at `work.result`."""
    work.scan(healthy(work.folder / "earlier").write())
    return work.result.read_bytes()


def test_the_default_result_is_in_the_current_folder(work, logs):
    assert run("scan", logs, cwd=work.folder, umask=0o027).returncode == 1
    assert sorted(os.listdir(work.folder)) == ["hccl-audit.h5", "logs"]
    assert (work.folder / "hccl-audit.h5").stat().st_mode & 0o777 == 0o640


def test_our_own_files_are_replaced_even_among_the_logs(logs):
    first, second = (run("scan", ".", "--html", "report.html", cwd=logs) for _ in range(2))
    assert (second.returncode, second.stdout, second.stderr) == (1, first.stdout, "")


def test_a_link_to_a_result_stays_a_link(work, logs, previous):
    link = work.folder / "latest.h5"
    link.symlink_to(work.result)
    assert run("scan", logs, "-o", link).returncode == 1
    assert link.is_symlink()
    assert work.result.read_bytes() != previous


def test_a_result_that_a_reader_has_locked_is_replaced(work, logs, previous):
    with h5py.File(work.result, "r+"):
        assert work.scan(logs)["verdict"] == "fault"


@OUTPUTS
@pytest.mark.parametrize("kind", ["log", "page", "hdf5", "link"])
def test_foreign_files_are_never_replaced(work, logs, option, kind):
    path = work.folder / "precious"
    if kind == "hdf5":
        with h5py.File(path, "w") as file:
            file["weights"] = [1, 2, 3]
    elif kind == "page":
        path.write_text("<!DOCTYPE html><title>Notes on hccl-audit</title>")
    elif kind == "link":
        path.symlink_to(next(logs.rglob("*.log")))
    else:
        path = next(logs.rglob("*.log"))
    before = path.read_bytes()
    assert path.name in refusal(run("scan", logs, option, path, cwd=work.folder))
    assert path.read_bytes() == before


def test_a_page_does_not_replace_the_result_that_it_shows(work, previous):
    assert refusal(run("show", work.result, "--html", work.result))
    assert work.result.read_bytes() == previous


@OUTPUTS
@pytest.mark.parametrize("path", ["missing/out", "locked/out", "locked", "pipe", ""])
def test_an_unwritable_output_is_reported_before_any_input_is_read(work, option, path):
    (work.folder / "locked").mkdir(mode=0o555)
    os.mkfifo(work.folder / "pipe")
    never_ends, writer = os.pipe()
    done = run_unprivileged("scan", "-", option, path, cwd=work.folder, stdin=never_ends, timeout=30)
    os.close(never_ends)
    os.close(writer)
    assert path in refusal(done)


def test_a_full_disk_keeps_the_previous_result_and_still_prints_the_answer(work, logs, previous):
    before = set(work.folder.iterdir())
    done = run("scan", logs, "-o", work.result, preexec_fn=limited(resource.RLIMIT_FSIZE, 4096))
    assert str(work.result) in refusal(done)
    assert "op_mismatch" in done.stdout
    assert work.result.read_bytes() == previous
    assert set(work.folder.iterdir()) == before


def test_a_full_disk_leaves_no_partial_page(work, previous):
    page = work.folder / "page.html"
    assert "page.html" in refusal(
        run("show", work.result, "--html", page, preexec_fn=limited(resource.RLIMIT_FSIZE, 64))
    )
    assert not list(work.folder.glob("page*"))


def test_a_report_that_cannot_be_printed_is_a_failure(work, logs):
    with (
        open("/dev/full", "w") as full,
        start("scan", logs, "-o", work.result, stdout=full, stderr=subprocess.PIPE) as scan,
    ):
        assert b"cannot write the report" in scan.stderr.read()
    assert scan.returncode == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_while_reading_keeps_the_previous_result(work, logs, previous, how):
    before = set(work.folder.iterdir())
    with start("scan", logs, "-", "-o", work.result, stdin=subprocess.PIPE) as scan:
        scan.stdin.write(b"step 1\n" * 100_000)
        scan.stdin.flush()
        scan.send_signal(how)
    assert scan.returncode == -how
    assert work.result.read_bytes() == previous
    assert set(work.folder.iterdir()) == before


@pytest.mark.parametrize("calls", ["write", "fsync", "/^rename"])
def test_a_kill_while_writing_keeps_the_previous_result(work, logs, previous, calls):
    done = run_with_injection(work, f"{calls}:signal=KILL", "scan", logs, "-o", work.result)
    assert done.returncode == -signal.SIGKILL
    assert work.result.read_bytes() == previous
    assert work.scan(logs)["verdict"] == "fault"


def test_a_disk_that_fills_at_the_flush_keeps_the_previous_result(work, logs, previous):
    assert "No space" in refusal(run_with_injection(work, "fsync:error=ENOSPC", "scan", logs, "-o", work.result))
    assert work.result.read_bytes() == previous


def test_a_file_system_without_locks(work, logs, previous):
    for arguments in ("scan", logs, "-o", work.result), ("show", work.result):
        assert run_with_injection(work, "flock:error=ENOLCK", *arguments).returncode == 1
