import os
import site
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.target import Target
from tests.cli.harness import PLANTED, command, contents, corpus_in, reported
from tests.corpus.samples import finding


@pytest.fixture
def corpus(tmp_path):
    return Corpus(corpus_in(tmp_path))


@pytest.mark.parametrize(("status", "exit_status"), [("new", 1), ("fixed", 1), ("known", 0)])
def test_an_entry_that_fails_fails_the_replay_unless_known(tmp_path, corpus, status, exit_status):
    corpus.save(finding(status=status))
    before = contents(corpus.folder)
    result = reported("replay", cwd=tmp_path)
    assert result.status == exit_status
    assert [(f["status"], f["origin"]) for f in result.json["findings"]] == [(status, "replayed")]
    assert contents(corpus.folder) == before


def test_an_entry_that_passes_is_named_with_both_versions(tmp_path, corpus):
    corpus.save(finding())
    result = command("replay", cwd=tmp_path, env={"PLANTED_RELEASE": "2"})
    assert result.status == 0
    assert f"Now passes: {finding().id} failed on 1, passes on 2." in result.out


@pytest.mark.needs("numpy")
def test_ids_files_and_targets_choose_entries(tmp_path, corpus):
    corpus.save(finding())
    right = corpus.save(finding("sin"))
    corpus.save(finding("tanh", target=Target("numpy")))
    assert reported("replay", right, cwd=tmp_path).json["now_pass"] == [right.stem]
    assert command("replay", finding().id, cwd=tmp_path).status == 1
    only_numpy = reported("replay", "--target", "numpy", cwd=tmp_path)
    assert (only_numpy.status, list(only_numpy.json["targets"])) == (0, ["numpy:eager@cpu"])


def test_entries_that_cannot_run_here_are_listed_as_skipped(tmp_path, corpus):
    corpus.save(finding("sin"))
    corpus.save(finding(target=Target("absent"), saved_id="a"))
    corpus.save(finding("mine", command="pytest test_mine.py", saved_id="b"))
    corpus.save(finding(target=Target("planted", device="cuda:0"), saved_id="c"))
    corpus.save(finding(calls=(finding().case.with_staging(device="elsewhere"),), saved_id="d"))
    result = reported("replay", cwd=tmp_path)
    reasons = {skipped["id"]: skipped["reason"] for skipped in result.json["skipped"]}
    assert result.status == 0
    assert "pip install absent" in reasons["a"]
    assert "pytest test_mine.py" in reasons["b"]
    assert "no device 'cuda:0'" in reasons["c"]
    assert "no device 'elsewhere'" in reasons["d"]


@pytest.mark.parametrize("args", [("replay",), ("run", *PLANTED, "--op", "s*", "--examples", 1)])
def test_bad_entries_are_named_and_left_alone_and_the_rest_replay(tmp_path, corpus, args):
    text = corpus.save(finding(status="known")).read_text()
    corpus.path("short").write_text(text[:200])
    corpus.path("newer").write_text(text.replace('"format": 1', '"format": 3'))
    corpus.save(finding("sunset", saved_id="gone"))
    corpus.save(finding(calls=(finding().case.with_args({"z": 1}),), saved_id="unfit"))
    before = contents(corpus.folder)
    result = reported(*args, cwd=tmp_path)
    assert result.status == 2
    assert [found["id"] for found in result.json["findings"]] == [finding().id]
    causes = {"short": "cut short", "newer": "upgrade", "gone": "no op 'sunset'", "unfit": "fit"}
    for name, cause in causes.items():
        assert any(f"{name}.json" in line and cause in line for line in result.out.splitlines())
    assert contents(corpus.folder) == before


def test_a_strangers_corpus_runs_none_of_their_code(tmp_path, corpus):
    code = "__import__('pathlib').Path('ran').touch()"
    (tmp_path / "theirs.py").write_text(code)
    case = finding().case
    attempts = [
        finding(calls=(case.with_statement(args=case.args | {"y": f"'+{code}+'"}),)),
        finding(calls=(case.with_statement(args=case.args | {f"y={code};z": 1}, invalid="x"),)),
        finding(calls=(case.with_statement(args=case.args | {"planted": code}, invalid="x"),)),
        finding(calls=(case.with_statement(form=code),)),
        finding(target=Target("theirs")),
        finding("theirs"),
        finding(function="theirs.py:main"),
        finding(command="touch ran"),
    ]
    for number, attempt in enumerate(attempts):
        corpus.save(replace(attempt, saved_id=f"entry{number}"))
    result = reported("replay", "--html", "page.html", cwd=tmp_path).json
    assert len(result["faults"] + result["skipped"] + result["findings"]) == len(attempts)
    assert not (tmp_path / "ran").exists()


def interpreter(folder, release):
    """An environment that has NumPy and this release of the planted framework."""
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
    lines = [*site.getsitepackages(), f"import os; os.environ['PLANTED_RELEASE'] = '{release}'"]
    Path(packages, "planted.pth").write_text(os.linesep.join(lines))
    return f"planted={folder}/bin/python"


def test_two_interpreters_tell_what_an_upgrade_fixed_and_broke(tmp_path, corpus):
    fixed, broken = finding(), finding("sqrt", status="fixed")
    for each in (fixed, broken, finding("sin"), finding("floor", [float("nan")], "edge")):
        corpus.save(each)
    old, new = interpreter(tmp_path / "old", 1), interpreter(tmp_path / "new", 2)
    result = reported("replay", "--baseline", old, "--python", new, cwd=tmp_path)
    (upgrade,) = result.json["upgrades"]
    assert (upgrade["fixed"], upgrade["broke"]) == ([fixed.id], [broken.id])
    assert "planted 1 to 2: 1 fixed, 1 broken, 2 unchanged." in result.out
    assert result.status == 1
