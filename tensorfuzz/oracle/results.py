"""The verdict on what a target returned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import (
    NON_FINITE,
    NOTHING,
    Inconclusive,
    Mismatch,
    Passed,
    Verdict,
    combined,
)
from tensorfuzz.model.outcome import Returned
from tensorfuzz.oracle.derivatives import judge_derivatives
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.structure import (
    aliases,
    comparable,
    misplaced_outputs,
    misshapen_outputs,
    mutations,
)
from tensorfuzz.oracle.values import judge_values


def judge_results(expectation: Expectation, case: Case, outcome: Returned) -> Verdict:
    """Every check of a case. A mismatch holds all that failed.

    `case` has the arguments that `expectation` was made for, and may add a derivative.
    """
    verdicts: list[Verdict] = [*misplaced_outputs(case, outcome)]
    for mismatch in _distinct(expectation, misshapen_outputs(expectation, outcome)):
        # Values can decide a shape, as in `nonzero`.
        sized = mismatch.kind == "shape" and expectation.spec.policy.part_of_framework
        if sized and any(
            not any(misshapen_outputs(r, outcome)) for r in expectation.other_readings()
        ):
            verdicts.append(Inconclusive("the framework flushes subnormals to zero"))
        else:
            verdicts.append(
                replace(mismatch, severity="edge") if sized and edge_inputs(case) else mismatch
            )
    unjudged: set[str] = set()
    if verdicts:
        unjudged, outcome = comparable(expectation, outcome)
    verdicts += [*mutations(expectation.spec, case, outcome), *aliases(expectation, outcome)]
    with np.errstate(all="ignore"):
        if "value" not in unjudged:
            verdicts += _gathered(expectation, judge_values(expectation, outcome.outputs))
        if case.derivative is not None and "gradient" not in unjudged:
            is_right = all(
                v.kind in ("mutation", "alias") for v in verdicts if isinstance(v, Mismatch)
            )
            is_lost = any(map(_is_lost_with_an_excuse, verdicts))
            for verdict in _gathered(
                expectation, judge_derivatives(expectation, case.derivative, outcome, is_lost)
            ):
                if isinstance(verdict, Mismatch) and is_right:
                    verdict = replace(verdict, summary=f"{verdict.summary} The output is right.")
                elif isinstance(verdict, Inconclusive):
                    unjudged.add("gradient")
                verdicts.append(verdict)
    return combined(_told_apart(verdicts) if len(verdicts) > 1 else verdicts, unjudged)


def _is_lost_with_an_excuse(verdict: Verdict) -> bool:
    return (
        isinstance(verdict, Mismatch)
        and (verdict.kind, verdict.severity) == ("value", "imprecise")
        and verdict.symptom.endswith(NON_FINITE)
    )


def _distinct(expectation: Expectation, each: Iterable[Mismatch]) -> Iterator[Mismatch]:
    """For a built-in op, the first of each kind: its outputs are misshapen for one reason."""
    kinds = set()
    for mismatch in each:
        if expectation.spec.policy.separates_results or mismatch.kind not in kinds:
            yield mismatch
        kinds.add(mismatch.kind)


def _gathered(expectation: Expectation, each: Iterable[Verdict]) -> list[Verdict]:
    """The verdict on all outputs, or on all gradients. For a user's function, each that fails.

    A built-in op is one kernel, so all its wrong outputs, or gradients, are one failure.
    """
    verdicts = list(each)
    whole = combined(verdicts)
    if isinstance(whole, Passed):
        return [whole]
    if isinstance(whole, Mismatch):
        first, *others = whole.failures
        others = others if expectation.spec.policy.separates_results else []
        return [first, *(replace(other, checked=NOTHING) for other in others)]
    # Whether the case is inconclusive is decided by its elements, whichever result they are in.
    is_judged = whole.checked.judged >= whole.checked.inconclusive
    closeness = max((one.closeness for one in verdicts if isinstance(one, Passed)), default=0.0)
    return [Passed(closeness, whole.checked) if is_judged else whole]


def _told_apart(verdicts: list[Verdict]) -> Iterator[Verdict]:
    """A second failure of one kind gets a symptom of its own, so that one waiver covers one."""
    seen = set()
    for verdict in verdicts:
        if isinstance(verdict, Mismatch) and verdict.evidence and verdict.severity != "imprecise":
            if (key := (verdict.kind, verdict.symptom)) in seen:
                where = f"{verdict.evidence.source} {verdict.evidence.position}"
                verdict = replace(verdict, symptom=f"also in {where}")
            seen.add(key)
        yield verdict
