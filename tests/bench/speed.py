#!/usr/bin/python3
"""A whole audit against ripgrep counting the usual keywords, and against plain read."""

import shutil
import subprocess

from timing import BUILD, Bench, header, row

KEYWORDS = (
    "Entry-Hccl|HeartbeatAbnormal|run failed|report timeout|Alloc transports failed|"
    "wait socket establish timeout|CMD information .* check fail|connection fail"
)
WORKLOADS = [
    ("fixed", "Operator logs, fixed shapes", 2.5),
    ("dynamic", "Changing counts and AlltoAllV", 2),
    ("rotated", "The same, rotated", 1.5),
    ("chatter", "INFO-level logs", 1.5),
    ("timeouts", "16,384 ranks timing out", 1),
]


def main() -> None:
    bench = Bench(__doc__)
    ripgrep = bench.options.rg
    print(subprocess.run([ripgrep, "--version"], capture_output=True, text=True, check=True).stdout.splitlines()[0])
    header("Workload", "Threads", "read", "rg", "Audit", "rg / audit", "Target", "Unmapped", "rg / unmapped")
    for workload, title, target in WORKLOADS:
        logs = bench.simulate(workload, "--workload", workload, "--scale", bench.options.scale)
        for threads in (1, 2):
            read, search, audit, unmapped = bench.race(
                [BUILD / "read-all", logs, threads],
                [ripgrep, f"-j{threads}", "-c", KEYWORDS, logs],
                bench.scan(logs, "-j", threads),
                ["env", "HCCL_AUDIT_MAP=0", *bench.scan(logs, "-j", threads)],
            )
            seconds = (f"{value:.3f} s" for value in (read, search, audit))
            when_read = f"{unmapped:.3f} s", f"{search / unmapped:.2f}"
            row(title, threads, *seconds, f"**{search / audit:.2f}**", target, *when_read)
        shutil.rmtree(logs)


if __name__ == "__main__":
    main()
