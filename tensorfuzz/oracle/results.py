"""The verdict on what a target returned."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from tensorfuzz.model.case import Case, substitute
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Inconclusive, Mismatch, Passed, Verdict, combined, rank
from tensorfuzz.model.outcome import Returned
from tensorfuzz.oracle.derivatives import judge_derivatives
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.severity import HALF_INTERMEDIATES, grade, may_round_in_half
from tensorfuzz.oracle.structure import (
    comparable,
    misplaced_outputs,
    misshapen_outputs,
    mutations,
    stand_in,
)
from tensorfuzz.oracle.values import judge_values
from tensorfuzz_strategies.numerics import FLOATING, cast, float_info, real_dtype

# The kinds and symptoms of imprecise findings.
Reported = Collection[tuple[str, str]]


def judge_results(
    expectation: Expectation, case: Case, outcome: Returned, reported: Reported = ()
) -> Verdict:
    """Every check of a case. A mismatch holds all that failed.

    `case` has the arguments that `expectation` was made for, and may add a derivative.
    No time is spent on establishing again the imprecisions that have been `reported`.
    """
    verdicts: list[Verdict] = [*misplaced_outputs(case, outcome)]
    for mismatch in misshapen_outputs(expectation, outcome):
        # Values can decide a shape, as in `nonzero`.
        sized = mismatch.kind == "shape" and expectation.spec.catalogue
        verdicts.append(grade(expectation, case, mismatch, Passed) if sized else mismatch)
    unjudged: set[str] = set()
    if verdicts:
        unjudged, outcome = comparable(expectation, outcome)
    verdicts += mutations(case, outcome)
    with np.errstate(all="ignore"):
        if "value" not in unjudged:
            verdicts += _each_output(expectation, case, outcome, reported)
        if case.derivative is not None and "gradient" not in unjudged:
            is_right = not any(isinstance(v, Mismatch) and v.kind != "mutation" for v in verdicts)
            for verdict in _each_derivative(expectation, case, outcome, reported):
                if isinstance(verdict, Mismatch) and is_right:
                    verdict = replace(verdict, summary=f"{verdict.summary} The output is right.")
                elif isinstance(verdict, Inconclusive):
                    unjudged.add("gradient")
                verdicts.append(verdict)
    return combined(_told_apart(verdicts), unjudged)


def _each_output(
    expectation: Expectation, case: Case, outcome: Returned, reported: Reported
) -> Iterator[Verdict]:
    """The verdict on the outputs. For a user's function, then each further output that fails."""
    yield (verdict := _graded(expectation, case, outcome, "value", reported))
    outputs, left = list(outcome.outputs), set(range(len(outcome.outputs)))
    while len(left) > 1 and (position := _blamed(expectation, verdict)) in left:
        left.remove(position)
        outputs[position] = stand_in(expectation, position)
        verdict = _graded(expectation, case, Returned(tuple(outputs)), "value", reported)
        if _blamed(expectation, verdict) in left:
            yield verdict


def _each_derivative(
    expectation: Expectation, case: Case, outcome: Returned, reported: Reported
) -> Iterator[Verdict]:
    """The verdict on the derivative. For a user's function, then each further wrong gradient."""
    yield (verdict := _graded(expectation, case, outcome, "gradient", reported))
    results = dict(zip(case.wrt, outcome.derivatives)) if case.derivative_kind == "reverse" else {}
    while len(results) > 1 and (position := _blamed(expectation, verdict)) >= 0:
        del results[case.wrt[position]]
        rest = replace(outcome, derivatives=tuple(results.values()))
        verdict = _graded(
            expectation, case.with_derivative(wrt=tuple(results)), rest, "gradient", reported
        )
        if isinstance(verdict, Mismatch) and verdict.evidence is not None:
            position = case.wrt.index(list(results)[verdict.evidence.position])
            verdict = replace(verdict, evidence=replace(verdict.evidence, position=position))
            yield verdict


def _blamed(expectation: Expectation, verdict: Verdict) -> int:
    """The position of the result that failed, if the others are to be judged without it; else -1.

    A built-in op is one kernel, so all its wrong outputs, or gradients, are one failure.
    """
    if expectation.spec.catalogue or not isinstance(verdict, Mismatch) or not verdict.evidence:
        return -1
    return verdict.evidence.position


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


def _graded(
    expectation: Expectation, case: Case, outcome: Returned, kind: str, reported: Reported
) -> Verdict:
    def compare(reading: Expectation, in_half: bool = False) -> Verdict:
        accumulate = reading.narrowest if in_half else None
        if kind == "value":
            return judge_values(reading, outcome.outputs, accumulate)
        fine = not in_half and (kind, "") not in reported
        return judge_derivatives(reading, case, outcome.derivatives, accumulate, fine)

    def graded(reading: Expectation) -> Verdict:
        verdict = compare(reading)
        if not isinstance(verdict, Mismatch):
            return verdict
        return grade(reading, case, verdict, lambda: compare(reading, in_half=True))

    lenient = (kind, HALF_INTERMEDIATES) in reported and may_round_in_half(expectation)
    if lenient and isinstance(verdict := compare(expectation, in_half=True), Passed):
        return verdict
    verdict = graded(expectation)
    for reading in _other_readings(expectation) if isinstance(verdict, Mismatch) else ():
        other = graded(reading)
        if not isinstance(other, Mismatch):
            return other
        assert isinstance(verdict, Mismatch)
        verdict = other if rank(other.severity) < rank(verdict.severity) else verdict
    return verdict


def _other_readings(expectation: Expectation) -> Iterator[Expectation]:
    """Inputs as a target may see them: Python scalars rounded, subnormals flushed."""
    case, args = expectation.case, expectation.args
    dtype = real_dtype(expectation.narrowest or case.dtype)
    if dtype not in FLOATING:
        return
    changes: list[dict[str, object]] = []
    # In an elementwise op a large integer is an operand, and no axis or size.
    scalars = {
        name: value
        for name, value in args.items()
        if isinstance(value, float)
        or (expectation.spec.elementwise and isinstance(value, int) and abs(value) > 256)
    }
    for narrow in dict.fromkeys([dtype, "float64" if dtype == "float64" else "float32"]):
        rounded = {name: float(cast(float(value), narrow)) for name, value in scalars.items()}
        if any(rounded[name] != value for name, value in scalars.items() if value == value):
            changes.append(dict(rounded))
    if expectation.contract.flushes_subnormals and dtype != "float16":
        tiny = float_info(dtype).tiny
        small = {p: (np.abs(a) < tiny) & (a != 0) for p, a in expectation.point.items()}
        if any(mask.any() for mask in small.values()):
            changes.append({p: np.where(small[p], a * 0, a) for p, a in expectation.point.items()})
    for change in changes:
        with contextlib.suppress(OracleError):
            reading = Expectation(expectation.contract, case, substitute(args, change))
            if [a.shape for a in reading.outputs] == [a.shape for a in expectation.outputs]:
                yield reading
