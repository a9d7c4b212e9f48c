"""Judging outputs. Work is spent only on elements that a cheaper bound could not clear."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.model.finding import (
    NON_FINITE,
    Evidence,
    Inconclusive,
    Mismatch,
    Passed,
    Verdict,
    combined,
)
from tensorfuzz.model.outcome import Result
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.noise import smaller_part_moved
from tensorfuzz.oracle.precision import Precision, distance, finite_size
from tensorfuzz.oracle.wording import element_name, versus
from tensorfuzz_strategies.numerics import COMPLEX, INEXACT, Array, as_real, cast, float_info, widen

# After these many jitter samples, look whether more are needed.
_CHECKPOINTS = (2, 4, 8, 16, 32)
# A sampled maximum understates the true one.
MARGIN = 2.0
# A bound above this share of the expected size means nothing.
MEANINGFUL = 1 / 8
_ILL_CONDITIONED = Inconclusive("ill-conditioned input")


def worst(verdicts: list[Verdict]) -> Verdict:
    """The most severe mismatch; else inconclusive if any is."""
    verdict = combined(verdicts)
    return verdict.failures[0] if isinstance(verdict, Mismatch) else verdict


def preferring(places: Array, preferred: Array) -> Array:
    """Those of the places that are preferred, or all if none is."""
    both = places & preferred
    return both if both.any() else places


def judge_values(
    expectation: Expectation, results: tuple[Result, ...], accumulate: str | None
) -> Verdict:
    outputs = tuple(widen(result.values) for result in results)
    dtypes = [result.dtype for result in results]
    if expectation.spec.observe is not None:
        try:
            outputs = expectation.observe(outputs)
        except (IndexError, ValueError) as error:
            return Mismatch("value", "wrong", f"The result cannot be right: {error}.")
        floats = expectation.narrowest or "float64"
        dtypes = [floats if a.dtype.kind in "fc" else str(a.dtype) for a in expectation.observed]
    verdicts: list[Verdict] = []
    for position, (got, dtype) in enumerate(zip(outputs, dtypes)):
        expected = expectation.observed[position]
        name = f"output{position}" if len(outputs) > 1 else "output"
        name = name if expectation.spec.observe is None else f"property{position}"
        comparison = _Comparison(expectation, position, name, got)
        if got.shape != expected.shape:
            verdicts.append(Mismatch("value", "wrong", f"The {name} has the wrong shape."))
        elif dtype not in INEXACT or expectation.spec.exact:
            verdicts.append(comparison.exactly(dtype, accumulate))
        else:
            verdicts.append(comparison.roughly(expectation.precision(dtype, got.size, accumulate)))
    return worst(verdicts)


class _Comparison:
    def __init__(self, expectation: Expectation, position: int, name: str, got: Array) -> None:
        self.expectation, self.spec = expectation, expectation.spec
        self.position, self.name, self.got = position, name, got
        self.expected = expectation.observed[position]
        self._by_parts: Array | None = None

    def exactly(self, dtype: str, accumulate: str | None) -> Verdict:
        expected = widen(cast(self.expected, dtype))
        failed = self.got != expected
        if not failed.any():
            return Passed()
        bound = np.zeros(expected.shape)
        if dtype in INEXACT:
            info = float_info(dtype)
            bound = bound + finite_size(expected) * info.eps * (self.spec.ulps or 0)
            if self.expectation.contract.flushes_subnormals:
                subnormal = np.abs(as_real(expected)) < info.tiny
                bound = bound + info.tiny * (subnormal.any(-1) if dtype in COMPLEX else subnormal)
            error = distance(self.got, expected, np.inf)
            if dtype in COMPLEX:
                # One part may overflow while the other is flushed.
                got, right = (as_real(values.astype(complex)) for values in (self.got, expected))
                error = np.minimum(error, distance(got, right, np.inf).max(-1))
            failed &= error > bound
        elif not self.spec.exact and self.expectation.point:
            # An index or a mask that was computed from floats may hinge on their rounding.
            precision = self.expectation.precision(
                self.expectation.case.dtype, expected.size, accumulate
            )
            samples = (self._sample(index, precision) for index in range(_CHECKPOINTS[-1]))
            for sample in samples:
                failed &= sample == self.expected
                if not failed.any():
                    return Inconclusive("rounding could change an integer result")
        if not failed.any():
            return Passed()
        failed = preferring(failed, ~self.expectation.at_edges())
        return self._mismatch(int(np.argmax(failed)), expected, bound, "wrong", np.inf)

    def _sample(self, index: int, precision: Precision) -> Array:
        point = self.expectation.jitter(index, precision)
        outputs = self.expectation.evaluate(point, (index, precision))
        try:
            return self.expectation.observe(outputs, point)[self.position]
        except (IndexError, ValueError):
            return np.full(self.expected.shape, np.nan)

    def roughly(self, precision: Precision) -> Verdict:
        got, expected = self.got, self.expected
        if expected.dtype.kind not in "fc":
            expected = self.expected = expected.astype(float)
        relative = precision.rounding + precision.slack
        size = np.abs(expected)
        used = (np.abs(got - expected) / (relative * size + precision.underflow)).max(initial=0)
        if used <= 1:
            wide = relative >= MEANINGFUL
            return Inconclusive("the bound is too wide") if wide else Passed(float(used))
        size = finite_size(expected)
        error = distance(got, expected, precision.largest)
        tight = relative * size + precision.underflow
        if self.spec.normwise:
            tight = tight + precision.slack * size.max(initial=0)
        unknown = np.zeros(expected.shape, bool)
        if not self.spec.catalogue and all(
            np.isfinite(a).all() for a in self.expectation.point.values()
        ):
            # A user's reference may overflow or leave its domain; that proves nothing either way.
            unknown = ~np.isfinite(expected)
        bound = np.where(unknown | self.expectation.flushed, np.inf, tight)
        floor = least = precision.slack * min(1.0, self.expectation.largest_input)
        if not self.expectation.is_one_call:
            # Formulas such as x - logsumexp(x) round a value that is as large as their input.
            floor = max(floor, precision.step_noise * self.expectation.largest_input)
        for index in range(_CHECKPOINTS[-1]):
            if index == 0 or index in _CHECKPOINTS:
                excess = error - bound
                # What is within the floor fails nothing, so it earns less confirmation.
                if not (excess > (floor if index >= 8 else 0)).any():
                    break
            bound = np.maximum(bound, tight + MARGIN * self._spread(index, precision))
        failed = error > bound
        if failed.any() and not self.spec.elementwise:
            # Where rounding alone can outgrow the whole result, no finite number is provably wrong;
            # where it can outgrow the dtype, no other is.
            chaotic = (bound > max(size.max(), least * 1024)) & np.isfinite(got)
            if (chaotic | (bound > precision.largest))[failed].all():
                return _ILL_CONDITIONED
        if failed.any():
            return self._failure(failed, error, bound, floor, precision)
        typical = np.maximum(size, size.mean() if not self.spec.elementwise else 0)
        vague = unknown | (
            (error > tight) & (bound > MEANINGFUL * np.maximum(typical, least * 1024))
        )
        if 2 * vague.sum() > vague.size:
            finite = 2 * unknown.sum() <= unknown.size
            return _ILL_CONDITIONED if finite else Inconclusive("the reference is not finite")
        return Passed(float(np.fmax.reduce(error / bound, axis=None, initial=0)))

    def _spread(self, index: int, precision: Precision) -> Array:
        sample = self._sample(index, precision)
        spread = distance(sample, self.expected, np.inf)
        if self.expectation.is_one_call:
            # The input is exact, so a step across the edge of the domain excuses nothing.
            finite = np.isfinite(spread)
            if finite.all():
                return spread
            if self._by_parts is None:
                self._by_parts = self._spread_by_parts(precision)
            return np.where(finite, spread, self._by_parts)
        if index % 4 == 2 and index > 4 and self.spec.observe is None:
            spread = np.maximum(spread, self.expectation.own_error(index, precision, self.position))
        # Rounding may step out of the domain, but that cannot excuse a finite wrong value.
        return np.where(np.isnan(sample) & np.isfinite(self.got + self.expected), 0, spread)

    def _spread_by_parts(self, precision: Precision) -> Array:
        """Jitter spills a huge part of a complex input into the other, and cosh then overflows."""
        point = {
            path: smaller_part_moved(values, precision.jitter)
            for path, values in self.expectation.point.items()
            if values.dtype.kind == "c"
        }
        if not point:
            return np.zeros(())
        return finite_size(self.expectation.evaluate(point)[self.position] - self.expected)

    def _failure(
        self, failed: Array, error: Array, bound: Array, floor: Any, precision: Precision
    ) -> Mismatch:
        if (error > bound + floor).any():
            floor = np.maximum(floor, precision.slack * self._unsaturated())
        beyond = error > bound + floor
        severity = "wrong" if beyond.any() else "imprecise"
        failed, bound = (beyond, bound + floor) if beyond.any() else (failed, bound)
        excess = np.where(preferring(failed, ~self.expectation.at_edges()), error / bound, 0)
        index = int(np.argmax(excess))
        return self._mismatch(index, self.expected, bound, severity, float(excess.flat[index]))

    def _unsaturated(self) -> Array:
        """The output's size with an input pulled out of its tail.

        1 + erf(x) has only absolute accuracy at x = -5, and gelu(x) * y scales that error by y.
        """
        size = np.zeros(self.expected.shape)
        point = self.expectation.point
        for path, values in point.items() if len(point) > 1 and not self.spec.catalogue else ():
            tail = (np.abs(values) > 1) & (np.abs(values) < 32)
            outputs = self.expectation.evaluate({path: np.where(tail, 1, values)})
            size = np.maximum(size, finite_size(outputs[self.position]))
        return size

    def _mismatch(
        self, index: int, expected: Array, bound: Array, severity: str, excess: float
    ) -> Mismatch:
        got, right = self.got.flat[index].item(), expected.flat[index].item()
        allowed = float(np.asarray(bound).flat[index])
        place = element_name(self.name, self.got.shape, index)
        return Mismatch(
            "value",
            severity,
            f"{place} = {versus(got, right, allowed)}",
            Evidence("output", self.position, (index,), got, right, allowed),
            excess,
            NON_FINITE if np.isfinite(right) and not np.isfinite(got) else "",
        )
