"""A corpus that is laid out by cause."""

from dataclasses import replace

import pytest

from tensorfuzz.campaign.curating import merge
from tensorfuzz.corpus.store import Corpus, mark
from tensorfuzz.model.cause import Cost
from tests.corpus.samples import finding

FILED, LOOSE = replace(finding("sin"), status="known"), finding("cos")


@pytest.fixture
def cause(tmp_path):
    folder = tmp_path / "corpus" / "numpy" / "sin-is-off"
    Corpus(folder).save(FILED)
    Corpus(tmp_path / "corpus").save(LOOSE)
    (folder / "cause.toml").write_text('cost = "lost accuracy"\nreason = "It is off."\n')
    return folder


@pytest.mark.parametrize("levels", [0, 1, 2])
def test_an_entry_takes_its_reason_and_cost_from_its_cause(cause, levels):
    found = Corpus([cause, *cause.parents][levels]).find(FILED.id).finding
    assert (found.reason, found.cost) == ("It is off.", Cost.LOST_ACCURACY)


def test_other_folders_and_links_are_not_read(cause, tmp_path):
    corpus = cause.parents[1]
    Corpus(corpus / "old").save(finding("tan"))
    (corpus / "again").symlink_to(cause)
    assert [entry.finding.id for entry in Corpus(corpus).load()[0]] == [LOOSE.id, FILED.id]


def test_an_id_under_a_cause_is_taken_and_its_reason_is_kept_once(cause):
    corpus = Corpus(cause.parents[1])
    assert corpus.add(FILED) is None
    entry = corpus.find(FILED.id)
    corpus.save(entry.finding, entry.path)
    assert "It is off." not in entry.path.read_text()
    mark(entry, "fixed", "Mended.", "")
    assert corpus.find(FILED.id).finding.reason == "Mended."


def test_merging_into_a_flat_corpus_keeps_the_reason(cause, tmp_path):
    merge([Corpus(cause.parents[1])], into := Corpus(tmp_path / "flat"))
    assert into.find(FILED.id).finding.reason == "It is off."


@pytest.mark.parametrize("text", [b'cost = "dear"\nreason = ""', b"cost =", b"\xff"])
def test_a_broken_record_is_named(cause, text):
    (cause / "cause.toml").write_bytes(text)
    entries, (unreadable,) = Corpus(cause.parents[1]).load()
    assert [entry.finding.id for entry in entries] == [LOOSE.id]
    assert "cause.toml beside it is not valid" in str(unreadable)
