"""Starts the private cluster of slurm_cluster.sh, and runs commands in it."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from support import MPI_ENVIRONMENT

PATIENCE = 180  # seconds; only a hang takes this long
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
TOOLS = ("slurmctld", "slurmd", "sbatch", "munged", "mungekey", "ip", "unshare", "nsenter")


class CannotStart(Exception):
    pass


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "Slurm never got there"
        time.sleep(0.2)


class Cluster:
    def __init__(self, holder, environment):
        namespaces = f"/proc/{holder}/ns"
        self._enter = ["nsenter", f"--net={namespaces}/net", f"--mount={namespaces}/mnt"]
        self._enter.append(f"--pid={namespaces}/pid_for_children")
        self._environment = environment
        self.folder = Path.cwd()
        self.settings = {}

    def run(self, *command, **settings):
        """Runs a command in `self.folder`, with `self.settings` and `settings` as variables."""
        environment = self._environment | {name: str(value) for name, value in (self.settings | settings).items()}
        return subprocess.run(
            [*self._enter, "env", f"--chdir={self.folder}", *map(str, command)],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def output_of(self, *command, **settings):
        done = self.run(*command, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def submit(self, *arguments, **settings):
        return self.output_of("sbatch", "--parsable", *arguments, **settings)

    def submit_and_wait(self, *arguments, **settings):
        """Returns the job's id, exit status and output."""
        done = self.run("sbatch", "--parsable", "--wait", *arguments, **settings)
        job = done.stdout.strip()
        assert job, done.stderr
        return job, done.returncode, self.output_file(job).read_text()

    def describe(self, job):
        words = self.output_of("scontrol", "show", "job", job).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def output_file(self, job):
        (path,) = self.folder.glob(f"*-{job}.out")
        return path

    def jobs(self, *options):
        return self.output_of("squeue", "-h", "-o", "%i", *options).split()

    def wait_for(self, job):
        wait_until(lambda: job not in self.jobs())
        return self.describe(job)

    def drain(self):
        """A running job may submit another, so cancelling goes on until none is left."""
        wait_until(lambda: self.run("scancel", "--me") and not self.jobs())


@contextlib.contextmanager
def started():
    if missing := [tool for tool in TOOLS if not shutil.which(tool, path=PATH)]:
        raise CannotStart(f"{', '.join(missing)} not found; packaging/apt-install.sh slurm installs them")
    if os.geteuid() != 0:
        raise CannotStart("its daemons and namespaces need root")
    # Not pytest's folder, whose path is too long for sockets.
    with tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp") as home, tempfile.TemporaryFile("w+") as errors:
        # Nothing is inherited, so that no setting of a real cluster applies.
        environment = {"PATH": PATH, "HOME": home, "SLURM_CONF": f"{home}/slurm.conf", **MPI_ENVIRONMENT}
        environment |= {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
        isolate = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
        command = [*isolate, Path(__file__).with_suffix(".sh"), home]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, env=environment, text=True, **pipes) as holder:
            if holder.stdout.readline() != "ready\n":
                errors.seek(0)
                raise CannotStart(errors.read().strip())
            yield Cluster(holder.pid, environment)
