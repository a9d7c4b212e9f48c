"""One entry a cause: in the ledger of a run, and when corpora merge."""

from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.campaign.curating import merge
from tensorfuzz.campaign.curves import error_curves, ulps
from tensorfuzz.campaign.found import Found
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Corpus, upstream_corpus
from tensorfuzz.engine.upstream import Upstream
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Evidence, Finding, Mismatch
from tensorfuzz.model.target import Target
from tests.corpus.samples import finding

GENERAL = finding()
SPECIAL = finding(trigger=(*GENERAL.trigger, "strided"))


@pytest.fixture
def ledger(tmp_path):
    return Ledger(Options(corpus=tmp_path, upstream=False), lambda run, failed: None)


def found(finding):
    return Found(finding, set(finding.trigger))


def saved(corpus):
    return {entry.finding.id: entry.finding.status for entry in corpus.load()[0]}


@pytest.mark.parametrize("order", [(GENERAL, SPECIAL), (SPECIAL, GENERAL)])
def test_a_special_case_gives_way_to_the_general_one(ledger, order):
    for each in order:
        ledger.generated(found(each))
    assert list(saved(ledger.corpus)) == list(ledger.run.failed) == [GENERAL.id]


def test_an_entry_that_passes_is_not_overwritten(ledger):
    ledger.corpus.save(replace(GENERAL, status="known"))
    ledger.now_passes(ledger.corpus.find(GENERAL.id), "2")
    ledger.generated(found(GENERAL))
    assert saved(ledger.corpus) == {GENERAL.id: "known", f"{GENERAL.id}-2": "new"}


def test_a_failure_is_filed_under_an_entry_that_had_no_time_to_replay(ledger):
    ledger.corpus.save(replace(GENERAL, status="known"))
    ledger.not_judged(ledger.corpus.find(GENERAL.id))
    ledger.generated(found(SPECIAL))
    assert saved(ledger.corpus) == {GENERAL.id: "known"}
    assert (list(ledger.run.failed), ledger.run.failing) == ([GENERAL.id], [])


def test_a_known_entry_of_another_version_is_not_taken_on_trust(ledger):
    ledger.corpus.save(replace(GENERAL, status="known", versions={GENERAL.target.backend: "0"}))
    ledger.not_judged(ledger.corpus.find(GENERAL.id))
    ledger.generated(found(SPECIAL))
    assert [failed.finding.id for failed in ledger.run.failing] == [SPECIAL.id]


def corpus_of(folder, *findings):
    corpus = Corpus(folder)
    for each in findings:
        corpus.save(each)
    return corpus


def test_merging_keeps_one_entry_a_cause_and_its_triage(tmp_path):
    large = finding("sin", np.arange(1000))
    sources = [
        corpus_of(tmp_path / "a", SPECIAL, large),
        corpus_of(tmp_path / "b", GENERAL),
        corpus_of(tmp_path / "c", replace(GENERAL, status="known", reason="Reported."), large),
    ]
    into = Corpus(tmp_path / "all")
    merged = merge(sources, into)
    assert saved(into) == {GENERAL.id: "known", large.id: "new"}
    assert (merged.added, merged.duplicates, merged.triaged) == (2, 3, 1)
    assert into.find(large.id).finding.case.elements == 1000
    assert merge(sources, into).added == 0


def test_merging_never_hides_a_failure_behind_a_fixed_entry_or_changes_a_triage(tmp_path):
    into = corpus_of(tmp_path / "all", replace(GENERAL, status="fixed"))
    back = replace(GENERAL, saved_id=f"{GENERAL.id}-2")
    merged = merge([corpus_of(tmp_path / "a", replace(GENERAL, status="known"), back)], into)
    assert saved(into) == {GENERAL.id: "fixed", back.id: "new"}
    assert merged.conflicts == [f"{GENERAL.id} stays fixed; a source has known."]


def test_ulps_count_gaps_at_the_expected_value():
    got = np.array([1 + 3 * 2.0**-23, 2.0**-149, np.nan, np.inf, np.nan, 7.0])
    expected = np.array([1.0, 0.0, np.nan, 1e300, 1.0, np.inf])
    with np.errstate(all="ignore"):
        assert ulps(got, expected, "float32").tolist() == [3, 1, 0, 0, np.inf, np.inf]


@pytest.mark.parametrize(("examples", "entries"), [(None, 1), (5, 2)])
def test_a_fault_of_the_mode_is_filed_once_unless_the_run_must_repeat(tmp_path, examples, entries):
    ledger = Ledger(Options(corpus=tmp_path, upstream=False, examples=examples), lambda *_: None)
    for op in ("sin", "cos"):
        each = finding(op, trigger=("any op",))
        ledger.generated(found(each))
    assert len(saved(ledger.corpus)) == entries


def test_an_upstream_error_labels_its_like_in_other_graphs_but_not_in_eager():
    (known,) = [
        entry.finding
        for entry in upstream_corpus().load("floor_divide-*")[0]
        if entry.finding.target == Target("torch", "export")
    ]
    entries = {m: Upstream(None).entries("add", Target("torch", m)) for m in ("onnx", "eager")}
    assert {m for m, some in entries.items() if known.id in [one.id for one in some]} == {"onnx"}


@pytest.mark.needs("torch")
def test_an_error_curve_stays_within_the_ops_domain(job):
    harness = job.harness("polygamma", Target("torch"))
    case = Case.of("polygamma", {"x": Tensor(np.array([2.5], "float32")), "n": 1})
    mismatch = Mismatch("value", "wrong", "", Evidence("output", 0, (0,)))
    (curve,) = error_curves(harness, Finding("polygamma", harness.target, mismatch, (case,), ()))
    assert -100 <= min(curve.inputs) < -50
