"""The verdict on one case. Judging runs nothing, and depends on its arguments alone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tensorfuzz.backends.refusals import gist, rejects_call, rejects_scalar
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import (
    INVALID,
    Inconclusive,
    Mismatch,
    Passed,
    Unsupported,
    Verdict,
    combined,
)
from tensorfuzz.model.outcome import UNGUARDED, Died, Outcome, Raised, Returned
from tensorfuzz.model.policy import Policy
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.guarded import judge_guarded
from tensorfuzz.oracle.results import judge_results

_NO_RESULT = frozenset({"value", "gradient"})
UNDEFINED = Inconclusive("the op has no defined result for this input")
_WRAPPED = Inconclusive("neither a Python scalar nor the result fits the dtype")


class Circumstances(NamedTuple):
    """What bears on a verdict, and shows neither in the case nor in its outcome."""

    # The backend's name, for messages.
    backend: str = "the framework"
    # A Python scalar operand lies beyond the range of the case's dtype.
    scalar_out_of_range: bool = False
    # For an exception: what the target lacks, if it also refuses the simplest call of this kind.
    gap: str | None = None
    # For an exception: its wording is the one with which this mode reports a missing kernel.
    missing_kernel: bool = False


_ORDINARY = Circumstances()


def judge(
    case: Case,
    outcome: Outcome,
    policy: Policy,
    expectation: Expectation | None,
    circumstances: Circumstances = _ORDINARY,
) -> Verdict:
    """The verdict on what a target did with `case`.

    `expectation` holds the reference's results. It is None for a call that must be refused,
    and for input with no defined result, on which only a crash or a hang is a failure.
    """
    if isinstance(outcome, Died):
        return _death(case, outcome)
    alone = partial(_judge_alone, case, policy, expectation, circumstances)
    if outcome.observed is UNGUARDED or expectation is None:
        return alone(outcome)
    return judge_guarded(case, outcome, expectation, alone)


def _judge_alone(
    case: Case,
    policy: Policy,
    expectation: Expectation | None,
    circumstances: Circumstances,
    outcome: Returned | Raised,
) -> Verdict:
    refusal = None
    if isinstance(outcome, Raised):
        refusal = _refusal(case, outcome, policy, circumstances)
    if expectation is None and case.invalid is None:
        return refusal if isinstance(refusal, Unsupported) else UNDEFINED
    if isinstance(outcome, Raised):
        masks = expectation.spec.masks if expectation else ()
        return refusal or _error(case, outcome, circumstances.backend, masks)
    if expectation is None:
        assert case.invalid is not None
        summary = f"It accepted {case.invalid}, which it should refuse."
        return Mismatch("error", "wrong", summary, symptom=INVALID + case.invalid)
    return _results(case, outcome, expectation, circumstances.scalar_out_of_range)


def _death(case: Case, died: Died) -> Mismatch:
    symptom = INVALID + case.invalid if case.invalid else ""
    summary = f"The process {died.message}."
    return Mismatch(died.kind, "crash", summary, symptom=symptom, unjudged=_NO_RESULT)


def _refusal(
    case: Case, raised: Raised, policy: Policy, circumstances: Circumstances
) -> Passed | Unsupported | None:
    """The verdict on an exception that is a recognised refusal, and None for any other."""
    if not policy.may_refuse:
        # A gist would leave out the very dtype that an input cannot have.
        return Unsupported(raised.message[:100]) if raised.declined else None
    if circumstances.gap is not None or raised.declined:
        return Unsupported(circumstances.gap or gist(raised))
    if case.invalid is not None and rejects_call(raised):
        return Passed()
    if circumstances.scalar_out_of_range and rejects_scalar(raised):
        return Passed()
    # One path of an op may need a kernel that the simplest call does without.
    return Unsupported(gist(raised)) if circumstances.missing_kernel else None


def _error(case: Case, raised: Raised, backend: str, masks: tuple[str, ...]) -> Mismatch:
    message = " ".join(raised.message.split())[:400]
    summary = {
        "inputs": f"Making its inputs raised {raised.exception}: {message}",
        "call": f"It raised {raised.exception}: {message}",
        "result": f"{message}, not a tensor of {backend}.",
    }[raised.stage]
    severity = "edge" if edge_inputs(case, masks=masks) else "wrong"
    return Mismatch("error", severity, summary, symptom=gist(raised), unjudged=_NO_RESULT)


def _results(
    case: Case, returned: Returned, expectation: Expectation, scalar_out_of_range: bool
) -> Verdict:
    verdict = judge_results(expectation, case, returned)
    if not (scalar_out_of_range and isinstance(verdict, Mismatch)):
        return verdict
    # Where neither fits, wrapping the scalar first is as good as wrapping the result.
    each = (_WRAPPED if expectation.wraps_at(one) else one for one in verdict.failures)
    return replace(combined(each, verdict.unjudged), checked=verdict.checked)
