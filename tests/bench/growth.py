#!/usr/bin/python3
"""Time and memory at ten times the size, in one process with one thread."""

import shutil

from timing import Bench, header, row, stats

CASES = [
    ("Ranks, all timing out", ["--workload", "timeouts"], (1, 10)),
    ("Operators, rotated", ["--workload", "rotated"], (0.2, 2)),
    ("Operators, rotated, lines lost", ["--workload", "rotated", "--drop", 0.002], (0.2, 2)),
]


def main() -> None:
    bench = Bench(__doc__)
    header("What grows", "Read", "Whole audit", "Aligning", "Peak while parsing", "Peak")
    for title, options, scales in CASES:
        for scale in scales:
            logs = bench.simulate("logs", *options, "--scale", scale * bench.options.scale)
            figures = stats(logs, "-j", 1, "-o", bench.result)
            whole = sum(value for name, value in figures.items() if name.endswith("_seconds"))
            sizes = ("bytes_read", "peak_memory_parsing", "peak_memory_rank_0")
            read, parsing, peak = (f"{figures[name] / 1e6:,.0f} MB" for name in sizes)
            row(title, read, f"{whole:.2f} s", f"{figures['align_seconds']:.3f} s", parsing, peak)
            shutil.rmtree(logs)


if __name__ == "__main__":
    main()
