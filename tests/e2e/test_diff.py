"""diff: members' operators side by side."""

import os
import re
from datetime import timedelta

import pytest
from plogs import START, WORLD, Job, hung
from support import BUILD, refusal, run


def mismatched(folder, comm=WORLD, **shape):
    """Operator N has count 1000 + N, but for the 12th of rank 2."""
    job = Job(folder, **shape)
    if comm != WORLD:
        job.group(comm, range(4))
    for rank in job:
        for position in range(1, 31):
            rank.all_reduce(77 if (rank.number, position) == (2, 12) else 1000 + position, comm, at=20 + position)
    return job.finish().write()


@pytest.fixture
def logs(work):
    return mismatched(work.folder / "logs")


def positions(text):
    return [int(number) for number in re.findall(r"^[> ] +(\d+) ", text, re.MULTILINE)]


def test_the_differing_field_is_marked_with_its_file_and_line(work, logs):
    done = run("diff", logs, "--comm", WORLD, cwd=work.folder)
    assert (done.returncode, done.stderr, os.listdir(work.folder)) == (1, "", ["logs"])
    assert re.search(r"A: ranks 0-1,3 +B: rank +2\n", done.stdout)
    [marked] = (line for line in done.stdout.splitlines() if "[" in line)
    assert re.fullmatch(r"> +12 +AllReduce count=1012 float32 sum +AllReduce \[count=77] float32 sum *", marked)
    places = re.findall(r"^[AB]: (\S+):(\d+)", done.stdout, re.MULTILINE)
    lines = [(logs / file).read_text().splitlines()[int(line) - 1] for file, line in places]
    assert [re.search(r"count\[(\d+)", line)[1] for line in lines] == ["1012", "77"]


@pytest.mark.parametrize(
    ("options", "first", "last"),
    [
        ("", 9, 15),
        ("--context 0", 12, 12),
        ("-C5", 7, 17),
        ("-C 1000", 1, 30),
        ("--position 25", 22, 28),
        ("--position 1 -C 1", 1, 2),
    ],
)
def test_position_and_context(logs, options, first, last):
    assert positions(run("diff", logs, "--comm", WORLD, *options.split()).stdout) == list(range(first, last + 1))


def test_a_position_past_the_end_shows_the_end_or_is_refused(logs):
    done = run("diff", logs, "--comm", WORLD, "--position", 500)
    assert 30 in positions(done.stdout) or "500" in refusal(done)


@pytest.mark.parametrize(("chosen", "columns"), [("1-2", ["1", "2"]), ("0,3", ["0,3"]), ("2", ["2"])])
def test_ranks_choose_the_columns(logs, chosen, columns):
    text = run("diff", logs, "--comm", WORLD, "--ranks", chosen).stdout
    assert sorted(re.findall(r"[AB]: ranks? +(\S+)", text)) == columns
    assert 12 in positions(text) or "no difference" in text


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("--comm other", WORLD),
        (f"--comm {WORLD} --ranks 9", "ranks"),
        (f"--comm {WORLD} --ranks x", "--ranks"),
        (f"--comm {WORLD} --position 0", "from 1"),
    ],
)
def test_mistakes(logs, options, hint):
    assert hint in refusal(run("diff", logs, *options.split()))


def test_without_operator_lines_the_failing_operators_are_shown(work):
    assert "[count=1]" in run("diff", hung(work.folder / "logs").write(), "--comm", WORLD).stdout


def test_the_same_view_under_mpirun(logs):
    arguments = ("diff", logs, "--comm", WORLD, "-C", 6)
    assert run(*arguments, processes=3, env={"NO_COLOR": "1"}).stdout == run(*arguments).stdout


def paste_printed_command(work, *arguments):
    report = run("scan", *arguments, cwd=work.folder, errors="surrogateescape").stdout
    [command] = re.findall(r"^ +(hccl-audit diff .*)", report, re.MULTILINE)
    return run("-c", command, program="bash", cwd=work.folder, env={"PATH": f"{BUILD}:{os.environ['PATH']}"}).stdout


@pytest.mark.parametrize(
    "name",
    ["job 1 (copy)", "训练日志", 'it\'s "$HOME" `id`;*\\', "-logs", "~", "a\nb", "x" * 200, os.fsdecode(b"\xbd\xda")],
    ids=lambda name: ascii(name[:12]),
)
def test_the_printed_command_can_be_pasted(work, name):
    mismatched(work.folder / name, comm="10.0.0.1%eth0_60000_0_17 'tp'")
    assert "[count=77]" in paste_printed_command(work, "--", name)


def test_the_printed_command_keeps_the_choice_of_attempt(work, logs):
    Job(logs, start=START + timedelta(days=1)).train().write()
    assert "[count=77]" in paste_printed_command(work, "logs/worker-0", "logs/worker-1", "--until", "2025-03-10 12:00")
