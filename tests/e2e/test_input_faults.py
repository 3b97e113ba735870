"""What cannot be read is listed, the rest is still audited, and the verdict is never clean."""

import gzip
import json
import lzma
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pytest
from plogs import Job, healthy
from support import answer, run, run_unprivileged, zstd


def assert_listed(work, report, name):
    assert [row["file"] for row in report["unread"] if name in row["file"] and row["reason"]]
    assert "Not read" in run("show", work.result).stdout
    with h5py.File(work.result) as file:
        assert any(name.encode() in path for path in file["unread"]["file"])


@pytest.mark.parametrize("locked", ["file", "folder"])
@pytest.mark.parametrize("culprit", [None, 2])
def test_unreadable_input(work, locked, culprit):
    job = Job(work.folder / "logs", size=8).train()
    (job.finish() if culprit is None else job.hang(culprit)).write()
    path = job[5].path() if locked == "file" else job.folder / "worker-3"
    path.chmod(0)
    done = run_unprivileged("scan", job.folder, "-o", work.result, "--json")
    path.chmod(0o700)
    report = json.loads(done.stdout)
    assert answer(report) == (("undecided", None, []) if culprit is None else ("fault", "op_mismatch", [2]))
    assert_listed(work, report, path.name)


def test_a_rank_whose_errors_are_unreadable_is_not_called_silent(work):
    job = Job(work.folder / "logs").hang(culprit=None)
    job.write()
    job[1].path("debug").chmod(0)
    assert run_unprivileged("scan", job.folder, "-o", work.result).returncode == 3


def test_a_rank_whose_errors_were_zeroed_is_not_called_silent(work):
    job = Job(work.folder / "logs").hang(culprit=None)
    job.write()
    job[1].path("debug").write_bytes(bytes(4096))
    assert answer(work.scan(job.folder)) == ("undecided", None, [])


@pytest.mark.parametrize(
    ("name", "magic"), [("a.7z", b"7z\xbc\xaf\x27\x1c"), ("a.rar", b"Rar!\x1a\x07\x00")], ids=["7z", "rar"]
)
def test_an_archive_of_another_kind(work, name, magic):
    logs = healthy(work.folder / "logs").write()
    (logs / name).write_bytes(magic + bytes(4) + b"\x01" * 500)
    report = work.scan(logs)
    assert report["verdict"] == "undecided"
    assert_listed(work, report, name)


def flip(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 0x10]) + data[middle + 1 :]


DAMAGE = {
    "cut": lambda data: data[: len(data) * 2 // 3],
    "flipped": flip,
    "empty": lambda data: b"",
    "html": lambda data: b"<html>403</html>",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["gztar", "xztar", "bztar", "zip"])
def test_a_damaged_archive(work, kind, damage):
    logs = Job(work.folder / "logs", size=8).train(steps=300).finish(at=400).write()
    archive = Path(shutil.make_archive(logs / "worker-3", kind, logs, "worker-3"))
    shutil.rmtree(logs / "worker-3")
    archive.write_bytes(DAMAGE[damage](archive.read_bytes()))
    report = work.scan(logs)
    assert answer(report) == ("undecided", None, [])
    assert report["ranks"] >= 6
    assert_listed(work, report, archive.name)


def test_a_cut_tar_still_gives_what_came_before_the_cut(work):
    logs = Job(work.folder / "logs", size=8).train(steps=100).hang(culprit=2).write()
    archive = Path(shutil.make_archive(logs, "tar", logs))
    archive.write_bytes(archive.read_bytes()[:-30_000])
    report = work.scan(archive)
    assert answer(report) == ("fault", "op_mismatch", [2])
    assert_listed(work, report, "logs.tar")


@pytest.mark.parametrize("damage", ["cut", "flipped"])
@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("xz", lzma.compress), ("zst", zstd)])
def test_a_damaged_compressed_log(work, suffix, compress, damage):
    job = Job(work.folder / "logs").train(steps=1000).finish(at=2000)
    job.write()
    path = job[1].path()
    Path(f"{path}.{suffix}").write_bytes(DAMAGE[damage](compress(path.read_bytes())))
    path.unlink()
    report = work.scan(job.folder)
    assert answer(report) == ("undecided", None, [])
    assert_listed(work, report, path.name)


