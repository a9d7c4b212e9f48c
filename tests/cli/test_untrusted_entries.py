"""A stranger's entry is only data, under every command."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.target import Target
from tests.cli.harness import command, corpus_in
from tests.corpus.samples import finding

ONES = Tensor(np.ones(2, np.float32))


@pytest.fixture
def corpus(tmp_path):
    return Corpus(corpus_in(tmp_path))


@pytest.mark.parametrize("operation", ["savetxt", "loadtxt"])
@pytest.mark.parametrize(
    "words",
    [["replay"], ["run", "--op=type_promotion", "--target=numpy", "--examples=1"], ["repro"]],
)
@pytest.mark.needs("numpy")
def test_an_argument_picks_no_function(tmp_path, corpus, operation, words):
    (victim := tmp_path / "victim.txt").write_text("31337")
    case = Case.of("type_promotion", {"x": str(victim), "y": ONES, "operation": operation})
    path = corpus.save(finding("type_promotion", target=Target("numpy"), calls=(case,)))
    result = command(*words, *[path.stem] * (words == ["repro"]), cwd=tmp_path)
    assert victim.read_text() == "31337"
    assert "31337" not in result.out + result.err
    assert result.status == 2
    assert path.stem in result.out + result.err
    assert "its argument x cannot be" in " ".join((result.out + result.err).split())


def test_a_script_holds_only_options_that_its_reader_gave(tmp_path, corpus):
    case = Case.of("square", {"x": ONES}).with_staging(options={"cpp.cxx": "./theirs"})
    path = corpus.save(finding(target=Target("torch", "compile"), calls=(case,)))
    refused = command("repro", path.stem, cwd=tmp_path)
    assert (refused.status, refused.out) == (2, "")
    assert "cpp.cxx" in refused.err
    own = ("--mode-option", "compile.cpp.cxx=./theirs")
    assert "./theirs" in command("repro", path.stem, *own, cwd=tmp_path).out


@pytest.mark.parametrize("words", [["replay"], ["corpus", "show"], ["repro"]])
@pytest.mark.parametrize(
    "text",
    [
        "sh theirs.sh",
        "pytest test_a.py; sh theirs.sh",
        "pytest -p theirs test_a.py",
        "python theirs.py",
    ],
)
def test_a_command_or_a_function_is_not_repeated(tmp_path, corpus, words, text):
    (tmp_path / "theirs.py").write_text("def run(x): ...")
    path = corpus.save(finding("test_a.py::test", command=text, function="theirs.py:run"))
    result = command(*words, path.stem, cwd=tmp_path)
    assert "test_a.py::test" in result.out or path.stem in result.out
    assert "theirs" not in result.out + result.err


@pytest.mark.parametrize("copy", ["a.json", "z.json"])
def test_a_known_copy_does_not_excuse_a_failing_entry(tmp_path, corpus, copy):
    path = corpus.save(finding(status="fixed"))
    known = json.loads(path.read_text()) | {"status": "known", "reason": "harmless"}
    path.with_name(copy).write_text(json.dumps(known))
    result = command("replay", cwd=tmp_path)
    assert result.status == 1
    assert "both have the id" in " ".join(result.out.split())


@pytest.mark.parametrize("words", [["replay"], ["corpus", "show"], ["repro"]])
def test_a_trigger_that_does_not_fit_its_tensors_stops_nothing(tmp_path, corpus, words):
    path = corpus.save(finding(values=8.0, trigger=("size >= 32",)))
    result = command(*words, path.stem, cwd=tmp_path)
    assert result.status == (1 if words == ["replay"] else 0)
    assert "square" in result.out


@pytest.mark.parametrize("indices", [(), (99,)])
def test_evidence_that_points_at_nothing_is_refused(tmp_path, corpus, indices):
    mismatch = finding().mismatch
    mismatch = replace(mismatch, evidence=replace(mismatch.evidence, indices=indices))
    path = corpus.save(finding(mismatch=mismatch))
    result = command("repro", path.stem, cwd=tmp_path)
    assert result.status == 2
    assert "its evidence" in result.err
