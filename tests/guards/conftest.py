import subprocess
import sys

import pytest

from tests.check.conftest import check, failure, notes  # noqa: F401
from tests.support import ROOT, cli


@pytest.fixture
def script_output(tmp_path, monkeypatch):
    """Runs the repro script of a saved finding, which must fail, and gives what it printed."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(finding, kernel):
        script = cli("repro", finding.id, cwd=tmp_path).stdout
        assert "import tensorfuzz" not in script
        assert "from tensorfuzz" not in script
        # A script imports no function from outside its project by itself.
        named = f"from {kernel.__module__} import {kernel.__name__} as _under_test"
        (tmp_path / "repro.py").write_text(script.replace("_under_test = None", named))
        monkeypatch.delenv("TRITON_INTERPRET", raising=False)
        ran = subprocess.run([sys.executable, "repro.py"], capture_output=True, text=True)
        assert (ran.returncode, ran.stderr) == (1, ""), ran.stdout
        return ran.stdout

    return run
