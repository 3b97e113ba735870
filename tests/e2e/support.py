"""Runs the simulator and the program as a user would."""

import itertools
import json
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HCCL_AUDIT_BUILD", SOURCE / "build")).resolve()
PROGRAM = BUILD / "hccl-audit"
SIMULATOR = BUILD / "hccl-sim"
SANITIZED = "HA_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
EXIT_STATUS = {"clean": 0, "fault": 1, "undecided": 3}

# Keeps Open MPI on this machine, and quick to start and stop.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # Open MPI leaks
}


def run(*arguments, processes=None, program=PROGRAM, env=None, timeout=120, **options):
    """Runs the program alone, or under mpirun. Output is text unless `text=False` is given."""
    launcher = ["mpirun", "-q", "--oversubscribe", "-n", str(processes)] if processes else []
    # A sanitizer's default status, 1, would pass for a fault.
    environment = {**os.environ, "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
    environment |= (MPI_ENVIRONMENT if processes else {}) | (env or {})
    options.setdefault("text", True)
    command = [*launcher, program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=environment, timeout=timeout, check=False, **options)


def pids(ranks):
    return sorted(rank["pid"] for rank in ranks)


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.result = folder / "result.h5"
        self._numbers = itertools.count()

    def simulate(self, *options, name=None):
        """Returns the folder of simulated logs and the true answer."""
        logs = self.folder / (name or f"logs-{next(self._numbers)}")
        logs.parent.mkdir(parents=True, exist_ok=True)
        done = run(logs, *options, program=SIMULATOR)
        assert done.returncode == 0, done.stderr
        return logs, json.loads(done.stdout)

    def scan(self, *arguments, **options):
        """Returns the JSON report, and leaves the result file in `self.result`."""
        done = run("scan", *arguments, "-o", self.result, "--json", **options)
        assert done.returncode in EXIT_STATUS.values(), done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == EXIT_STATUS[report["verdict"]]
        return report
