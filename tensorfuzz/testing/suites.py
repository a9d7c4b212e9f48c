"""Test functions, made for a module to hold, that fuzz the catalogue or replay a corpus."""

from __future__ import annotations

import atexit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import hypothesis
import pytest

from tensorfuzz.backends.registry import (
    expand_target,
    get_backend,
    is_available,
    missing_extra,
    missing_message,
)
from tensorfuzz.campaign.batches import Batch
from tensorfuzz.campaign.config import read_config, several
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.replaying import replay_entry
from tensorfuzz.corpus.store import Corpus, Entry, Unreadable
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import SEVERITIES, id_stem
from tensorfuzz.model.run import Run
from tensorfuzz.model.target import Target
from tensorfuzz.ops import loading
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.oracle.judge import UNDEFINED
from tensorfuzz.report.failure import describe
from tensorfuzz.testing.coverage import too_little
from tensorfuzz.testing.errors import Failure
from tensorfuzz.testing.journal import JOURNAL
from tensorfuzz.testing.running import resolve_seed
from tensorfuzz_strategies.spelling import unknown_name


@cache
def _job(pythons: tuple[tuple[str, str], ...]) -> Job:
    """Tests share their workers, since importing a framework takes seconds."""
    job = Job(dict(pythons))
    atexit.register(job.close)
    return job


def _options(
    corpus: str | Path | None, python: Mapping[str, str] | None, fail_on: str | None
) -> Options:
    """Arguments win over [tool.tensorfuzz]."""
    config = read_config()
    loading.load(config.get("load", ()))
    fail_on = fail_on or config.get("fail-on", Options.fail_on)
    if fail_on not in SEVERITIES:
        raise UsageError(unknown_name("severity", str(fail_on), SEVERITIES))
    return Options(
        corpus=Path(corpus or config.get("corpus", Options.corpus)),
        pythons=config.get("python", {}) | dict(python or {}),
        fail_on=fail_on,
    )


def _conclude(run: Run) -> None:
    __tracebackhide__ = True
    failing = [failed for failed in run.findings if failed.finding.fails(run.fail_on)]
    if failing:
        text = "\n\n".join(describe(failed.finding, failed.path) for failed in failing)
        raise Failure(text, failing[0].finding)
    if run.faults:
        raise UsageError("\n".join(run.faults))


def catalogue_tests(
    targets: str | Sequence[str] = (),
    *,
    ops: str | Sequence[str] = (),
    dtypes: str | Sequence[str] = (),
    corpus: str | Path | None = None,
    python: Mapping[str, str] | None = None,
    fail_on: str | None = None,
    upstream: bool = True,
    settings: hypothesis.settings | None = None,
) -> Callable[..., None]:
    """One test for each op and target: `test_ops = catalogue_tests("torch", ops="*norm")`.

    The options are those of `tensorfuzz run`, and the Hypothesis profile sets the number of draws.
    """
    options = _options(corpus, python, fail_on)
    options = replace(options, ops=several(ops), dtypes=several(dtypes), upstream=upstream)
    named = [target for text in several(targets) for target in expand_target(text)]
    pairs = [
        pytest.param(spec.name, target, id=f"{spec.name}-{target}")
        for target in named or options.chosen_targets()
        for spec in options.chosen_ops()
        if spec.name in get_backend(target.backend).ops
        and set(spec.dtypes) & set(options.chosen_dtypes())
    ]
    if not pairs:
        raise UsageError("None of these ops takes these dtypes on these targets.")

    @pytest.mark.parametrize(("op", "target"), pairs)
    def test(op: str, target: Target) -> None:
        __tracebackhide__ = True
        if not is_available(backend := get_backend(target.backend), options.pythons):
            pytest.skip(missing_message(backend))
        if target.backend not in options.pythons and (reason := missing_extra(target)):
            pytest.skip(reason)
        _fuzz(op, target, options, hypothesis.settings() if settings is None else settings)

    return test


def _fuzz(op: str, target: Target, options: Options, settings: hypothesis.settings) -> None:
    __tracebackhide__ = True
    job, ledger = _job(tuple(options.pythons.items())), Ledger(options, lambda run, failed: None)
    entries, unreadable = ledger.corpus.load(f"{id_stem(op)}-*")
    ledger.run.faults += map(str, unreadable)
    for entry in entries:
        if (entry.finding.op, entry.finding.target) == (op, target):
            replay_entry(entry, options, job, ledger)
    dtypes = tuple(dtype for dtype in catalogue()[op].dtypes if dtype in options.chosen_dtypes())
    seed, masks = resolve_seed(None, settings, op), ledger.masks(op, target)
    batch = Batch(op, target, seed, 0, settings.max_examples, dtypes, masks, simplest=True)
    result = replace(batch, upstream=options.upstream)(job)
    for found in result.findings:
        ledger.generated(found)
    ledger.run.faults += [result.fault] if result.fault else []
    JOURNAL.record(result.tally, [])
    _conclude(ledger.run)
    # Input with no defined result is run besides the rest, and says nothing of how well they went.
    vague = result.tally.inconclusive.copy()
    del vague[UNDEFINED.reason]
    if result.tally.unsupported and not (result.tally.cases or vague):
        pytest.skip(f"unsupported: {result.tally.unsupported.most_common(1)[0][0]}")
    if (failure := too_little(op, result.tally.cases, vague)) is not None:
        raise failure


def corpus_tests(
    corpus: str | Path | None = None,
    *,
    python: Mapping[str, str] | None = None,
    fail_on: str | None = None,
) -> Callable[..., None]:
    """One test for each entry: `test_corpus = corpus_tests("tests/corpus")`.

    An entry that is known, or below `fail_on`, is an expected failure. A known one that starts to
    pass is reported as XPASS.
    """
    options = replace(_options(corpus, python, fail_on), upstream=False)
    if corpus is not None and not options.corpus.is_dir():
        raise UsageError(f"There is no corpus at {options.corpus.absolute()}.")
    entries, unreadable = Corpus(options.corpus).load()
    everything: list[Entry | Unreadable] = [*entries, *unreadable]

    @pytest.mark.parametrize("entry", [pytest.param(e, id=e.path.stem) for e in everything])
    def test(entry: Entry | Unreadable, request: pytest.FixtureRequest) -> None:
        __tracebackhide__ = True
        if isinstance(entry, Unreadable):
            raise UsageError(str(entry))
        ledger, finding = Ledger(options, lambda run, failed: None), entry.finding
        replay_entry(entry, options, _job(tuple(options.pythons.items())), ledger)
        _conclude(ledger.run)
        for skipped in ledger.run.skipped:
            pytest.skip(skipped.reason)
        if ledger.run.failed:
            pytest.xfail(finding.reason or f"{finding.severity}: {finding.mismatch.summary}")
        if finding.status == "known":
            then = finding.versions.get(finding.target.backend, "?")
            now = ledger.run.passed[finding.id].version
            reason = f"now passes on {now}, and failed on {then}: mark it fixed"
            request.applymarker(pytest.mark.xfail(reason=reason))
            JOURNAL.record(ledger.run.total(), [f"{finding.id} {reason}."])

    return test
