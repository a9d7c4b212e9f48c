"""Repro scripts are short, say where their expected value comes from, and come in three formats."""

import ast
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from benchmarks.scripts import lines_of_code
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import STRAY_WRITE, Evidence, Finding, Mismatch
from tensorfuzz.model.target import Target
from tensorfuzz.report.quoting import names_used
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.literals import tensor_source
from tensorfuzz.report.scripts.plain import plain_script
from tests.cli.harness import command, corpus_in
from tests.support import cli

NUMPY = Target("numpy")
X = Tensor(np.float32([4, 9]))


def finding(op="sqrt", expected=3.0, kind="value", target=NUMPY, case=None, **changes):
    evidence = Evidence("output", 0, (1,), 7.0, expected, 1e-6) if kind == "value" else None
    mismatch = Mismatch(kind, "wrong", "It is wrong.", evidence)
    made = Finding(op, target, mismatch, (case or Case.of(op, {"x": X}),), (), {"numpy": "2.4.6"})
    return replace(made, **changes)


def run(script):
    return subprocess.run([sys.executable, "-c", str(script)], capture_output=True, text=True)


def calling(source, found):
    """The script for a finding, with other code in the place of its op."""
    facts = Facts(source=f"def op(x):\n    return ({source},)\n")
    return plain_script(found, get_backend("numpy"), facts)


def test_a_script_is_the_call_and_one_comparison():
    code = [line for line in script_for(finding()).splitlines() if line[:1] not in ("", "#")]
    assert code == [
        "import numpy as np",
        "x = np.array([4.0, 9.0], dtype=np.float32)",
        "result = np.sqrt(x)",
        "got = result[1].item()",
        "expected = np.sqrt(9.0)  # 3.0",
        "print('got', got, 'expected', expected)",
        "assert abs(got - expected) <= 1e-06",
    ]


def test_numpy_is_only_named_as_the_source_of_a_value_that_it_gives():
    script = script_for(finding(expected=3.5))
    assert "expected = 3.5  # by the op's definition, in float64" in script
    ran = run(script)
    assert (ran.returncode, ran.stdout) == (1, "got 3.0 expected 3.5\n")


@pytest.mark.parametrize(("got", "source"), [(7.0, "f(x)[1].item()"), (3.0000015, "np.sqrt(9.0)")])
def test_eager_is_the_source_unless_its_own_rounding_could_hide_the_failure(got, source):
    found = finding(target=Target("torch", "compile"), notes=("Eager is right on this input.",))
    mismatch = replace(found.mismatch, evidence=replace(found.mismatch.evidence, got=got))
    assert f"expected = {source}  #" in script_for(replace(found, mismatch=mismatch))


@pytest.mark.parametrize(
    "wrong", ["np.arange(len(x)) < len(x) // 64 * 64", "np.arange(len(x)) >= len(x) // 64 * 64"]
)
def test_an_input_that_needs_a_size_reaches_the_body_and_the_tail_of_a_wide_loop(wrong):
    script = script_for(finding(trigger=("size >= 2",)))
    assert run(script).returncode == 0
    assert run(script.replace("np.sqrt(x)", f"np.sqrt(x) + ({wrong})")).returncode == 1


@pytest.mark.parametrize(
    "values",
    [
        np.float32([0.1, -0.0, np.nan, -np.nan, -np.inf, 1e-45]),
        np.float16([[0.1] * 30 + [6e4], [0.2] * 31]),
        np.complex64([complex(-0.0, 1), complex(0, -1), complex(np.inf, 0), 0.1 - 2j]),
        np.uint64([2**64 - 1]),
        np.zeros((2, 0), "int8"),
        np.asarray(True),
        np.random.default_rng(0).normal(size=(5, 9)),
        np.random.default_rng(0).normal(size=(20, 20)),
    ],
    ids=lambda values: f"{values.dtype}{list(values.shape)}",
)
def test_a_literal_keeps_every_bit(values):
    names = {name: __import__(name) for name in ("base64", "zlib")} | {"np": np}
    made = eval(tensor_source(values, get_backend("numpy").spelling), names)
    assert (made.dtype, made.shape, made.tobytes()) == (
        values.dtype,
        values.shape,
        values.tobytes(),
    )


@pytest.mark.parametrize(("call", "status"), [("x", 1), ("np.reshape(x, 3)", 0)])
def test_an_invalid_call_fails_only_if_it_is_accepted(call, status):
    case = Case.of("sqrt", {"x": X}, invalid="a bad size")
    ran = run(calling(call, finding(kind="error", case=case)))
    assert (ran.returncode, "It accepted a bad size" in ran.stderr) == (status, bool(status))


