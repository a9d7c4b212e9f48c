"""Judging derivatives: reverse mode, forward mode and second order, all against the reference."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tensorfuzz.model.case import FORWARD, SECOND_ORDER, Derivative, Tensor
from tensorfuzz.model.finding import (
    NON_FINITE,
    Checked,
    Evidence,
    Inconclusive,
    Mismatch,
    Passed,
    Verdict,
)
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.oracle.comparison import Claim, Comparison
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.grading import at_edges, graded, severest
from tensorfuzz.oracle.opaque import OpaqueReference, References, reference_for
from tensorfuzz.oracle.precision import distance, finite_size
from tensorfuzz.oracle.reference import Reference
from tensorfuzz.oracle.wording import element_name, versus
from tensorfuzz_strategies.numerics import COMPLEX, INEXACT, Array, as_real, cast, float_info, widen


def differentiable_outputs(expectation: Expectation) -> list[int]:
    """The final values of inputs are not differentiated."""
    returned = expectation.dtypes[: len(expectation.dtypes) - len(expectation.spec.finals)]
    return [position for position, dtype in enumerate(returned) if dtype in INEXACT]


def has_derivative(expectation: Expectation) -> bool:
    """Whether there is anything to differentiate: outputs that are finite in their own dtype."""
    spec, live = expectation.spec, differentiable_outputs(expectation)
    if spec.smooth is not None and not spec.smooth(expectation.case.view):
        return False
    if not any(expectation.outputs[i].size for i in live):
        return bool(live)
    finite = [np.abs(expectation.outputs[i]) <= float_info(expectation.dtypes[i]).max for i in live]
    if spec.elementwise:
        return bool(finite[0].any())
    no_nan = not any(np.isnan(values).any() for values in expectation.point.values())
    return no_nan and all(mask.all() for mask in finite)


def judge_derivatives(
    expectation: Expectation, derivative: Derivative, outcome: Returned, is_lost: bool
) -> Iterator[Verdict]:
    """A verdict for each gradient, or in forward mode for each output's tangent.

    `is_lost` says that some outputs are not finite, and have an excuse for it.
    """
    returned = [widen(result.values) for result in outcome.outputs]
    references = References(derivative, returned)
    is_forward = derivative.kind in FORWARD
    for position in (
        differentiable_outputs(expectation) if is_forward else range(len(derivative.wrt))
    ):
        result = outcome.derivatives[position]
        spoiled = (
            partial(_spoiled, expectation, derivative, returned, position) if is_lost else None
        )
        yield _Slope(expectation, derivative, references, position, result, spoiled).verdict()


def _spoiled(
    expectation: Expectation, derivative: Derivative, returned: list[Array], position: int
) -> Array:
    """A result of the derivative, with NaN wherever an output that is not finite reaches."""
    marks = [np.where(np.isfinite(output), 1.0, np.nan) for output in returned]
    if derivative.kind in FORWARD:
        return marks[position]
    pairs = zip(derivative.upstream, marks)
    upstream = tuple(given and Tensor(cast(mark, given.dtype)) for given, mark in pairs)
    marked = replace(derivative, upstream=upstream)
    return reference_for(expectation, marked, returned).exact[position]


def _sums(groups: Array | None, values: Array) -> Array:
    if groups is None:
        return values
    totals = np.zeros(groups.max(initial=-1) + 1, np.result_type(values, float))
    np.add.at(totals, groups.ravel(), values.ravel())
    return totals


class _Slope:
    """One result of a derivative. None stands for zeros."""

    def __init__(
        self,
        expectation: Expectation,
        derivative: Derivative,
        references: Callable[[Expectation], Reference],
        position: int,
        result: Result | None,
        spoiled: Callable[[], Array] | None,
    ) -> None:
        self.expectation, self.references, self.spoiled = expectation, references, spoiled
        self.position, self.result, self.path = position, result, None
        if derivative.kind in FORWARD:
            order = "d" if derivative.kind == "forward" else "d2"
            self.name = f"{order}({expectation.output_name(position)})"
            self.shape, self.dtype = (
                expectation.outputs[position].shape,
                expectation.dtypes[position],
            )
        else:
            self.path = derivative.wrt[position]
            self.name = ("d2" if derivative.kind in SECOND_ORDER else "d") + self.path
            tensor = expectation.case.tensors[self.path]
            self.shape, self.dtype = tensor.shape, tensor.dtype
        zeros = np.zeros(self.shape, complex if self.dtype in COMPLEX else float)
        self.got = zeros if result is None else widen(result.values)

    def verdict(self) -> Verdict:
        if self.result and (self.result.dtype, self.got.shape) != (self.dtype, self.shape):
            got, wanted = (
                f"{self.result.dtype}{list(self.got.shape)}",
                f"{self.dtype}{list(self.shape)}",
            )
            evidence = Evidence("derivative", self.position, (), got, wanted)
            summary = f"{self.name} is {got}, expected {wanted}."
            return Mismatch("gradient", "wrong", summary, evidence, symptom="shape or dtype")
        if not self.got.size:
            return Passed()
        reference = self.references(self.expectation)
        verdict = self._judged(reference.groups[self.position] if reference.groups else None)
        has_ties = reference.ties or reference.open_ties
        if (
            self.path
            and has_ties
            and not isinstance(verdict, Mismatch)
            and verdict.checked.inconclusive
        ):
            # Tied elements may share their gradient in any way, but it must add up.
            groups = np.unique(self.expectation.point[self.path], return_inverse=True)[1]
            verdict = self._judged(groups.reshape(self.shape))
        by_differences = isinstance(reference, OpaqueReference)
        return replace(verdict, checked=verdict.checked._replace(by_differences=by_differences))

    def _judged(self, groups: Array | None) -> Verdict:
        """Element by element, or by the sums of `groups`."""
        expectation = self.expectation
        comparison = Comparison(self._claim(expectation, groups))
        if comparison.is_clear:
            return Passed(comparison.used, Checked(self.got.size))
        describe = partial(self._mismatch, comparison, groups)
        involved = partial(self._involved, groups) if expectation.spec.elementwise else None
        has_failed = comparison.failed.any()
        ordinary = (
            _sums(groups, self._touched(at_edges(expectation))) == 0
            if has_failed
            else np.asarray(True)
        )
        if self.result is None and has_failed:
            # That there is no derivative at all is never a matter of precision.
            verdict: Verdict = severest(
                expectation, comparison.failed * 1.0, describe, involved, ordinary
            )
            return replace(verdict, checked=Checked(self.got.size))
        others = (
            Comparison(self._claim(reading, groups)).failed
            for reading in (expectation.readings if has_failed else ())
            if type(self.references(reading)) is type(self.references(expectation))
        )
        verdict = graded(expectation, comparison, others, describe, involved, ordinary)
        if isinstance(verdict, Inconclusive):
            verdict = replace(verdict, reason="the derivative is ill-conditioned or undefined")
        doubts = int(
            np.count_nonzero(comparison.vague if groups is None else comparison.vague[groups])
        )
        return (
            verdict
            if groups is None
            else replace(verdict, checked=Checked(self.got.size - doubts, doubts))
        )

    def _claim(self, reading: Expectation, groups: Array | None) -> Claim:
        reference, spec, spoiled = self.references(reading), reading.spec, self.spoiled

        def summed(values: Array) -> Array:
            return _sums(None if reference.groups else groups, values)

        def part(results: Any) -> Array:
            return summed(results[self.position])

        expected, precision = part(reference.exact), reading.precision(self.dtype)
        size, unknown = finite_size(expected), self._undefined() | reference.near_ties
        if spec.elementwise and not reference.groups and not np.isfinite(self.got).all():
            # Where a slope is infinite or NaN there is no derivative, even under a weight of 0.
            bare = precision.arithmetic.for_exact_slopes()
            unknown = unknown | ~np.isfinite(reference.sample(bare, 2)[self.position])
        if groups is not None:
            # An element that overflows leaves no sum. In a tie it has been judged by itself.
            overflows = np.isinf(self.got) & (self.dtype == "float16")
            unknown = unknown | (overflows if reference.groups else ~np.isfinite(self.got))
            # Each element of a sum was rounded by itself.
            size = _sums(
                groups, np.maximum(finite_size(self.got), precision.underflow / precision.floor)
            )
            precision = replace(precision, floor=precision.floor + precision.rounding)
        elif reference.open_ties and self.path:
            _, ranks, counts = np.unique(
                reading.point[self.path], return_inverse=True, return_counts=True
            )
            unknown = unknown | (counts[ranks] > 1).reshape(self.shape)
        return Claim(
            got=_sums(groups, self.got),
            expected=expected,
            precision=precision,
            reference=lambda: reference,
            part=part,
            size=size.max() if spec.normwise else size,
            unknown=(_sums(groups, unknown) > 0) | ~np.isfinite(expected),
            elementwise=spec.elementwise,
            spoiled=(lambda: np.isnan(summed(spoiled()))) if spoiled else None,
        )

    def _undefined(self) -> Array:
        """For an elementwise op, the elements that meet a non-finite input or output."""
        expectation = self.expectation
        if not expectation.spec.elementwise:
            return np.zeros(self.shape, bool)
        beyond = ~(np.abs(expectation.outputs[0]) <= float_info(expectation.dtypes[0]).max)
        masks = (~np.isfinite(values) for values in expectation.point.values())
        return self._touched(reduce(np.logical_or, masks, beyond))

    def _touched(self, outputs: Array) -> Array:
        """The elements that broadcasting pairs with any of these outputs of an elementwise op."""
        if outputs.shape == self.shape or not outputs.any():
            return outputs if outputs.shape == self.shape else np.zeros(self.shape, bool)
        places = np.broadcast_to(np.arange(self.got.size).reshape(self.shape), outputs.shape)
        return np.isin(np.arange(self.got.size), places[outputs]).reshape(self.shape)

    def _members(self, groups: Array | None, index: int) -> Array:
        return (np.arange(self.got.size).reshape(self.shape) if groups is None else groups) == index

    def _involved(self, groups: Array | None, index: int) -> Array:
        return np.broadcast_to(self._members(groups, index), self.expectation.outputs[0].shape)

    def _mismatch(self, comparison: Comparison, groups: Array | None, index: int) -> Mismatch:
        claim, indices = comparison.claim, np.flatnonzero(self._members(groups, index))
        got, expected = claim.got.flat[index], claim.expected.flat[index]
        place = element_name(self.name, self.shape, indices[0])
        if self.dtype in COMPLEX:
            got, expected = (as_real(np.asarray(x, complex)) for x in (got, expected))
            part = int(np.argmax(distance(got, expected)))
            got, expected, indices = got[part], expected[part], 2 * indices + part
            place += (".real", ".imag")[part]
        if len(indices) > 1:
            alike = "near it in value" if claim.reference().groups else "tied with it"
            place = f"The sum of {place} and the {len(indices) - 1} {alike}"
        got, expected, bound = float(got), float(expected), float(comparison.bound.flat[index])
        summary = (
            f"{place} = {versus(got, 0.0 if abs(expected) < bound / 1e3 else expected, bound)}"
        )
        if self.result is None:
            summary += " The framework gave no derivative at all."
        return Mismatch(
            "gradient",
            "wrong",
            summary,
            Evidence("derivative", self.position, tuple(indices.tolist()), got, expected, bound),
            float(comparison.error.flat[index] / bound),
            "" if np.isfinite(got) else NON_FINITE,
        )
