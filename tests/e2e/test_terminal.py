"""The command line, and what reaches a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import termios

import pytest
from plogs import Job, healthy, hung, write_lines
from support import refusal, run, start

COMMANDS = {
    "scan": ["--output", "--json", "--html", "--threads", "--since", "--until", "--rules", "--stats"],
    "show": ["--json", "--html", "--rank", "--node", "--comm", "--counts", "--by-node", "--csv"],
    "diff": ["--comm", "--ranks", "--position", "--context"],
    "batch": ["--store", "--rules", "--json"],
    "history": ["--json", "--exclude-list", "--hosts"],
}
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")


def on_terminal(*arguments, columns=120, **variables):
    """What a terminal receives on standard output and standard error."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    received = b""
    with start(*arguments, stdout=theirs, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": ""} | variables):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while data := os.read(ours, 65536):
                received += data
    os.close(ours)
    return received.decode().replace("\r\n", "\n")


def test_version():
    done = run("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"hccl-audit \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    overview, own = run("--help"), run(command, "--help")
    assert (overview.returncode, own.returncode, overview.stderr, own.stderr) == (0, 0, "", "")
    assert f"hccl-audit {command} " in overview.stdout
    assert [option for option in COMMANDS[command] if option not in own.stdout] == []


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("", "--help"),
        ("logs", "scan"),
        ("scan", "LOGS"),
        ("scan missing", "missing"),
        ("scan empty", "no HCCL or CANN logs"),
        ("scan notes.txt", "no HCCL or CANN logs"),
        ("scan logs --frobnicate", "--frobnicate"),
        ("scan logs -o", "-o"),
        ("scan logs -j 0", "-j"),
        ("scan logs -j many", "many"),
        ("scan logs --since yesterday", "--since"),
        ("scan logs --until 2025-13-45", "--until"),
        ("scan logs --until 2025-04-31", "--until"),
        ("scan logs -o same --html same", "same file"),
        ("scan logs --rules missing", "missing"),
        ("show logs", "scan"),
        ("show a.h5 b.h5", "usage"),
        ("diff logs", "--comm"),
        ("batch logs", "--store"),
        ("batch missing --store store", "missing"),
        ("history empty", "batch"),
    ],
)
def test_mistakes_get_one_line_and_status_2(work, arguments, hint):
    healthy(work.folder / "logs").write()
    (work.folder / "empty").mkdir()
    write_lines(work.folder / "notes.txt", ["nothing to see"])
    done = run(*arguments.split(), cwd=work.folder)
    assert hint in refusal(done)
    assert done.stdout == ""
    assert sorted(os.listdir(work.folder)) == ["empty", "logs", "notes.txt"]


@pytest.mark.parametrize(
    ("fault", "status", "word"), [("none", 0, "CLEAN"), ("ecc", 1, "FAULT"), ("all-stuck", 3, "UNDECIDED")]
)
@pytest.mark.parametrize("processes", [None, 2])
def test_the_verdict_leads_the_report_and_is_the_exit_status(work, fault, status, word, processes):
    logs, _ = work.simulate("--fault", fault)
    done = run("scan", logs, "-o", work.result, processes=processes)
    assert (done.returncode, done.stdout.split()[0], done.stderr) == (status, word, "")
    assert not CONTROLS.search(done.stdout)


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(work, variables, coloured):
    work.scan(hung(work.folder / "logs").write())
    shown = on_terminal("show", work.result, **variables)
    assert ("\x1b" in shown) == coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", shown) == run("show", work.result).stdout


def test_progress_is_drawn_only_on_a_terminal_and_then_erased(large_work):
    logs, _ = large_work.simulate("--trace", "--steps", 40)
    progress, report = on_terminal("scan", logs, "-o", large_work.result, NO_COLOR="1").rsplit("\r\x1b[K", 1)
    assert re.search(r"\r\[#* *] \d+%", progress)
    piped = run("scan", logs, "-o", large_work.result)
    assert (piped.stdout, piped.stderr) == (report, "")


def test_the_report_fits_a_narrow_terminal(work):
    work.scan(hung(work.folder / "logs", size=64, devices=8).write())
    lines = on_terminal("show", work.result, columns=80, NO_COLOR="1").splitlines()
    assert [line for line in lines if len(line) > 80 and "plog-" not in line and "hccl-audit diff" not in line] == []


@pytest.mark.parametrize("fault", ["reorder", "link-silent", "all-stuck", "init-absent", "dropped-batch"])
def test_a_large_job_with_much_to_say_fits_one_screen(large_work, fault):
    shape = ("--tp", 8, "--pp", 4, "--dp", 16, "--steps", 4, "--layers", 1)
    logs, _ = large_work.simulate(*shape, "--fault", fault, "--restarts", 4, "--console", "--noise")
    assert 3 < len(run("scan", logs, "-o", large_work.result).stdout.splitlines()) <= 40


def test_logs_and_paths_cannot_send_control_characters(work):
    mark = "\x1b]0;title\x07\x1b[2J\x9b2J\x08\u202e"
    job = Job(work.folder / "root" / f"job{mark}").train().hang(culprit=2)
    job.group(f"group{mark.replace('[', '').replace(']', '')}", [2, 3])
    job[2].node = f"node{mark}"
    job[2].setting("HCCL_BUFFSIZE", f"[1{mark}]")
    job[3].setting("HCCL_BUFFSIZE", "[2]")
    job.write()
    path = job[2].path("debug")
    path.write_bytes(path.read_bytes().replace(b"taskID", mark.encode() + b"\xff\xed\xa0\x80, taskID"))
    write_lines(job.folder / "rank-2.txt", [f"loss{mark}"])
    write_lines(job.folder / f"broken{mark}.zip", ["no archive"])
    store = work.folder / "store"
    for arguments in (
        ("scan", job.folder, "-o", work.result),
        ("show", work.result, "--rank", 2),
        ("show", work.result, "--counts"),
        ("show", work.result, "--csv"),
        ("diff", job.folder, "--comm", "group_name_0"),
        ("diff", job.folder, "--comm", "unknown"),
        ("batch", job.folder.parent, "--store", store),
        ("history", store),
        ("scan", f"missing{mark}", "-o", work.result),
    ):
        done = run(*arguments, text=False)
        shown = (done.stdout + done.stderr).decode("utf-8")
        assert shown
        assert not CONTROLS.search(shown), arguments
    report = json.loads(run("show", work.result, "--json", text=False).stdout.decode("utf-8"))
    assert report["culprits"][0]["node"].startswith("node")