@pytest.mark.parametrize(("call", "status"), [("os.abort()", 1), ("x", 0), ("np.reshape(x, 3)", 0)])
def test_a_crash_gives_status_1(call, status):
    assert run(calling(call, finding(kind="crash"))).returncode == status


def test_a_hang_ends_in_seconds():
    started = time.monotonic()
    ran = run(calling("signal.pause()", finding(kind="hang")))
    assert (ran.returncode, "Timeout (0:00:05)" in ran.stderr) == (1, True)
    assert time.monotonic() - started < 30


def test_a_write_between_the_elements_of_a_view_is_shown():
    case = Case.of("sqrt", {"x": X}, "out", out=Tensor(np.float32([0, 0]), "sliced"))
    mismatch = Mismatch("mutation", "wrong", "", Evidence("input", 1), symptom=STRAY_WRITE)
    script = script_for(finding(case=case, mismatch=mismatch))
    assert run(script).returncode == 0
    ran = run(script.replace("out=out)", "out=out_memory[1:3])"))
    assert (ran.returncode, ran.stdout) == (
        1,
        "got [77.0, 3.0, 77.0] expected [77.0, 77.0, 77.0]\n",
    )


def test_a_local_name_pulls_in_no_helper():
    assert names_used("def f(train):\n    return train + g\nstep = f(1)\nstep") == {"g"}


def pytest_status(text, folder):
    (folder / "test_bug.py").write_text(text)
    words = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "test_bug.py"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=environment, capture_output=True
    )
    return done.returncode


@pytest.mark.parametrize(
    ("found", "status"),
    [(finding(), 0), (finding(expected=3.5), 1), (finding(kind="crash", reason='\\ """ \\'), 0)],
)
def test_a_regression_test_fails_while_the_bug_is_there(tmp_path, found, status):
    name = Corpus(corpus_in(tmp_path)).save(found).stem
    assert (
        pytest_status(command("repro", name, "--format=pytest", cwd=tmp_path).out, tmp_path)
        == status
    )


def test_an_issue_has_a_title_the_script_and_the_versions(tmp_path):
    name = Corpus(corpus_in(tmp_path)).save(finding()).stem
    text = command("repro", name, "--format", "issue", cwd=tmp_path).out
    assert text.startswith("# `sqrt` returns a wrong value (float32, `numpy:eager@cpu`)\n")
    assert f"```python\n{command('repro', name, cwd=tmp_path).out}```" in text
    assert text.endswith("- `numpy 2.4.6`\n")
    refused = command("repro", name, "--format", "isue", cwd=tmp_path)
    assert (refused.status, "issue" in refused.err) == (2, True)


@pytest.mark.parametrize("kind", ["value", "crash"])
def test_an_entrys_text_leaves_no_fence_comment_or_string(kind):
    text = '`\n```\n````\r<img src=x>\u2028import os """ \\\n# coding: utf-7'
    plain = finding(kind=kind)
    mismatch = replace(plain.mismatch, summary=text)
    hostile = replace(plain, mismatch=mismatch, reason=text, link=text, versions={text: text})
    html = MarkdownIt().render(script_for(hostile, form="issue"))
    assert ("<img" in html, html.count("<pre>")) == (False, 2)
    trees = [ast.parse(script_for(one, form="pytest")) for one in (plain, hostile)]
    if kind == "crash":
        trees = [ast.parse(tree.body[2].value.value) for tree in trees]
    assert ast.dump(trees[0]) == ast.dump(trees[1])


KERNEL = """
import numpy as np, tensorfuzz

def kernel(x):
    return {returned}

if __name__ == "__main__":
    tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", target="numpy", dtypes=["float32"])
"""


@pytest.mark.parametrize(("returned", "lines"), [("x + x + 1", 10), ("{'y': x + x + 1}", 22)])
@pytest.mark.sampled(2)
def test_a_users_function_is_imported_and_called(tmp_path, returned, lines):
    (file := tmp_path / "kernels.py").write_text(KERNEL.format(returned=returned))
    subprocess.run([sys.executable, file.name], cwd=tmp_path, capture_output=True)
    (entry, *_), _ = Corpus(corpus_in(tmp_path)).load()
    script = cli("repro", entry.finding.id, cwd=tmp_path).stdout
    assert "from kernels import kernel" in script
    assert lines_of_code(script) <= lines

    def status():
        return subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path).returncode

    assert status() == 1
    file.write_text(file.read_text().replace(" + 1", ""))
    assert status() == 0
