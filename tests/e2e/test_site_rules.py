"""--rules: events to count, errors to ignore, and errors that are a local cause."""

import pytest
from plogs import STALL, Job, healthy, write_lines
from support import answer, ranks, refusal, run

RULES = """\
# Our data loader
count bad-sample discarding bad sample \\d+

ignore licence licen[cs]e server (unreachable|busy)
local disk-full No space left on device
"""


@pytest.fixture
def rules(work):
    return write_lines(work.folder / "site.rules", [RULES])


def with_bad_samples(work, message="discarding bad sample 7"):
    job = healthy(work.folder / "logs")
    for rank in job:
        for _ in range(9 if rank.number == 2 else 1):
            rank.info(message, at=50, module="APP")
    return job.write()


def test_counted_events_and_the_rank_that_stands_out(work, rules):
    report = work.scan(with_bad_samples(work), "--rules", rules)
    assert work.counts("site.bad-sample") == [1, 1, 9, 1]
    [note] = report["findings"]
    assert (report["verdict"], note["verdict"], ranks(note["candidates"])) == ("clean", "note", [2])
    assert "bad-sample" in run("show", work.result).stdout


@pytest.mark.parametrize("layout", ["per-rank", "per-host"])
def test_events_are_counted_in_console_logs(work, rules, layout):
    logs = healthy(work.folder / "logs").write()
    if layout == "per-rank":
        write_lines(logs / "worker-1" / "rank-3.txt", ["discarding bad sample 7"] * 5)
    else:
        write_lines(logs / "worker-1" / "worker-1.log", ["[rank3]: WARNING discarding bad sample 7"] * 5)
    work.scan(logs, "--rules", rules)
    assert work.counts("site.bad-sample") == [0, 0, 0, 5]


def test_a_rule_sees_operator_lines_and_leaves_them_to_be_compared(work):
    logs = Job(work.folder / "logs").train(steps=300).write()
    report = work.scan(logs, "--rules", write_lines(work.folder / "rules", [r"count round count\[1\d\d0]"]))
    assert (report["operators"], work.counts("site.round")) == (1200, [30] * 4)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(?i)BAD SAMPLE", "a bad sample"),
        ("corrupt|bad sample", "a bad sample"),
        ("colou?r #1", "color #1"),
        (r"\d{5}$", "sample 12345"),
        ("(very )*bad", "bad"),
        (r"\x41pple", "Apple"),
        (r"\Qa|b(c\E", "a|b(c"),
        ("丢弃.本", "丢弃样本"),
    ],
)
def test_patterns_are_pcre2(work, pattern, message):
    work.scan(with_bad_samples(work, message), "--rules", write_lines(work.folder / "rules", [f"count x {pattern}"]))
    assert work.counts("site.x") == [1, 1, 9, 1]


def test_an_ignored_error_no_longer_spoils_the_verdict(work, rules):
    job = Job(work.folder / "logs").train()
    job[1].error("licence server busy", at=50, module="APP")
    assert work.scan(job.write())["verdict"] == "undecided"
    assert work.scan(job.folder, "--rules", rules)["verdict"] == "clean"


@pytest.mark.parametrize("place", ["plog", "console"])
def test_a_local_error_becomes_the_cause(work, rules, place):
    job = Job(work.folder / "logs")
    for rank in job.but(2):
        rank.time_out()
    message = "OSError: [Errno 28] No space left on device"
    if place == "plog":
        job[2].info(message, at=STALL - 1, module="APP")
    else:
        write_lines(job.folder / "worker-1" / "rank-2.txt", [message])
    assert answer(work.scan(job.write())) == ("fault", "rank_silent", [2])
    report = work.scan(job.folder, "--rules", rules)
    assert answer(report) == ("fault", "local_error", [2])
    assert report["findings"][0]["error"] == "disk-full"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_saved_on_windows(work, rules, encoding):
    rules.write_bytes("count\tbad-sample  sample 7 \r\n".encode(encoding))
    work.scan(with_bad_samples(work), "--rules", rules)
    assert work.counts("site.bad-sample") == [1, 1, 9, 1]


@pytest.mark.parametrize("line", [b"count x (unclosed", b"count x", b"tally x y", b"count a/b y", b"count x \xb6\xaa"])
def test_a_bad_rule_is_reported_with_its_line(work, rules, line):
    rules.write_bytes(b"# comment\n\ncount fine y\n" + line)
    assert "site.rules:4: " in refusal(run("scan", with_bad_samples(work), "-o", work.result, "--rules", rules))


def test_a_pattern_that_backtracks_for_ever_is_given_up(work):
    logs = with_bad_samples(work, "a" * 200 + "!")
    report = work.scan(logs, "--rules", write_lines(work.folder / "rules", ["count slow (a|aa)+$"]), timeout=60)
    assert report["verdict"] == "undecided"
    assert "slow" in report["unread"][0]["reason"]
