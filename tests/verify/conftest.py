import json
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest

from tensorfuzz.backends.registry import get_backend, is_available
from tests.support import ROOT, lacking

HEAD = "import os, sys\nimport torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"


@pytest.fixture(scope="session")
def verify(tmp_path_factory):
    """Runs the command on the source of a problem, and on that of each candidate by its name."""
    if not is_available(get_backend("torch"), {}):
        lacking("it needs PyTorch")
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    command, pipe = [sys.executable, "-m", "tests.verify.server"], subprocess.PIPE
    server = subprocess.Popen(
        command, cwd=ROOT, env=os.environ | threads, stdin=pipe, stdout=pipe, text=True
    )

    def run(problem, candidates, *flags):
        folder = tmp_path_factory.mktemp("verify")
        files = {f"{name}.py": text for name, text in {"problem": problem, **candidates}.items()}
        for name, text in files.items():
            (folder / name).write_text(HEAD + textwrap.dedent(text))
        words = ["verify", *files, "--target=torch", "--seed=0", "--json=result.json", *flags]
        (folder / "words").write_text("\n".join(words))
        print(folder, file=server.stdin, flush=True)
        status, result = int(server.stdout.readline()), folder / "result.json"
        out, err = ((folder / name).read_text() for name in ("out", "err"))
        assert "Traceback" not in err, err
        whole = json.loads(result.read_text()) if result.exists() else {"candidates": []}
        verdicts = {v["candidate"][:-3]: SimpleNamespace(**v) for v in whole["candidates"]}
        return SimpleNamespace(status=status, out=out, err=err, json=whole, of=verdicts, cwd=folder)

    with server:
        yield run
