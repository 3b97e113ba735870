"""A job gives the same answer however its logs were kept."""

import bz2
import gzip
import lzma
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from plogs import Job
from support import answer, run, zstd


@pytest.fixture
def logs(work):
    return Job(work.folder / "logs").train().hang(culprit=2).write()


def assert_whole(report):
    assert answer(report) == ("fault", "op_mismatch", [2])
    assert (report["ranks"], report["ranks_timed_out"], report["operators"], report["unread"]) == (4, 4, 20, [])
    assert (report["culprits"][0]["server"], report["culprits"][0]["pid"]) == ("10.0.0.2", 4002)


def each_line(change):
    return lambda data: b"".join(map(change, data.splitlines(keepends=True)))


REWRITES = {
    "gz": (".gz", gzip.compress),
    "gz-members": (".gz", each_line(gzip.compress)),
    "zst": (".zst", zstd),
    "xz": (".xz", lzma.compress),
    "bz2": (".bz2", bz2.compress),
    "gz-unnamed": ("", gzip.compress),
    "gz-already-unpacked": (".gz", bytes),
    "crlf": ("", lambda data: data.replace(b"\n", b"\r\n")),
    "bom": ("", lambda data: b"\xef\xbb\xbf" + data),
    "utf-16": ("", lambda data: data.decode().replace("\n", "\r\n").encode("utf-16")),
    "utf-16-be": ("", lambda data: b"\xfe\xff" + data.decode().encode("utf-16-be")),
    "gbk": ("", lambda data: data.replace(b"python3", "训练".encode("gbk"))),
    "stray-bytes": ("", each_line(lambda line: line + b"\xff\xc0\x80 noise\n")),
    "blank-lines": ("", each_line(lambda line: line + b"\n")),
    "nuls-at-end": ("", lambda data: data + bytes(300_000)),
    "nuls-at-start": ("", lambda data: bytes(300_000) + data),
    "nuls-between": ("", each_line(lambda line: line + bytes(512))),
    "no-last-newline": ("", bytes.rstrip),
    "torn-header": ("", lambda data: data + data[:40]),
}


@pytest.mark.parametrize("form", REWRITES)
def test_rewritten_files(work, logs, form):
    suffix, rewrite = REWRITES[form]
    for path in list(logs.rglob("*.log")):
        data = rewrite(path.read_bytes())
        path.unlink()
        Path(f"{path}{suffix}").write_bytes(data)
    report = work.scan(logs)
    assert_whole(report)
    assert report["culprits"][0]["node"] == "worker-1"


@pytest.mark.parametrize("folder", ["run", "debug"])
def test_a_last_line_torn_anywhere_is_no_mismatch(work, folder):
    job = Job(work.folder / "logs").train()
    job = job.hang(culprit=None) if folder == "debug" else job
    job.write()
    path = job[2].path(folder)
    data = path.read_bytes()
    for end in range(data.rindex(b"count["), data.rindex(b"dataType[") + 30, 2):
        path.write_bytes(data[:end])
        assert work.scan(job.folder)["verdict"] == ("clean" if folder == "run" else "undecided"), data[:end][-40:]


def pack(folder, kind):
    archive = Path(shutil.make_archive(folder, kind.removeprefix("zst"), folder.parent, folder.name))
    shutil.rmtree(folder)
    if kind == "zsttar":
        archive.write_bytes(zstd(archive.read_bytes()))
        return archive.rename(f"{archive}.zst")
    return archive


@pytest.mark.parametrize("kind", ["tar", "gztar", "xztar", "bztar", "zsttar", "zip"])
@pytest.mark.parametrize("scope", ["node", "job", "stdin"])
def test_archives_are_read_in_place(work, logs, kind, scope):
    archives = [pack(folder, kind) for folder in (sorted(logs.iterdir()) if scope == "node" else [logs])]
    before = set(work.folder.rglob("*"))
    options = {"cwd": work.folder, "env": {"TMPDIR": str(work.folder)}}
    if scope == "stdin":
        with subprocess.Popen(["cat", archives[0]], stdout=subprocess.PIPE) as cat:
            report = work.scan("-", stdin=cat.stdout, **options)
    else:
        report = work.scan(logs if scope == "node" else archives[0], **options)
    assert_whole(report)
    assert "worker-1" in report["culprits"][0]["node"]
    assert set(work.folder.rglob("*")) - before == {work.result}


