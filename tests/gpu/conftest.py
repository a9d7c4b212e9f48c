"""The tests here need a CUDA device. TENSORFUZZ_TEST_DEVICE=cpu rehearses them without one.

Only child processes use the device, since one device-side assert would end every later test.
"""

import importlib.util
import json
import os
import subprocess
import sys
import time

import pytest

from tests.support import ROOT

_SECONDS_FOR_ALL = 450
_NO_DEVICE = 3
_HAS_CUDA = f"import sys, torch; sys.exit(0 if torch.cuda.is_available() else {_NO_DEVICE})"


@pytest.fixture(scope="session")
def device():
    if importlib.util.find_spec("torch") is None:
        pytest.skip("it needs PyTorch and a CUDA device, and PyTorch is not installed")
    name = os.environ.get("TENSORFUZZ_TEST_DEVICE", "cuda")
    if name != "cpu":
        status = subprocess.run([sys.executable, "-c", _HAS_CUDA]).returncode
        if status == _NO_DEVICE:
            pytest.skip("it needs a CUDA device, and PyTorch finds none")
        assert status == 0, "PyTorch does not start"
    return name


@pytest.fixture(scope="session")
def python(device):
    """Runs Python with some arguments. It is stopped when the time for all these tests is up."""
    end = time.monotonic() + _SECONDS_FOR_ALL
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "TRITON_INTERPRET": str(int(device == "cpu"))}

    def run(*arguments, cwd):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=environment,
            capture_output=True,
            text=True,
            timeout=max(end - time.monotonic(), 0),
        )

    return run


@pytest.fixture
def scenario(python, device, tmp_path):
    """Gives the result of a function of `scenarios.py`, from a process of its own."""

    def run(name, *arguments):
        ran = python("-m", "tests.gpu.scenarios", name, device, *arguments, cwd=tmp_path)
        results = [line for line in ran.stdout.splitlines() if line.startswith("RESULT ")]
        assert results, f"{name}{arguments}: {ran.stdout}{ran.stderr}"
        return json.loads(results[-1].removeprefix("RESULT "))

    return run
