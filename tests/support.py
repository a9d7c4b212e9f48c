"""What several test modules need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
_ONEFLOW = Path(os.environ.get("TENSORFUZZ_ONEFLOW_PYTHON", ROOT / ".tox/oneflow/bin/python"))
PYTHONS = {"oneflow": str(_ONEFLOW)} if _ONEFLOW.exists() else {}
COMPILER = shutil.which(os.environ.get("CXX", "c++"))
# Set by `tox -e all-tests`, which runs every night.
EVERYTHING = bool(os.environ.get("TENSORFUZZ_ALL_TESTS"))


def sample(items, step):
    """Every `step`th item, or all of them at night."""
    return list(items)[:: 1 if EVERYTHING else step]


def on(backend, *values):
    """A test parameter that needs a backend."""
    return pytest.param(backend, *values, marks=pytest.mark.needs(backend.partition(":")[0]))


def cli(*args, cwd, env=None):
    """Run the command line as a user does."""
    command = [sys.executable, "-m", "tensorfuzz", *map(str, args)]
    environment = os.environ | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def lacking(what):
    """Skip a test for what this machine lacks. CI must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)