@pytest.mark.parametrize(("inner", "outer"), [("gztar", "zip"), ("zip", "gztar"), ("zip", "zip")])
def test_nested_archives(work, logs, inner, outer):
    for path in logs.rglob("*.log"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    for node in sorted(logs.iterdir()):
        pack(node, inner)
    assert_whole(work.scan(pack(logs, outer)))


def test_archives_joined_with_cat(work, logs):
    joined = work.folder / "all.tar.gz"
    joined.write_bytes(b"".join(pack(node, "gztar").read_bytes() for node in sorted(logs.iterdir())))
    assert_whole(work.scan(joined))


def test_archives_whose_members_have_the_same_names(work):
    logs = Job(work.folder / "logs", same_pids=True).train().hang(culprit=2).write()
    for node in sorted(logs.iterdir()):
        with tarfile.open(f"{node}.tgz", "w:gz") as archive:
            archive.add(node, "./ascend/log")
        shutil.rmtree(node)
    report = work.scan(logs)
    assert (answer(report), report["culprits"][0]["node"]) == (("fault", "op_mismatch", [2]), "worker-1.tgz")


def test_an_archive_beside_its_unpacked_copy(work, logs):
    shutil.make_archive(logs / "worker-1", "gztar", logs, "worker-1")
    report = work.scan(logs)
    assert (answer(report), report["ranks"], len(report["attempts"])) == (("fault", "op_mismatch", [2]), 4, 1)


def test_an_earlier_copy_of_the_logs_beside_them(work, logs):
    Job(logs / "earlier").train(steps=3).write()
    assert_whole(work.scan(logs))


def test_text_on_standard_input(work, logs):
    assert_whole(work.scan("-", input="".join(path.read_text() for path in sorted(logs.rglob("*.log")))))


def test_files_named_one_by_one(work, logs):
    assert_whole(work.scan(*logs.rglob("*.log")))


@pytest.mark.parametrize("layout", ["process_log/{kind}/plog", "ascend/log/{kind}/plog", "{kind}", "plog/{kind}"])
def test_folder_layouts(work, logs, layout):
    for path in list(logs.rglob("*.log")):
        os.renames(path, path.parents[2] / layout.format(kind=path.parts[-3]) / path.name)
    assert_whole(work.scan(logs))


@pytest.mark.parametrize("name", ["node 1 (copy)", "节点一", "it's!$HOME;*", "-node", "a\nb", os.fsdecode(b"\xbd\xda")])
@pytest.mark.parametrize("kind", [None, "gztar"])
def test_odd_paths(work, logs, name, kind):
    node = (logs / "worker-1").rename(logs / name)
    if kind:
        pack(node, kind)
    report = work.scan(logs.rename(work.folder / name), env={"LC_ALL": "C"})
    assert_whole(report)
    assert name in report["culprits"][0]["node"] or not name.isprintable()


def test_a_file_reached_twice_is_read_once(work, logs):
    once = work.scan(logs)
    plog = next(logs.rglob("*.log"))
    (logs / "latest").symlink_to("worker-1")
    (logs / "a-link.log").symlink_to(plog)
    os.link(plog, plog.with_suffix(".log.bak"))
    report = work.scan(logs, logs / "worker-1", f"{logs}/", logs / "worker-0" / "..", plog)
    assert_whole(report)
    assert (report["files"], report["bytes"], report["culprits"]) == (once["files"], once["bytes"], once["culprits"])


def test_links_to_logs_elsewhere_are_followed(work, logs):
    (logs / "worker-1").symlink_to((logs / "worker-1").rename(work.folder / "elsewhere"))
    assert_whole(work.scan(logs))


def test_empty_files_and_other_processes_are_harmless(work, logs):
    plogs = logs / "worker-0" / "run" / "plog"
    for name in "plog-4000_20250310090000000.log", "plog-99_20250310080000000.log", "train.log":
        (plogs / name).touch()
    (plogs / "plog-98_20250310080000000.log").write_text(
        "[INFO] RUNTIME(98,python3):2025-03-10-08:00:01.000.000 [runtime.cc:1] 98 Init: a data loader\n"
    )
    assert_whole(work.scan(logs))


def test_checkpoints_are_not_read(work, logs):
    plain = work.scan(logs)
    checkpoints = [logs / "worker-0" / name for name in ("model.pt", "a.safetensors", "optimizer-state", "core.4002")]
    for path in checkpoints:
        path.touch()
        os.truncate(path, 200 << 30)
    report = work.scan(logs, timeout=30)
    for path in checkpoints:
        path.unlink()
    assert_whole(report)
    assert report["bytes"] == plain["bytes"]


def test_logs_are_not_changed(work, logs):
    before = {path: path.stat().st_mtime_ns for path in logs.rglob("*")}
    assert run("scan", logs, cwd=work.folder).returncode == 1
    assert {path: path.stat().st_mtime_ns for path in logs.rglob("*")} == before


@pytest.mark.parametrize("form", ["crlf", "bom", "nuls-at-start", "nuls-at-end", "no-last-newline", "torn-header"])
def test_a_mapped_file_gives_what_one_that_is_read_does(work, form):
    job = Job(work.folder / "logs")
    for rank in job:
        for step in range(4000):
            rank.all_reduce(1000 + step % 7, at=20 + step / 100)
    logs = job.hang(culprit=2).write()
    for path in logs.rglob("*.log"):
        path.write_bytes(REWRITES[form][1](path.read_bytes()))
    mapped = work.scan(logs, env={"HCCL_AUDIT_MAP": "1"})
    assert (answer(mapped), mapped["operators"]) == (("fault", "op_mismatch", [2]), 16000)
    assert mapped == work.scan(logs, env={"HCCL_AUDIT_MAP": "0"})
