"""Broken candidates, bad problems, and what the command prints."""

import importlib.util
import json
import re

import pytest

from tests.support import ROOT, cli, lacking
from tests.verify.sources import model, problem

SMALL = problem("return x.relu()", "", "torch.rand(3)")
RIGHT = model("return x.relu()")
NOISY = "print('noise' * 10**5)\nos.write(1, b'noise')\nos.write(2, b'noise')\nreturn x.relu()"
BROKEN = {
    "syntax": ("def (", "import", "SyntaxError"),
    "missing": ("import no_such_module", "import", "(line 5: import no_such_module)"),
    "no_model": ("x = 1", "import", "does not define ModelNew"),
    "exits": ("sys.exit(0)", "import", "SystemExit"),
    "constructor": (model("return x", arguments="n"), "error", "Its constructor raised TypeError"),
    "raises": (model("raise ValueError('no')"), "error", "ValueError: no (line"),
    "leaves": (model("os._exit(0)"), "crash", "exited with status 0"),
    "aborts": (model("os.abort()"), "crash", "SIGABRT"),
    "no_tensor": (model("return 1.5"), "error", "Python float"),
    "half": (model("return x.relu().half()"), "dtype", "float16"),
}


@pytest.fixture(scope="module")
def run(verify):
    return verify(SMALL, {name: row[0] for name, row in BROKEN.items()} | {"noisy": model(NOISY)})


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_candidate_fails_with_its_cause(run, name):
    verdict, (_, kind, words) = run.of[name], BROKEN[name]
    assert (verdict.verdict, verdict.kind) == ("fail", kind)
    assert words in verdict.line


def test_the_rest_go_on_and_each_has_one_line(run):
    lines = [line for line in run.out.splitlines() if not line.startswith(" ")]
    assert lines[:-1] == [verdict.line for verdict in run.of.values()]
    assert re.fullmatch(r"PASS  noisy.py  \d+ cases at 1 size; gradients not checked", lines[-2])
    assert "noise" not in run.out + run.err
    assert run.status == run.json["exit_status"] == 1


def test_a_hang_is_that_candidates_failure(verify):
    run = verify(SMALL, {"spins": model("while True: pass"), "right": RIGHT}, "--time=1s")
    assert [(v.verdict, v.kind) for v in run.of.values()] == [("fail", "hang"), ("pass", None)]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def (", "is not valid Python"),
        (model("return x", name="Model"), "does not define get_inputs or get_init_inputs"),
        (problem("return x @ x", "", "torch.rand(2, 3)"), "(line 11: return x @ x)"),
        (problem("return x", "import no_such_module", "torch.rand(3)"), "ModuleNotFoundError"),
        (problem("return x", "", "1.5"), "gives no tensor"),
        (problem("return None", "", "torch.rand(3)"), "returned None"),
    ],
)
def test_a_bad_problem_is_a_usage_error(verify, source, words):
    run = verify(source, {"right": RIGHT})
    assert (run.status, run.out) == (2, "")
    assert words in run.err


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("absent.py", "no file absent.py"),
        ("--target=torch:compile", "eagerly"),
        ("--time=x", "time"),
    ],
)
def test_bad_flags(verify, flag, words):
    run = verify(SMALL, {"right": RIGHT}, flag)
    assert (run.status, run.out) == (2, "")
    assert words in run.err


@pytest.mark.parametrize("forward", ["return x * torch.nan", "return x + torch.rand_like(x)"])
def test_a_pass_that_checked_nothing_is_no_pass(verify, forward):
    run = verify(problem(forward, "", "torch.rand(3)"), {"same": model(forward)})
    assert (run.status, run.of["same"].verdict) == (2, "inconclusive")


def test_code_for_cuda_runs_on_the_cpu_or_says_why_not(verify):
    wrapper = "assert x.is_cuda\ntorch.cuda.synchronize()\nreturn x.cuda().relu().to('cuda:0')"
    native = "raise OSError('CUDA_HOME environment variable is not set.')"
    fallback = model("return x.relu()", before="SOURCE = '__global__ void relu() {}'")
    run = verify(SMALL, {"wrapper": model(wrapper), "native": native, "fallback": fallback})
    assert run.of["wrapper"].verdict == "pass"
    assert "ran on the CPU in its place" in run.of["wrapper"].notes[0]
    for name in ("native", "fallback"):
        assert run.of[name].line.startswith(f"INCONCLUSIVE  {name}.py  It needs a GPU")
    assert run.status == 2


@pytest.mark.needs("torch")
def test_the_manuals_triton_example(tmp_path, monkeypatch):
    if importlib.util.find_spec("triton") is None:
        lacking("it needs Triton")
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    page = (ROOT / "docs/verify.md").read_text()
    given, candidate = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    mended = candidate.replace("other=0.0", "other=-float('inf')")
    files = {"problem.py": given, "candidate.py": candidate, "mended.py": mended}
    files["unmasked.py"] = mended.replace("columns < width", "columns <= width")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    run = cli("verify", *files, "--target=torch", "--seed=0", "--json=result.json", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (1, "")
    verdicts = json.loads((tmp_path / "result.json").read_text())["candidates"]
    assert [verdict["kind"] for verdict in verdicts] == ["value", None, "memory"]
    shown, printed = (
        re.sub(r"-?\d[\d.e+-]*", "", text).splitlines()
        for text in (re.search(r"```text\n(.*?)```", page, re.DOTALL)[1], run.stdout)
    )
    assert set(shown) <= set(printed)
