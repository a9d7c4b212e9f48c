import json

import numpy as np
import pytest

from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.target import Target
from tests.cli.harness import command, contents, corpus_in, reported
from tests.corpus.samples import finding


@pytest.fixture
def corpus(tmp_path):
    made = Corpus(corpus_in(tmp_path))
    made.save(finding(saved_id="a", status="known", reason="Reported."))
    made.save(finding("floor", severity="edge", saved_id="b"))
    made.save(finding("sqrt", target=Target("torch", "compile"), saved_id="c"))
    return made


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ("", "cba"),
        ("--op s*", "ca"),
        ("--target torch", "c"),
        ("--target torch:eager", ""),
        ("--status new --severity edge --severity crash --kind value --dtype float32", "b"),
    ],
)
def test_list_filters_and_puts_new_and_severe_first(tmp_path, corpus, filters, ids):
    result = reported("corpus", "list", *filters.split(), cwd=tmp_path)
    assert [entry["id"] for entry in result.json] == list(ids)
    assert (result.status, len(result.out.splitlines())) == (0, len(ids) + 1)


@pytest.mark.needs("numpy")
def test_list_sets_apart_what_is_known_upstream(tmp_path, corpus):
    command("run", "--target=numpy", "--op=vander", "--examples=20", "--seed=0", cwd=tmp_path)
    lines = command("corpus", "list", "--status", "new", cwd=tmp_path).out.splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["wrong", "edge", "upstream"]
    assert "vander-" in lines[2]


def test_list_names_a_bad_entry_and_lists_the_rest(tmp_path, corpus):
    corpus.path("bad").write_text("{")
    result = command("corpus", "list", cwd=tmp_path)
    assert (result.status, result.out.splitlines()[-1]) == (2, "3 entries")
    assert "bad.json" in result.err


def test_show_gives_the_input_the_result_and_the_reason(tmp_path, corpus):
    out = command("corpus", "show", "a", cwd=tmp_path).out
    for words in ("x float32[1] = 8", "expected 64", "Reported.", "found with planted 1"):
        assert words in out


def test_mark_changes_the_triage_and_nothing_else(tmp_path, corpus):
    before = json.loads(corpus.path("b").read_text()) | {"from a later version": [1]}
    corpus.path("b").write_text(json.dumps(before))
    command("corpus", "mark", "fixed", "b", "--reason", "In 2.", "--link", "x", cwd=tmp_path)
    after = json.loads(corpus.path("b").read_text())
    assert after == before | {"status": "fixed", "reason": "In 2.", "link": "x"}


@pytest.mark.parametrize("args", ["known b", "known b nobody --reason why"])
def test_mark_needs_a_reason_and_marks_all_or_nothing(tmp_path, corpus, args):
    before = contents(corpus.folder)
    assert command("corpus", "mark", *args.split(), cwd=tmp_path).status == 2
    assert contents(corpus.folder) == before


def test_shrink_keeps_the_id_and_the_status(tmp_path, corpus):
    values = np.r_[np.linspace(-3, 3, 999), 7.25]
    corpus.save(finding(values=values, saved_id="big", status="known", reason="Reported."))
    result = command("corpus", "shrink", "big", cwd=tmp_path)
    shrunk = corpus.find("big").finding
    assert "big shrank from 1,000 to 1 element" in result.out
    assert (shrunk.case.elements, shrunk.status, shrunk.reason) == (1, "known", "Reported.")
    assert list(corpus.folder.glob("*.bin")) == []
    assert reported("replay", "big", cwd=tmp_path).json["findings"][0]["id"] == "big"
    assert "does not shrink" in command("corpus", "shrink", "big", cwd=tmp_path).out


def test_shrink_leaves_an_entry_that_passes(tmp_path, corpus):
    before = contents(corpus.folder)
    result = command("corpus", "shrink", "b", cwd=tmp_path)
    assert (result.status, contents(corpus.folder)) == (2, before)
    assert "does not fail here" in result.err