@pytest.mark.parametrize("kind", ["gz", "zip"])
def test_a_flipped_digit_under_a_checksum_is_no_mismatch(work, kind):
    job = healthy(work.folder / "logs")
    job.write()
    path = job[1].path()
    packed = Path(f"{path}.{kind}")
    if kind == "gz":
        packed.write_bytes(gzip.compress(path.read_bytes(), compresslevel=0))
    else:
        with zipfile.ZipFile(packed, "w") as archive:
            archive.write(path, path.name)
    path.unlink()
    packed.write_bytes(packed.read_bytes().replace(b"count[1002]", b"count[1003]"))
    report = work.scan(job.folder)
    assert answer(report) == ("undecided", None, [])
    assert_listed(work, report, packed.name)


def scan_while(work, logs, change, **options):
    """Calls `change` after the files were listed and before they are read: one thread reads the pipe first."""
    pipe = work.folder / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        scan = pool.submit(work.scan, logs, pipe, "-j", 1, **options)
        with open(pipe, "wb") as writer:
            writer.write(b"step 1\n" * 100_000)
            change()
        return scan.result()


def test_a_file_that_vanishes_during_the_scan(work):
    job = healthy(work.folder / "logs")
    report = scan_while(work, job.write(), job[1].path().unlink)
    assert answer(report) == ("undecided", None, [])
    assert_listed(work, report, job[1].path().name)


def test_a_file_that_becomes_a_pipe_during_the_scan(work):
    job = healthy(work.folder / "logs")
    path = job[1].path()
    report = scan_while(work, job.write(), lambda: (path.unlink(), os.mkfifo(path)))
    assert answer(report) == ("undecided", None, [])


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
@pytest.mark.parametrize(("steps", "mapping"), [(20, None), (5000, None), (5000, "0"), (5000, "1")])
def test_a_file_that_is_cut_during_the_scan(work, steps, mapping, kept):
    job = Job(work.folder / "logs").train(steps).finish(at=6000)
    path = job[1].path()
    env = {"HCCL_AUDIT_MAP": mapping} if mapping else {}
    report = scan_while(work, job.write(), lambda: os.truncate(path, int(path.stat().st_size * kept)), env=env)
    assert answer(report) == ("undecided", None, [])
    assert_listed(work, report, path.name)


def test_a_file_that_grows_during_the_scan(work):
    job = Job(work.folder / "logs").train()
    job.write()
    job[1].all_reduce(5)
    report = scan_while(work, job.folder, job.write)
    assert (report["verdict"], report["unread"]) == ("clean", [])


def test_pipes_devices_and_loops_in_a_tree_are_passed_over(work):
    logs = healthy(work.folder / "logs").write()
    plogs = logs / "worker-0" / "run" / "plog"
    os.mkfifo(plogs / "plog-7_20250310080000000.log")
    for name, target in (
        ("zero.log", "/dev/zero"),
        ("up", logs),
        ("a.log", "b.log"),
        ("b.log", "a.log"),
        ("old", "gone"),
    ):
        (plogs / name).symlink_to(target)
    report = work.scan(logs, timeout=30)
    assert (report["verdict"], report["files"]) == ("clean", 4)


def test_a_dead_link_to_a_log_is_a_loss(work):
    logs = healthy(work.folder / "logs").write()
    (logs / "worker-9.tar.gz").symlink_to("gone")
    report = work.scan(logs)
    assert report["verdict"] == "undecided"
    assert_listed(work, report, "worker-9.tar.gz")


def test_a_long_log_whose_lines_end_in_cr_alone(work):
    job = Job(work.folder / "logs").train(500).finish(at=6000)
    logs, path = job.write(), job[1].path()
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    report = work.scan(logs)
    assert answer(report) == ("undecided", None, [])
    assert_listed(work, report, path.name)
    assert "CR alone" in str(report["unread"])
