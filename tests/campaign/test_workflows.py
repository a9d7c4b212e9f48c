import os
import shutil
import subprocess

import pytest

from tests.support import ROOT


def test_the_workflows_pass_actionlint():
    if (actionlint := shutil.which("actionlint")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("actionlint is not on PATH")
    workflows = sorted(ROOT.glob(".github/workflows/*.yml"))
    assert workflows
    result = subprocess.run([actionlint, *workflows], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
