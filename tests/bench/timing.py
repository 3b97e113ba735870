"""Times whole commands side by side, on simulated logs."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support import BUILD, MPI_ENVIRONMENT, PROGRAM, SIMULATOR, run  # noqa: E402

__all__ = ["BUILD", "MPI_ENVIRONMENT", "PROGRAM", "Bench", "header", "row", "stats"]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def stats(*arguments: object, processes: int | None = None) -> dict[str, float]:
    """What `scan --stats` prints."""
    done = run("scan", *arguments, "--stats", processes=processes, timeout=1200)
    return {name: float(value) for name, value in map(str.split, done.stderr.splitlines())}


class Bench:
    """Owns the command line and a scratch folder."""

    def __init__(self, description: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--scale", type=float, default=1, help="size of the large inputs (default: 1)")
        parser.add_argument("--runs", type=int, default=7, help="runs of each command (default: 7)")
        parser.add_argument("--seed", type=int, default=1, help="seed of the simulated logs")
        parser.add_argument("--rg", default="rg", help="the ripgrep to compare with")
        self.options = parser.parse_args()
        self._scratch = tempfile.TemporaryDirectory(prefix="hccl-bench-")
        self.folder = Path(self._scratch.name)
        self.result = self.folder / "result.h5"

    def simulate(self, name: str, *options: object) -> Path:
        """Writes logs, and checks that their audit is right."""
        logs = self.folder / name
        truth = json.loads(run(logs, "--seed", self.options.seed, *options, program=SIMULATOR, timeout=1200).stdout)
        report = json.loads(run("scan", logs, "-o", self.result, "--json", timeout=1200).stdout)
        named, guilty = ([rank["pid"] for rank in ranks] for ranks in (report["culprits"], truth["must"]))
        if report["verdict"] not in truth["verdict"] or named != guilty:
            sys.exit(f"wrong answer on {name}: {report['summary']}")
        self.status = {"clean": 0, "fault": 1}[report["verdict"]]
        os.sync()
        return logs

    def scan(self, *arguments: object) -> list[object]:
        return [PROGRAM, "scan", *arguments, "-o", self.result]

    def race(self, *commands: list[object], before=None, runs: int | None = None) -> list[float]:
        """The median seconds of each command. They take turns, so that a busy spell slows all alike."""
        times: list[list[float]] = [[] for _ in commands]
        for _ in range(runs or self.options.runs):
            for command, seconds in zip(commands, times, strict=True):
                if before:
                    before()
                start = time.perf_counter()
                done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=False)
                seconds.append(time.perf_counter() - start)
                if "scan" in command and done.returncode != self.status or done.returncode > 1:
                    sys.exit(f"status {done.returncode} from {command}")
        return [statistics.median(seconds) for seconds in times]
