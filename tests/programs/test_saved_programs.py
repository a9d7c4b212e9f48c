"""Programs in the corpus, in scripts and on the command line."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.entry import dump_entry, load_entry
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Ref, Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Evidence, Finding, Mismatch
from tensorfuzz.model.target import Target
from tensorfuzz.programs.identity import identity
from tensorfuzz.programs.styles import styles
from tensorfuzz_strategies.layouts import View
from tests.cli.harness import command, corpus_in, reported
from tests.programs.support import call, program
from tests.programs.test_generation import drawn, generator_for

SUM = program([[1, 2], [3, 4]], call("v0", "negative", "x0"), call("v1", "add", "v0", "x1"))
QUICK = ("--target", "numpy", "--dtype", "float32", "--seed", 1, "--jobs", 1, "--examples", 10)


def finding_of(case, evidence=None, target="torch"):
    evidence = evidence or Evidence("output", 0, (0,), 0.0, 2.0, 0.0)
    mismatch = Mismatch("alias" if evidence.source == "alias" else "value", "wrong", "", evidence)
    return Finding("program", Target.parse(target), mismatch, (case,), ("flow: arithmetic",))


def reloaded(finding, edit=lambda program: None):
    text, files = dump_entry(finding)
    data = json.loads(text)
    edit(data["calls"][0]["program"])
    return load_entry(json.dumps(data).encode(), lambda name, size: files[name])


@pytest.mark.nightly
def test_every_style_of_program_comes_back_as_it_was():
    for style in {
        repr(one): one for one in styles(generator_for("torch:compile").dialect)
    }.values():
        for case in drawn("torch:compile", style, 1):
            again = reloaded(finding_of(case, target="torch:compile"))
            assert identity(again.case) == identity(case)
            assert dump_entry(again) == dump_entry(finding_of(case, target="torch:compile"))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda p: p["statements"][0].update(results=["v0; import os"]), "results"),
        (lambda p: p["statements"][0].update(args=[["x", {"ref": "__import__"}]]), "ref"),
        (lambda p: p.update(outputs=[]), "outputs"),
        (lambda p: p.update(scalars=["s1"]), "not an input"),
        (lambda p: p.update(inputs=[["x0", 3]]), "not a tensor"),
        (lambda p: p.update(inputs=[["x0", {"storage": 1, "axes": [], "slices": []}]]), "storage"),
        (lambda p: p.update(autocast="torch.load"), "autocast"),
    ],
)
def test_a_damaged_program_is_refused_with_its_cause(edit, cause):
    with pytest.raises(ValueError, match=cause):
        reloaded(finding_of(SUM), edit)


@pytest.mark.parametrize(
    "statement",
    [
        call("v1", "astype", "v0", "float32); import os; ("),
        call("v1", "add", "v0", "v9"),
        replace(call("v1", "add", "v0", "v0"), op="system"),
    ],
)
def test_a_program_that_could_not_have_been_drawn_gets_no_script(statement):
    case = SUM.with_program(statements=(SUM.program.statements[0], statement))
    with pytest.raises(UsageError):
        script_for(reloaded(finding_of(case)))


@pytest.mark.needs("torch")
def test_scripts_repeat_the_call_and_the_comparison(tmp_path):
    storage = np.arange(4, dtype="float32")
    views = [Tensor.viewing(View(storage, (0,), ((k, k + 3, 1),), (3,))) for k in (0, 1)]
    shared = program(views, call(None, "add", "x0", 10.0), call("v0", "copy", "x1"))
    scaled = program([[[1, 2], [3, 4]]], call("v0", "cumulative_sum", "x0", axis=Ref("s0", 2, 2)))
    inputs = [scaled.tensors | {"s0": Tensor(np.asarray(s))} for s in (1.0, 0.5)]
    scaled = scaled.with_program(inputs=inputs[1]).with_calling(scalars=("s0",), earlier=inputs[:1])
    shown = {
        "got 11.0 expected 11.0": (shared, Evidence("output", 2, (0,), 0.0, 11.0, 0.0)),
        "got 3.0 expected 9.0": (scaled, Evidence("output", 0, (1,), 0.0, 9.0, 0.0)),
        "got separate expected shared": (SUM, Evidence("alias", 2, (0,), "separate", "shared")),
    }
    for line, (case, evidence) in shown.items():
        (script := tmp_path / "bug.py").write_text(script_for(reloaded(finding_of(case, evidence))))
        ran = subprocess.run([sys.executable, script], capture_output=True, text=True)
        assert (ran.stdout.strip(), ran.returncode) == (line, int("11" not in line)), ran.stderr


def test_flags_choose_between_programs_and_single_ops(tmp_path):
    def covered(*flags):
        result = reported("run", *QUICK, *flags, cwd=tmp_path).json
        return [row["op"] for row in result["ops"]], result["programs"] > 0

    assert covered("--op", "exp") == covered("--op", "exp", "--no-programs") == (["exp"], False)
    assert covered("--op", "exp", "--programs") == (["program"], True)


def test_a_saved_program_is_replayed_listed_and_shown(tmp_path):
    finding = finding_of(SUM, target="numpy")
    Corpus(corpus_in(tmp_path)).add(finding)
    assert reported("replay", cwd=tmp_path).json["now_pass"] == [finding.id]
    (listed,) = reported("corpus", "list", cwd=tmp_path).json
    assert (listed["op"], listed["ops"]) == ("program", ["negative", "add"])
    assert listed["source"].startswith("def op(x0, x1):\n    v0 = ")
    assert "def op(x0, x1):" in command("corpus", "show", finding.id, cwd=tmp_path).out
