"""The verdict on what a target returned."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from tensorfuzz.model.case import Case, substitute
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Evidence, Mismatch, Passed, Verdict, rank
from tensorfuzz.model.outcome import Returned
from tensorfuzz.oracle.derivatives import judge_derivatives
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.severity import HALF_INTERMEDIATES, grade, may_round_in_half
from tensorfuzz.oracle.values import judge_values, worst
from tensorfuzz_strategies.numerics import FLOATING, INTEGER, cast, float_info, real_dtype

# The kinds and symptoms of imprecise findings.
Reported = Collection[tuple[str, str]]


def judge(
    expectation: Expectation, case: Case, outcome: Returned, reported: Reported = ()
) -> Verdict:
    """`case` has the arguments that `expectation` was made for, and may add a derivative.

    No time is spent on establishing again the imprecisions that have been `reported`.
    """
    for position, device in outcome.misplaced:
        evidence = Evidence("device", position, (), device, case.device.removesuffix(":0"))
        summary = f"Output {position} is on {device}, expected on {case.device}."
        return Mismatch("dtype", "wrong", summary, evidence, symptom="wrong device")
    if (mismatch := _structure(expectation, outcome)) is not None:
        # Values can decide a shape, as in `nonzero`.
        sized = mismatch.kind == "shape" and expectation.spec.catalogue
        return grade(expectation, case, mismatch, Passed) if sized else mismatch
    if (mismatch := _mutation(case, outcome)) is not None:
        return mismatch
    with np.errstate(all="ignore"):
        verdict = _graded(expectation, case, outcome, "value", reported)
        failed = isinstance(verdict, Mismatch) and verdict.severity != "imprecise"
        if case.derivative is None or failed:
            return verdict
        derivative = _graded(expectation, case, outcome, "gradient", reported)
    if isinstance(derivative, Mismatch) and not isinstance(verdict, Mismatch):
        derivative = replace(derivative, summary=f"{derivative.summary} The output is right.")
    return worst([verdict, derivative])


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


def _structure(expectation: Expectation, outcome: Returned) -> Mismatch | None:
    count, wanted = len(outcome.outputs), len(expectation.outputs)
    if count != wanted:
        evidence = Evidence("count", got=count, expected=wanted)
        return Mismatch(
            "shape", "wrong", f"There are {count} outputs, expected {wanted}.", evidence
        )
    for position, (result, expected, dtype) in enumerate(
        zip(outcome.outputs, expectation.outputs, expectation.dtypes)
    ):
        name = f"Output {position}" if count > 1 else "The output"
        if result.values.shape != expected.shape:
            got, right = str(list(result.values.shape)), str(list(expected.shape))
            evidence = Evidence("shape", position, (), got, right)
            return Mismatch(
                "shape", "wrong", f"{name} has shape {got}, expected {right}.", evidence
            )
        if result.dtype != dtype and not (dtype == "integer" and result.dtype in INTEGER):
            evidence = Evidence("dtype", position, (), result.dtype, dtype)
            return Mismatch(
                "dtype", "wrong", f"{name} is {result.dtype}, expected {dtype}.", evidence
            )
    return None


def _mutation(case: Case, outcome: Returned) -> Mismatch | None:
    names: list[str | None] = [f"its input {path}" for path in case.tensors]
    if case.form == "inplace":
        names[0] = None
    names += [None] * (case.out is not None) + ["the upstream gradient"] * len(case.upstream)
    names += ["a tangent"] * len(case.tangents)
    for position in outcome.mutated:
        if names[position] is not None:
            summary = f"The call changed {names[position]}."
            return Mismatch("mutation", "wrong", summary, Evidence("input", position))
    return None
