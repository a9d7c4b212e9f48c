"""A known entry covers its own defect, and no other."""

import math
from contextlib import closing
from dataclasses import replace

import hypothesis
import numpy as np
import pytest

import tensorfuzz
from benchmarks import beside_known
from tensorfuzz.campaign.batches import Batch
from tensorfuzz.campaign.job import Job
from tensorfuzz.corpus.store import Corpus, mark, upstream_corpus
from tensorfuzz.engine import upstream
from tensorfuzz.model.manner import ANY_MANNER, Manner, has_grown, manner_of, spanning
from tensorfuzz.model.run import Run
from tensorfuzz.model.tags import Need, Sort, is_of, read_tag
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.report.excuses import masked_cases, mostly_masked

NUMPY = Target("numpy")


@pytest.fixture
def failure_of(tmp_path):
    """Checks a doubling kernel, always as the same test, and gives its finding."""

    def run(kernel, seed=0, **options):
        options |= {"target": "numpy", "name": "it", "corpus": tmp_path, "max_abs": 100}
        settings = hypothesis.settings(max_examples=40)
        try:
            tensorfuzz.check(
                kernel, lambda x: 2 * x, "(n)->(n)", seed=seed, settings=settings, **options
            )
        except tensorfuzz.Failure as failure:
            return failure.finding or failure
        return None

    return run


@pytest.fixture
def knowing(failure_of, tmp_path):
    def know(kernel):
        found = failure_of(kernel)
        mark(Corpus(tmp_path).find(found.id), "known", "Later.", "")
        return found

    return know


def scaled(factor, long_factor=None):
    return lambda x: x * np.float32(long_factor if long_factor and x.size > 8 else factor)


def dropping_the_last(x):
    return 2 * np.append(x[:-1], x[:1])


def raising(error):
    def kernel(x):
        if x.size >= 32:
            raise error
        return 2 * x

    return kernel


@pytest.mark.parametrize(
    "kernel", [scaled(2.002), scaled(3), dropping_the_last, lambda x: 2 * x + 1]
)
def test_a_known_defect_stays_known_on_other_seeds(knowing, failure_of, kernel):
    knowing(kernel)
    assert [failure_of(kernel, seed) for seed in (1, 2)] == [None, None]


@pytest.mark.parametrize(
    ("known", "worse"),
    [
        (scaled(2.002), scaled(2.2)),
        (scaled(2.002), scaled(2.002, long_factor=2.2)),
        (scaled(3), scaled(102)),
        (scaled(3), scaled(3, long_factor=-2)),
        (lambda x: 2 * x + 1, lambda x: 2 * x + 100),
        (raising(RuntimeError("too long")), raising(IndexError("too long"))),
    ],
)
def test_a_larger_error_another_sign_or_another_exception_is_new(knowing, failure_of, known, worse):
    first = knowing(known)
    found = failure_of(worse)
    assert (found.status, found.kind) == ("new", first.kind)
    assert found.id != first.id


def test_a_larger_error_is_not_shrunk_into_the_known_one(knowing, failure_of):
    first = knowing(scaled(2.002))
    found = failure_of(scaled(2.002, long_factor=2.2))
    assert found.case.elements == 9
    assert any(first.id in note for note in found.notes)


def test_a_reworded_exception_keeps_its_id_and_stays_known(knowing, failure_of):
    before, after = (raising(RuntimeError(text)) for text in ("too long", "the row does not fit"))
    assert failure_of(after).id == failure_of(before).id == knowing(before).id
    assert failure_of(after) is None


def test_errors_that_vary_widely_may_be_anything():
    assert spanning([Manner(1e-5), Manner(1e-3)]) == Manner(1e-3)
    assert spanning([Manner(1.0), Manner(2.0, True)]) == Manner(2.0, True)
    assert spanning([Manner(1e-3), Manner(1.0)]) == ANY_MANNER
    assert manner_of(-1.0, 1.0, 0, "float32") == Manner(2.0, True)
    assert manner_of(math.nan, 1.0, 0, "float32") == Manner(math.inf)


