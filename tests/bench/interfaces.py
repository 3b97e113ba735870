#!/usr/bin/python3
"""Times all else that users call: parallel runs, saved forms, a cold cache, site rules and the other commands."""

import os
import random
import shutil
import statistics
import string
from pathlib import Path

from timing import PROGRAM, Bench, header, row, stats


def compare(title: str, seconds: float, against: str, other: float) -> None:
    row(title, f"{seconds:.3f} s", against, f"{other:.3f} s", f"{seconds / other:.2f}")


def alone(title: str, seconds: float) -> None:
    row(title, f"{seconds:.3f} s", "", "", "")


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def to_nowhere(*command: object) -> list[object]:
    return ["sh", "-c", '"$@" >/dev/null', "sh", *command]


def evict(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds_at_work(bench: Bench, logs: Path, processes: int) -> float:
    runs = (stats(logs, "-j", 1, "-o", bench.result, processes=processes) for _ in range(bench.options.runs))
    return statistics.median(sum(v for name, v in run.items() if name.endswith("_seconds")) for run in runs)


def write_rules(path: Path, count: int) -> None:
    letters = random.Random(1)

    def word() -> str:
        return "".join(letters.choices(string.ascii_lowercase, k=letters.randint(4, 9)))

    path.write_text("".join(f"count rule{i} {word()} {word()} \\d+ {word()}\n" for i in range(count)))


def time_operator_logs(bench: Bench) -> None:
    logs = bench.simulate("large", "--workload", "dynamic", "--scale", bench.options.scale)
    rules = bench.folder / "site.rules"
    write_rules(rules, 100)
    one, two, ruled, diff = bench.race(
        bench.scan(logs, "-j", 1),
        bench.scan(logs, "-j", 2),
        bench.scan(logs, "-j", 1, "--rules", rules),
        [PROGRAM, "diff", logs, "-j", 1, "--comm", "group_name_1"],
    )
    compare("2 GB, one thread", one, "two threads", two)
    by_processes = [seconds_at_work(bench, logs, processes) for processes in (1, 2)]
    compare("2 GB, one MPI process, start-up apart", by_processes[0], "two processes", by_processes[1])
    compare("2 GB with 100 site rules", ruled, "none", one)
    compare("`diff` on 2 GB", diff, "`scan`", one)
    files = files_in(logs)
    cold, cat = bench.race(bench.scan(logs, "-j", 1), to_nowhere("cat", *files), before=lambda: evict(files))
    compare("2 GB, cold cache", cold, "`cat`", cat)
    shutil.rmtree(logs)


def time_saved_forms(bench: Bench) -> None:
    size = ["--workload", "dynamic", "--scale", bench.options.scale / 4]
    (plain,) = bench.race(bench.scan(bench.simulate("plain", *size), "-j", 1))
    (console,) = bench.race(bench.scan(bench.simulate("console", *size, "--form", "console"), "-j", 1))
    compare("500 MB as console logs", console, "as plogs", plain)
    for form, tool in (("gz", "gzip"), ("zst", "zstd")):
        logs = bench.simulate(form, *size, "--form", form)
        audit, unpack = bench.race(bench.scan(logs, "-j", 1), to_nowhere(tool, "-dc", *files_in(logs)), runs=3)
        compare(f"500 MB as .{form}", audit, f"`{tool} -dc`", unpack)
    logs = bench.simulate("archives", *size, "--form", "tar-per-node")
    one, two = bench.race(bench.scan(logs, "-j", 1), bench.scan(logs, "-j", 2), runs=3)
    compare("500 MB in an archive per node, one thread", one, "two threads", two)


def time_reports(bench: Bench) -> None:
    jobs = {
        "64 ranks": ["--tp", 8, "--pp", 1, "--dp", 8, "--fault", "dropped-batch"],
        "16,384 ranks": ["--workload", "timeouts", "--scale", bench.options.scale],
    }
    for title, options in jobs.items():
        logs = bench.simulate(title, *options)
        show = [PROGRAM, "show", bench.result]
        commands = {
            "`scan`": bench.scan(logs),
            "`show`": show,
            "`show --html`": [*show, "--html", bench.folder / "page.html"],
            "`show --csv`": [*show, "--csv"],
        }
        for name, seconds in zip(commands, bench.race(*commands.values()), strict=True):
            alone(f"{name}, {title}", seconds)


def time_batch(bench: Bench) -> None:
    root, store = bench.folder / "jobs", bench.folder / "store"
    kinds = [bench.simulate(fault, "--fault", fault, "--dp", 4) for fault in ("none", "count", "ecc", "exit")]
    for job in range(int(1000 * bench.options.scale)):
        shutil.copytree(kinds[job % len(kinds)], root / str(job))
    os.sync()
    batch = [PROGRAM, "batch", root, "--store", store]
    alone("`batch`, 1,000 jobs of 32 ranks", *bench.race(batch, runs=1))
    alone("`batch` again, all unchanged", *bench.race(batch, runs=3))
    alone("`history` of them", *bench.race([PROGRAM, "history", store], runs=3))


def main() -> None:
    bench = Bench(__doc__)
    header("Case", "Time", "Against", "Its time", "Ratio")
    for section in (time_operator_logs, time_saved_forms, time_reports, time_batch):
        section(bench)


if __name__ == "__main__":
    main()
