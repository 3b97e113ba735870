#!/usr/bin/env python3
"""Audits one simulated job with more and more processes, and prints what the reduction costs as Markdown tables.

The same sources run under mpirun, and under SimGrid's SMPI on the cluster of platform.xml.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
NATIVE = Path(os.environ.get("HCCL_AUDIT_BUILD", SOURCE / "build")).resolve()
SIMULATED = NATIVE.with_name(NATIVE.name + "-smpi")


def build(folder, *options):
    # smpicc makes shared objects, which CMake's checks cannot run unless it is told to pretend.
    environment = os.environ | {"SMPI_PRETEND_CC": "1"}
    subprocess.run(["cmake", "-S", SOURCE, "-B", folder, *options], env=environment, stdout=sys.stderr, check=True)
    subprocess.run(["cmake", "--build", folder, "-j", str(os.cpu_count())], stdout=sys.stderr, check=True)


def under_mpirun(processes):
    options = "--oversubscribe --allow-run-as-root --mca pml ob1 --mca btl self,vader"
    return ["mpirun", *options.split(), "-n", str(processes), NATIVE / "hccl-audit"]


def under_smpi(processes):
    # Computation takes the time that it takes on this machine: the speed equals that of the platform's hosts.
    settings = "--cfg=smpi/host-speed:1Gf", "--log=root.thres:critical"
    return ["smpirun", "-np", str(processes), "-platform", HERE / "platform.xml", *settings, SIMULATED / "hccl-audit"]


def measure(launch, folder, truth):
    """Returns the figures of --stats, if the answer is right."""
    command = [*launch, "scan", "logs", "-j", "1", "--json", "--stats"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    figures = {name: float(value) for name, value in re.findall(r"^(\w+) ([\d.]+)$", done.stderr, re.MULTILINE)}
    if not figures:
        sys.exit(done.stdout + done.stderr)
    # smpirun adds a line of its own when the status is not 0.
    report, _ = json.JSONDecoder().raw_decode(done.stdout)
    found, injected = ({rank["rank"] for rank in ranks} for ranks in (report["culprits"], truth["must"]))
    if report["cause"] not in truth["cause"] or found != injected:
        sys.exit(f"wrong answer: {report['cause']} at {found}, not {truth['cause']} at {injected}")
    return figures


def print_table(title, launcher, sizes, repeats, folder, truth):
    print(f"\n{title}\n")
    print("| Processes | Tree depth | Summaries at rank 0, MB | All bytes at rank 0, MB ", end="")
    print("| List, s | Parse, s | Reduce, s | After, s |\n" + "|--:" * 8 + "|")
    for size in sizes:
        runs = [measure(launcher(size), folder, truth) for _ in range(repeats)]
        assert runs[0]["processes"] == size
        best = {name: min(run[name] for run in runs) for name in runs[0]}
        seconds = [best.pop(f"{phase}_seconds") for phase in ("list", "parse", "reduce")]
        seconds.append(sum(value for name, value in best.items() if name.endswith("_seconds")))
        cells = [f"{size:,}", f"{best['tree_depth']:.0f}"]
        cells += [f"{best[f'{kind}_bytes_at_rank_0'] / 1e6:.2f}" for kind in ("summary", "all")]
        print("|", " | ".join(cells + [f"{value:.3f}" for value in seconds]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1024, help="hosts of the audited job, with 8 ranks each")
    parser.add_argument("--smpi", type=int, nargs="*", default=[1, 4, 16, 64, 256, 1024], metavar="PROCESSES")
    parser.add_argument("--mpirun", type=int, nargs="*", default=[1, 2, 4, 16, 64], metavar="PROCESSES")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the least of this many runs")
    options = parser.parse_args()

    subprocess.run([SOURCE / "packaging/apt-install.sh", "build", *["smpi"] * bool(options.smpi)], check=True)
    build(NATIVE)
    if options.smpi:
        build(SIMULATED, "-DCMAKE_C_COMPILER=smpicc", "-DCMAKE_C_FLAGS=-DHA_SIMULATED_MPI", "-DHA_TESTS=OFF")
    with tempfile.TemporaryDirectory() as folder:
        job = f"--tp 8 --pp 1 --dp {options.nodes} --steps 4 --layers 1 --trace --fault count"
        truth = json.loads(subprocess.check_output([NATIVE / "hccl-sim", "logs", *job.split()], cwd=folder))
        sizes = [path.stat().st_size for path in Path(folder).rglob("*.log")]
        print(f"hccl-sim {job}: {truth['ranks']:,} ranks, {len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB")
        print_table("SMPI, in simulated time", under_smpi, options.smpi, options.repeats, folder, truth)
        title = f"mpirun, on {os.cpu_count()} cores"
        print_table(title, under_mpirun, options.mpirun, options.repeats, folder, truth)


if __name__ == "__main__":
    main()
