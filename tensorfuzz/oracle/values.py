"""Judging outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from tensorfuzz.model.finding import (
    NON_FINITE,
    Checked,
    Evidence,
    Inconclusive,
    Mismatch,
    Passed,
    Verdict,
)
from tensorfuzz.model.outcome import Result
from tensorfuzz.oracle.comparison import SAMPLES, Claim, Comparison
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.grading import Involved, at_edges, graded, severest
from tensorfuzz.oracle.opaque import References
from tensorfuzz.oracle.precision import distance, finite_size
from tensorfuzz.oracle.reference import Reference
from tensorfuzz.oracle.wording import element_name, versus
from tensorfuzz_strategies.numerics import (
    COMPLEX,
    FLOAT8,
    ROUNDED,
    Array,
    as_real,
    cast,
    float_info,
    widen,
)


def judge_values(expectation: Expectation, results: tuple[Result, ...]) -> Iterator[Verdict]:
    """A verdict for each output, or for each property of them where several results are right."""
    outputs = tuple(widen(result.values) for result in results)
    dtypes = [result.dtype for result in results]
    if expectation.spec.observe is not None:
        try:
            outputs = expectation.observe(outputs)
        except (IndexError, ValueError) as error:
            yield Mismatch("value", "wrong", f"The result cannot be right: {error}.")
            return
        floats = expectation.narrowest or "float64"
        dtypes = [floats if a.dtype.kind in "fc" else str(a.dtype) for a in expectation.observed]
    references = References(None)
    for position, (got, dtype) in enumerate(zip(outputs, dtypes)):
        output = _Output(expectation, references, position, got, dtype)
        if got.shape != expectation.observed[position].shape:
            yield Mismatch("value", "wrong", f"The {output.name} has the wrong shape.")
        else:
            yield (
                output.exactly()
                if dtype not in ROUNDED or expectation.spec.exact
                else output.roughly()
            )


class _Output:
    def __init__(
        self,
        expectation: Expectation,
        references: Callable[[Expectation], Reference],
        position: int,
        got: Array,
        dtype: str,
    ) -> None:
        self.expectation, self.spec, self.references = expectation, expectation.spec, references
        self.position, self.got, self.dtype = position, got, dtype
        is_own = self.spec.observe is None
        self.name = expectation.output_name(position) if is_own else f"property{position}"
        self.symptom = self.spec.properties[position] if self.spec.properties else ""
        self.name = self.symptom or self.name
        self.involved: Involved = self._only if self.spec.elementwise else None

    def _only(self, index: int) -> Array:
        return np.arange(self.got.size).reshape(self.got.shape) == index

    def exactly(self) -> Verdict:
        """For integers, and for ops that only select, move or round values."""
        expectation, size = self.expectation, self.got.size
        expected, bound, failed = self._differences(expectation)
        for reading in expectation.readings if failed.any() else ():
            failed &= self._differences(reading)[2]
        doubts = 0
        if failed.any() and not self.spec.exact and expectation.deciding_dtype:
            # An index or a mask that was computed from floats may hinge on their rounding.
            arithmetic = expectation.precision(expectation.deciding_dtype).arithmetic
            doubts = int(np.count_nonzero(failed))
            for number in range(SAMPLES):
                sample = self.references(expectation).sample(arithmetic, number)[self.position]
                # No sample need give the same sum of many such decisions.
                is_sum = expectation.adds_up_decisions
                failed &= sample == expected if is_sum else sample != self.got
            doubts -= int(np.count_nonzero(failed))
        checked = Checked(size - doubts, doubts)
        if failed.any():
            describe = partial(self._mismatch, expected, bound)
            mismatch = severest(
                expectation, failed * 1.0, describe, self.involved, ~at_edges(expectation)
            )
            return replace(mismatch, checked=checked)
        if 2 * doubts > size:
            return Inconclusive("rounding could change an integer result", checked)
        return Passed(0.0, checked)

    def _differences(self, reading: Expectation) -> tuple[Array, Array, Array]:
        """The expected values in the output's dtype, their bound, and where it is exceeded."""
        expected = widen(cast(reading.observed[self.position], self.dtype))
        failed, bound = np.asarray(self.got != expected), np.zeros(())
        if self.dtype not in ROUNDED or not failed.any():
            return expected, bound, failed
        info = float_info(self.dtype)
        bound = finite_size(expected) * info.eps * (self.spec.ulps or 0)
        if reading.contract.flushes_subnormals:
            subnormal = np.abs(as_real(expected)) < info.tiny
            bound = bound + info.tiny * (subnormal.any(-1) if self.dtype in COMPLEX else subnormal)
        error = distance(self.got, expected)
        if self.dtype in COMPLEX:
            # One part may overflow while the other is flushed.
            got, right = (as_real(values.astype(complex)) for values in (self.got, expected))
            error = np.minimum(error, distance(got, right).max(-1))
        return expected, bound, np.asarray(failed & (error > bound))

    def roughly(self) -> Verdict:
        expectation = self.expectation
        comparison = Comparison(self._claim(expectation))
        if comparison.is_clear:
            return Passed(comparison.used, Checked(self.got.size, 0, self._ulps(comparison)))
        others = (
            Comparison(self._claim(reading)).failed
            for reading in (expectation.readings if comparison.failed.any() else ())
            if type(self.references(reading)) is type(self.references(expectation))
        )
        describe = partial(self._mismatch, comparison.claim.expected, comparison.bound)
        ordinary = ~at_edges(expectation) if comparison.failed.any() else np.asarray(True)
        verdict = graded(expectation, comparison, others, describe, self.involved, ordinary)
        return replace(verdict, checked=verdict.checked._replace(ulps=self._ulps(comparison)))

    def _claim(self, reading: Expectation) -> Claim:
        expected = reading.observed[self.position]
        expected = expected.astype(complex if expected.dtype.kind == "c" else float, copy=False)
        unknown = np.False_
        if not self.spec.policy.trusts_reference and all(
            np.isfinite(x).all() for x in reading.point.values()
        ):
            # A user's reference may overflow or leave its domain; that proves nothing either way.
            unknown = ~np.isfinite(expected)
        if self.dtype in FLOAT8:
            # A cast from beyond its range may saturate, or give NaN or infinity.
            unknown = unknown | (np.abs(expected) > float_info(self.dtype).max)
        return Claim(
            got=self.got,
            expected=expected,
            precision=reading.precision(self.dtype),
            reference=partial(self.references, reading),
            part=itemgetter(self.position),
            size=finite_size(expected).max(initial=0) if self.spec.normwise else None,
            unknown=unknown,
            elementwise=self.spec.elementwise,
        )

    def _ulps(self, comparison: Comparison) -> float | None:
        """The largest finite error of a library function, among ordinary inputs and results."""
        expectation, spec = self.expectation, self.spec
        if not spec.elementwise or self.dtype in COMPLEX or len(expectation.args) == 0:
            return None
        if expectation.has_rounded_scalar:
            return None  # The target may have rounded a Python scalar, which is no error.
        if not (spec.policy.part_of_framework or comparison.claim.reference().single):
            return None
        info, expected = float_info(self.dtype), comparison.claim.expected
        size = np.abs(expected)
        errors = np.ldexp(comparison.error, -np.frexp(size)[1])
        counts = np.isfinite(errors + self.got) & (size >= info.tiny)
        for size in map(np.abs, expectation.point.values()):
            least = max(info.tiny, 1 / info.ordinary)
            counts &= (size <= info.ordinary) & ((size >= least) | (size == 0))
        largest = float(np.maximum.reduce(errors, None, initial=-1, where=counts))
        return 2 * largest / info.eps if largest >= 0 else None

    def _mismatch(self, expected: Array, bound: Array, index: int) -> Mismatch:
        got, right = self.got.flat[index].item(), expected.flat[index].item()
        allowed = float(np.broadcast_to(bound, expected.shape).flat[index])
        place = element_name(self.name, self.got.shape, index)
        return Mismatch(
            "value",
            "wrong",
            f"{place} = {versus(got, right, allowed)}",
            Evidence("output", self.position, (index,), got, right, allowed),
            float(distance(np.asarray(got), np.asarray(right))) / allowed if allowed else np.inf,
            NON_FINITE if np.isfinite(right) and not np.isfinite(got) else self.symptom,
        )
