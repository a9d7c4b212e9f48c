"""The verdict on a guarded call: its memory faults, and its reruns under other conditions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tensorfuzz.guards.triton.watch import OVERFLOW
from tensorfuzz.model.case import FORWARD, Case
from tensorfuzz.model.finding import (
    STRAY_WRITE,
    Evidence,
    Mismatch,
    Verdict,
    combined,
    failure_like,
    rank,
)
from tensorfuzz.model.outcome import Observed, Raised, Returned
from tensorfuzz.oracle.expectation import Expectation

RACE = "a race between programs"
_NUMERIC = ("value", "gradient")
_Outcome = Returned | Raised


def judge_guarded(
    case: Case,
    outcome: _Outcome,
    expectation: Expectation,
    judge_alone: Callable[[_Outcome], Verdict],
) -> Verdict:
    """`judge_alone` gives the verdict on one outcome, without regard to what the guards saw."""
    verdict = judge_alone(outcome)
    first = _failures(verdict, outcome.observed)
    failures, passes_otherwise = list(first), False
    for rerun in outcome.observed.reruns:
        seen = rerun.observed
        theirs = _failures(judge_alone(rerun), seen)
        if seen.place and isinstance(rerun, Returned):
            shown = [f for f in (*theirs, *first) if f.kind in _NUMERIC]
            if shown:
                summary = f"{_element(case, expectation, rerun)} {seen.words}."
                # What is wrong under either poison is laid to this fault.
                fault = Mismatch(
                    "memory",
                    "wrong",
                    summary,
                    shown[0].evidence,
                    symptom=seen.symptom,
                    conditions=shown[0].conditions | {"guard": True},
                    explains=_effects([f for f in first if f.kind in _NUMERIC] or shown[:1]),
                )
                failures = [fault, *(f for f in failures if f.kind not in _NUMERIC)]
            continue
        if "config" in seen.conditions:
            passes_otherwise |= any(not _covers(theirs, failure) for failure in first)
        failures += [_placed(f, seen) for f in theirs if not _covers(failures, f)]
    if passes_otherwise:
        failures = [_placed(f, outcome.observed) if f in first else f for f in failures]
    if not failures:
        return verdict
    found = combined(failures, verdict.unjudged if isinstance(verdict, Mismatch) else ())
    return replace(found, checked=verdict.checked)


def _failures(verdict: Verdict, seen: Observed) -> list[Mismatch]:
    """The faults that the guards saw, and then the verdict's own failures."""
    own = verdict.failures if isinstance(verdict, Mismatch) else ()
    own = tuple(replace(failure, conditions=seen.conditions) for failure in own)
    stray = failure_like(verdict, Mismatch("mutation", "wrong", "", symptom=STRAY_WRITE))
    strays = "a write between elements" in seen.faults and stray is not None
    faults = [
        Mismatch(
            "memory",
            # It takes a tensor of 2**31 elements, which many kernels never meet.
            "edge" if symptom == OVERFLOW else "wrong",
            summary,
            Evidence("guard", got=symptom, expected="no fault"),
            symptom=symptom,
            conditions=seen.conditions | {"guard": True},
            explains=_effects([f for f in own if f.kind in (*_NUMERIC, *["mutation"] * strays)]),
        )
        for symptom, summary in seen.faults.items()
    ]
    return faults + [f for f in own if not (strays and f.kind == "mutation")]


def _effects(failures: list[Mismatch]) -> tuple[Mismatch, ...]:
    return tuple(replace(failure, is_arbitrary=True) for failure in failures)


def _covers(failures: list[Mismatch], other: Mismatch) -> bool:
    return any(f.kind == other.kind and rank(f.severity) >= rank(other.severity) for f in failures)


def _placed(failure: Mismatch, seen: Observed) -> Mismatch:
    """A failure that only some runs had, with the conditions that it needs."""
    if failure.severity == "imprecise":
        return failure
    if "order" in seen.conditions:
        summary = f"{failure.summary} It fails when the programs {seen.words}"
        return replace(failure, summary=summary, symptom=RACE)
    if seen.conditions.keys() & {"poison", "spread"}:
        return failure
    summary = (
        f"{failure.summary} Not every autotune configuration fails. This is {seen.configuration}."
    )
    return replace(failure, summary=summary)


def _element(case: Case, expectation: Expectation, rerun: Returned) -> str:
    part, position, flat = rerun.observed.place
    result = getattr(rerun, part)[position]
    if part == "outputs":
        name = expectation.output_name(position)
    elif case.derivative_kind in FORWARD:
        name = f"the tangent of {expectation.output_name(position)}"
    else:
        name = f"d{case.wrt[position]}"
    shape = result.values.shape
    return f"{name}[{','.join(map(str, np.unravel_index(flat, shape)))}]" if any(shape) else name
