"""A reference that leaves the trace. Only its inputs can be moved, and only its outputs seen."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tensorfuzz.model.case import Derivative
from tensorfuzz.model.errors import OracleError
from tensorfuzz.oracle.expectation import Expectation, Point
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.oracle.reference import Reference, TracedReference
from tensorfuzz.oracle.rounding import Rounding
from tensorfuzz_strategies.numerics import Array, widen

# A gradient is read as the sums over so many groups of elements with similar values.
_GROUPS = 12
# Steps, relative to an input. The first is for the estimate, and samples take the others in turn.
_FIRST_STEPS = (2.0**-18, 2.0**-21, 2.0**-24, 2.0**-27)
_SECOND_STEPS = (2.0**-13, 2.0**-14, 2.0**-16, 2.0**-15)


def reference_for(
    expectation: Expectation, derivative: Derivative | None, returned: Sequence[Array] = ()
) -> Reference:
    """The expectation's own reference, or the traced one, or else the opaque one."""
    try:
        if (own := expectation.own_reference(derivative)) is not None:
            return own
    except Exception as error:
        problem = f"raised {type(error).__name__} in its derivative: {error}"
        raise OracleError(problem, expectation.case) from error
    try:
        return TracedReference(expectation, derivative, returned)
    except Exception:  # Library code refuses a traced array with any exception that it likes.
        return OpaqueReference(expectation, derivative)


class References:
    """Gives the reference for each reading of one case, and makes each only once."""

    def __init__(self, derivative: Derivative | None, returned: Sequence[Array] = ()) -> None:
        self._derivative, self._returned = derivative, returned
        self._made: dict[Expectation, Reference] = {}

    def __call__(self, reading: Expectation) -> Reference:
        if reading not in self._made:
            self._made[reading] = reference_for(reading, self._derivative, self._returned)
        return self._made[reading]


class OpaqueReference(Reference):
    """Derivatives are finite differences. Samples vary the step and its side, so their spread
    holds the method's own error, and both slopes at a kink."""

    def __init__(self, expectation: Expectation, derivative: Derivative | None) -> None:
        super().__init__(expectation, derivative)
        point, outputs = expectation.point, expectation.outputs
        self._largest = max((finite_size(x).max(initial=0) for x in point.values()), default=0)
        sides = [side for x in point.values() for side in x.shape]
        ratio = expectation.case.elements // max(outputs[0].size, 1)
        self._terms = 1 if expectation.spec.elementwise else max(1, ratio, *sides)
        self.exact = expectation.observed
        if derivative is not None:
            if derivative.kind != "forward":
                self.groups = [_by_value(point[path]) for path in derivative.wrt]
            self.exact = [slope for slope, _ in self._slopes(derivative, point, 0, 0)]

    def _rounded(self, rounding: Rounding) -> Sequence[Array]:
        arithmetic, expectation = rounding.arithmetic, self.expectation
        terms = min(self._terms, arithmetic.chain)
        jitter = 6 * arithmetic.jitter + 2 * arithmetic.addition * math.sqrt(terms)
        point = {path: rounding.relative(x, jitter) for path, x in expectation.point.items()}
        # Unseen steps round values that are as large as the inputs, as in x - logsumexp(x).
        unseen = 8 * arithmetic.step + arithmetic.addition * terms / 8
        if self.derivative is None:
            hidden = max(unseen * min(1, self._largest), 2 * arithmetic.step * self._largest)
            return [
                rounding.absolute(x, unseen * finite_size(x) + hidden * arithmetic.textbook)
                if x.dtype.kind in "fc"
                else x
                for x in expectation.observe(expectation.evaluate(point), point)
            ]
        number = rounding.sample
        # The first samples stay at the point itself, which may be a kink.
        point = dict(expectation.point) if number < 2 else point
        slopes = self._slopes(self.derivative, point, 1 + number // 2 % 3, 1 - 2 * (number % 2))
        return [rounding.absolute(x, lost + unseen * scale) for x, (lost, scale) in slopes]

    def _slopes(
        self, derivative: Derivative, point: Point, rung: int, side: int
    ) -> list[tuple[Array, tuple[Array, Array]]]:
        """Each result, with what float64 loses in it and the size of a backward pass's terms."""
        tangents = {path: widen(tensor.values) for path, tensor in derivative.tangents.items()}
        is_second = self.is_second_order
        step = (_SECOND_STEPS if is_second else _FIRST_STEPS)[rung]
        sizes = [np.maximum(finite_size(output), 1) for output in self.expectation.outputs]
        reach = max([1, self._largest, *(size.max(initial=1) for size in sizes)])
        pace = max(
            (finite_size(tangent).max(initial=0) for tangent in tangents.values()), default=1
        )
        if derivative.kind == "forward":
            slopes = self._along(point, tangents, step, side)
            scale = np.asarray(reach * pace / min(1, self._largest or 1))
            return [(x, (2.0**-50 * size / step, scale)) for x, size in zip(slopes, sizes)]
        upstream = [widen(x.values) if x else np.zeros(()) for x in derivative.upstream]
        lost = 2.0**-50 * np.linalg.norm(
            [np.linalg.norm(u * size) for u, size in zip(upstream, sizes)]
        )
        weight = reach * pace * max(finite_size(u).max(initial=0) for u in upstream)

        def values(at: Point) -> Sequence[Array]:
            return (
                self._along(at, tangents, step, 0) if is_second else self.expectation.evaluate(at)
            )

        results, here = [], values(point)
        for path, groups in zip(derivative.wrt, self.groups):
            x, counts = point[path], np.bincount(groups.ravel())
            sums, gaps = np.zeros(len(counts), x.dtype), np.ones(len(counts))
            for group in range(len(counts)):
                size = np.median(finite_size(x[groups == group])) or 1.0
                gaps[group] = gap = step * min(size, max(math.sqrt(size), size * 2.0**-16))
                for unit in (1, 1j) if x.dtype.kind == "c" else (1,):
                    shifts = [s * unit * gap * (groups == group) for s in _ends(side)]
                    ahead, behind = (
                        values({**point, path: x + s}) if s.any() else here for s in shifts
                    )
                    rises = (u.conj() * _rise(a, b) for u, a, b in zip(upstream, ahead, behind))
                    sums[group] += unit * sum(np.sum(rise).real for rise in rises) / gap
            scale = weight * np.sqrt(counts) / min(1, finite_size(x).max(initial=0) or 1)
            results.append((sums, (lost / gaps / (step if is_second else 1), scale)))
        return results

    def _along(self, point: Point, tangents: Point, step: float, side: int) -> list[Array]:
        ahead, behind = (
            self.expectation.evaluate(
                {**point, **{p: point[p] + s * step * t for p, t in tangents.items()}}
            )
            for s in _ends(side)
        )
        return [_rise(a, b) / step for a, b in zip(ahead, behind)]


def _ends(side: int) -> tuple[float, float]:
    """Of a step of 1 that lies to the left of a point, around it, or to its right."""
    return (side + 1) / 2, (side - 1) / 2


def _rise(ahead: Array, behind: Array) -> Array:
    """An output that stays infinite or NaN does not spoil the sum over the others."""
    return np.where(np.isfinite(ahead) | np.isfinite(behind), ahead * 1.0 - behind, 0)


def _by_value(values: Array) -> Array:
    """Equal elements share a group, so that a tie stays a tie when the group moves."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks.reshape(values.shape) * min(_GROUPS, len(distinct)) // max(len(distinct), 1)
