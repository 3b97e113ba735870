import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import Workspace

MEMORY = "/dev/shm"


@contextlib.contextmanager
def large_workspace():
    """Deleted afterwards, and in memory if there is room: some disks take a minute to delete 30,000 files."""
    in_memory = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 4 << 30
    with tempfile.TemporaryDirectory(prefix="hccl-audit-test-", dir=MEMORY if in_memory else None) as folder:
        yield Workspace(Path(folder))


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def large_work():
    with large_workspace() as workspace:
        yield workspace


@pytest.fixture(scope="module")
def module_work():
    with large_workspace() as workspace:
        yield workspace
