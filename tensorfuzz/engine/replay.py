"""Running a saved finding again."""

from __future__ import annotations

import math
from dataclasses import replace

from tensorfuzz.engine import admission
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.repeating import INHERITED, count_failures
from tensorfuzz.engine.triggers import trigger_of
from tensorfuzz.model.finding import (
    Finding,
    Inconclusive,
    Mismatch,
    Passed,
    Unsupported,
    Verdict,
    combined,
    rank,
    same_kind,
)
from tensorfuzz.model.manner import has_grown
from tensorfuzz.oracle.judge import UNDEFINED

# A rare failure is tried for so many times the calls that it took, and at most so many CPU seconds.
_PERSISTENCE, _SECONDS = 10, 10.0


def _obstacle(harness: Harness, finding: Finding) -> str | None:
    """Why the entry cannot run here, if it cannot.

    An entry is data: it does not choose a device, what a compiler is told, or an import.
    """
    graphs = harness.graphs
    if graphs and finding.mismatch.symptom.startswith("GraphRejected") and not graphs.validator:
        return "it needs the validator that rejected its graph"
    for case in finding.calls:
        if case.device not in {"cpu", harness.target.device, *harness.runner.devices}:
            return f"{harness.backend.name} has no device {case.device!r}"
    lacking = admission.unavailable(finding, harness.mode, graphs.options if graphs else {})
    return lacking or admission.unoffered(harness.generator, finding)


def crash_trial(generator: CaseGenerator, finding: Finding) -> Trial | None:
    """The trial for an entry that is a crash on input with no defined result; else None."""
    is_one_crash = finding.severity == "crash" and len(finding.calls) == 1
    return generator.crash_trial(finding.case) if is_one_crash else None


def replay(harness: Harness, finding: Finding) -> Verdict:
    """The verdict on the finding's last call, after its earlier ones. Raises Unfit."""
    admission.check_calls(harness.generator, finding)
    if obstacle := _obstacle(harness, finding):
        return Unsupported(obstacle)
    if (undefined := crash_trial(harness.generator, finding)) is not None:
        trials = [undefined]
    else:
        trials = [t for case in finding.calls if (t := admission.prepared(harness.generator, case))]
    if len(trials) < len(finding.calls):
        return UNDEFINED
    if len(trials) > 1:
        harness.runner.restart()
    shared = bool(harness.runner.past.ops) and not harness.spec.policy.may_keep_state
    verdict = _as_filed(finding, harness.run(trials, in_sequence=True)[-1])
    if shared and isinstance(verdict, Mismatch) and not split_failures(finding, verdict, True)[0]:
        # It fails in a new way, and an earlier entry may have corrupted the worker.
        harness.runner.restart()
        verdict = _as_filed(finding, harness.run(trials, in_sequence=True)[-1])
        verdict = INHERITED if isinstance(verdict, Passed) else verdict
    if (isinstance(verdict, Passed) or verdict == UNDEFINED) and finding.mismatch.frequency:
        verdict = _persisted(harness, trials[-1], finding.mismatch)
    if finding.severity == "crash":
        # A process that has survived it may have a corrupt heap.
        harness.runner.restart()
    return verdict


def _as_filed(finding: Finding, verdict: Verdict) -> Verdict:
    """An entry that was filed as what a memory fault causes is replayed as that."""
    if not isinstance(verdict, Mismatch) or finding.kind == "memory":
        return verdict
    failures: list[Mismatch] = []
    for failure in verdict.failures:
        stands_for = any(effect.kind == finding.kind for effect in failure.explains)
        failures += [
            f for f in (failure.explains if stands_for else [failure]) if f not in failures
        ]
    return replace(combined(failures, verdict.unjudged), checked=verdict.checked)


def _persisted(harness: Harness, trial: Trial, rare: Mismatch) -> Verdict:
    """The verdict on a rare failure, from many calls, since one that passes says little."""
    failed, calls = rare.frequency or (1, 1)
    enough = _PERSISTENCE * calls // failed
    failures, made = count_failures(harness, trial, rare, enough, _SECONDS, 1)
    if failures:
        return failures[0]
    if failed > 1 and made >= enough:
        return UNDEFINED if trial.is_undefined else Passed()
    return Inconclusive("it is too rare a failure for a replay to rule it out")


def split_failures(
    finding: Finding, verdict: Mismatch, excused: bool
) -> tuple[Mismatch | None, list[Mismatch]]:
    """The failure that the entry stands for, if it is among them, and the others.

    An entry that is `excused` stands only for a failure that is like the one that was saved.
    """
    saved, failures = finding.mismatch, verdict.failures
    candidates = [one for one in failures if not excused or _is_as_saved(finding, one)]
    own = min(
        candidates, key=lambda f: (f.kind != saved.kind, f.symptom != saved.symptom), default=None
    )
    return own, [failure for failure in failures if failure is not own]


def _is_as_saved(finding: Finding, failure: Mismatch) -> bool:
    """False for another kind, exception or sign, and for a higher severity or far larger error."""
    saved, dtype = finding.mismatch, finding.case.dtype
    if not same_kind(failure.kind, saved.kind) or rank(failure.severity) > rank(saved.severity):
        return False
    if saved.evidence and failure.evidence and saved.manner(dtype) and failure.manner(dtype):
        # Another release may have saved a wider bound, beside which the error looks smaller.
        bound = min(abs(saved.evidence.bound), failure.evidence.bound)
        saved = replace(saved, evidence=replace(saved.evidence, bound=bound))
    then, now = saved.manner(dtype), failure.manner(dtype)
    if then is None or now is None:
        return failure.exception == saved.exception
    if saved.frequency is not None or (finding.seen and not finding.seen.steady):
        return finding.reach is None or finding.reach.admits(now)
    before, after = saved.evidence, failure.evidence
    assert before is not None
    assert after is not None
    if (before.position, before.indices) == (after.position, after.indices) and has_grown(
        before.got, after.got, before.expected
    ):
        return False
    return then.admits(now) and math.isinf(then.error) == math.isinf(now.error)


def as_replayed(finding: Finding, mismatch: Mismatch, version: str) -> Finding:
    """The entry, with its identity, and with what it does today."""
    versions = finding.versions | {finding.target.backend: version}
    mismatch = replace(mismatch, frequency=finding.mismatch.frequency)
    return replace(finding, mismatch=mismatch, versions=versions, saved_id=finding.id)


def seen_beside(harness: Harness, finding: Finding, mismatch: Mismatch) -> Finding:
    """A new finding for a failure that an entry's input shows and the entry does not stand for."""
    return Finding(
        op=finding.op,
        target=finding.target,
        mismatch=mismatch,
        calls=finding.calls,
        trigger=trigger_of(harness, finding.case, mismatch),
        versions=finding.versions | {finding.target.backend: harness.runner.version},
        notes=(f"Seen on the input of {finding.id}, which stands for another failure.",),
    )