@pytest.mark.parametrize("expected", [0.0, 1e-8, math.inf, math.nan])
def test_a_result_can_grow_whatever_is_expected(expected):
    assert has_grown(0.8, 80.0, expected)
    assert has_grown(math.nan, 0.8, expected)
    assert not has_grown(0.8, 0.9, expected)


def test_every_curated_trigger_is_in_the_vocabulary():
    tags = {tag for entry in upstream_corpus().load()[0] for tag in entry.finding.trigger}
    assert not [tag for tag in tags if is_of(tag, Sort.UNKNOWN)]
    assert read_tag("has NaN") is Need.NAN
    assert is_of(read_tag(str(Sort.SIZE(32))), Sort.SIZE)
    assert is_of(read_tag("a later tag"), Sort.UNKNOWN)


@pytest.fixture
def curated(monkeypatch):
    """Runs NumPy's complex log1p, which loses digits, with the given entries as the curated."""

    def run(*entries):
        monkeypatch.setattr(upstream, "curated_entries", lambda: {"log1p": list(entries)})
        with closing(Job({})) as job:
            return Batch("log1p", NUMPY, 0, 0, 20, ("complex64",), upstream=True)(job)

    return run


@pytest.fixture
def entry(curated):
    first = next(one.finding for one in curated().findings if one.finding.severity == "imprecise")
    return replace(first, status="known", reason="So.", saved_id="log1p-known", seen=ANY_MANNER)


def with_input(entry, value):
    tensor = replace(entry.case.tensors["x"], values=np.full(1, value, "complex64"))
    return replace(entry, calls=(entry.case.with_tensors({"x": tensor}),))


def labels(result, like):
    return {
        one.known and one.known.id for one in result.findings if one.finding.trigger == like.trigger
    }


@pytest.mark.parametrize("version", [np.__version__, "1.0"])
def test_a_known_failure_takes_the_curated_example_and_is_counted(curated, entry, version):
    result = curated(replace(entry, versions={"numpy": version}))
    (found,) = [one for one in result.findings if one.known]
    assert (found.finding.id, found.finding.status) == (entry.id, "new")
    assert result.tally.excused_by == {entry.id: result.tally.excused}
    assert result.tally.excused > 1


def test_an_entry_that_passes_labels_only_the_version_that_it_was_seen_on(curated, entry):
    passing = with_input(entry, 1)
    assert labels(curated(passing), entry) == {entry.id}
    assert labels(curated(replace(passing, versions={"numpy": "1.0"})), entry) == {None}


def test_an_entry_whose_own_error_has_grown_labels_nothing(curated, entry):
    seen = entry.mismatch.evidence
    slighter = replace(seen, got=seen.expected + (seen.got - seen.expected) / 100)
    grown = replace(entry, mismatch=replace(entry.mismatch, evidence=slighter))
    assert labels(curated(grown), entry) == {None}


def test_a_run_says_what_was_masked_and_warns_of_most():
    run = Run(0, "wrong")
    for op, excused in (("sin", 60), ("cos", 40)):
        run.tallies[op, NUMPY] = tally = Tally(cases=100, excused=excused)
        tally.excused_by[f"{op}-1"] = excused
    assert masked_cases(run) == ["Cases masked by known findings: sin-1 60, cos-1 40."]
    (warning,) = mostly_masked(run)
    assert "sin-1 masked 60 of its 100 cases" in warning


@pytest.mark.needs("torch")
@pytest.mark.parametrize("op", ["expm", "hardsigmoid", "sign"])
def test_a_planted_error_inside_a_curated_trigger_is_new(op):
    entries = [e for e in upstream.curated_entries()[op] if e.target == Target("torch") and e.reach]
    with closing(Job({})) as job, np.errstate(all="ignore"):
        assert {beside_known.outcome(job, entry, False, 0) for entry in entries} == {"new"}
