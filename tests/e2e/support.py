"""Runs the simulator and the program as a user would."""

import itertools
import json
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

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
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # Open MPI leaks
}
# A sanitizer's default status, 1, would pass for a fault.
SANITIZER_ENVIRONMENT = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def run(*arguments, processes=None, program=PROGRAM, env=None, timeout=120, **options):
    """Runs the program alone, or under mpirun. Output is text unless `text=False` is given."""
    launcher = ["mpirun", "--oversubscribe", "-n", str(processes)] if processes else []
    environment = {**os.environ, **SANITIZER_ENVIRONMENT}
    environment |= (MPI_ENVIRONMENT if processes else {}) | (env or {})
    options.setdefault("text", True)
    command = [*launcher, program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=environment, timeout=timeout, check=False, **options)


def pids(ranks):
    return sorted(rank["pid"] for rank in ranks)


def ranks(processes):
    return sorted(process["rank"] for process in processes)


def answer(report):
    return report["verdict"], report["cause"], ranks(report["culprits"])


def refusal(done):
    """The message of a run that could not go ahead, which must be a single line."""
    assert done.returncode == 2, (done.stdout, done.stderr)
    assert re.fullmatch(r"hccl-audit: .+\n", done.stderr), done.stderr
    return done.stderr


def start(*arguments, env=None, **options):
    """Starts the program without waiting for it."""
    environment = {**os.environ, **SANITIZER_ENVIRONMENT, **(env or {})}
    return subprocess.Popen([PROGRAM, *map(str, arguments)], env=environment, **options)


def run_unprivileged(*arguments, **options):
    """Runs the program so that file permissions bind it, even as root."""
    if os.geteuid() != 0:
        return run(*arguments, **options)
    return run("--bounding-set=-dac_override,-dac_read_search", PROGRAM, *arguments, program="setpriv", **options)


def run_with_injection(work, injection, *arguments):
    """Runs the program with a fault injected into some of its system calls."""
    if run("-o", os.devnull, "true", program="strace").returncode != 0:
        pytest.skip("strace may not trace here")
    options = ("-f", "-o", work.folder / "trace", "-e", f"inject={injection}")
    return run(*options, PROGRAM, *arguments, program="strace", env={"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"})


def limited(kind, amount):
    """A `preexec_fn` that does what ulimit does."""
    return lambda: resource.setrlimit(kind, (amount, amount))


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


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

    def stats(self, *arguments, **options):
        """Returns the JSON report and the figures of --stats."""
        done = run("scan", *arguments, "-o", self.result, "--json", "--stats", **options)
        assert done.returncode in EXIT_STATUS.values(), done.stderr
        figures = re.findall(r"^(\w+) ([\d.]+)$", done.stderr, re.MULTILINE)
        return json.loads(done.stdout), {name: float(value) for name, value in figures}

    def counts(self, event):
        """Each rank's count of an event in the last result."""
        rows = json.loads(run("show", self.result, "--counts", "--json").stdout)["counts"]
        return [row.get(event, 0) for row in rows]
