"""The custom C++ ops of docs/examples, really compiled."""

import subprocess
import sys

import pytest

from tests.support import ROOT, on


@pytest.mark.needs_compiler
@pytest.mark.parametrize("backend", [on("torch"), on("paddle")])
@pytest.mark.sampled(2)
def test_custom_ops(backend, tmp_path):
    example = ROOT / "docs/examples/custom_ops" / f"test_{backend}_op.py"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", example]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 passed" in done.stdout
