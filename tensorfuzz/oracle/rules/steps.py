"""What every rule is made of: a rounded step, its slopes, and the errors of a backward pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import also, uses
from tensorfuzz.oracle.tracing import RULES, Traced, current, plain, step

Slope = Callable[..., Any] | float | None
# How many arithmetic steps' worth of error a function has. A special one should have no more
# than another of the library's, but is often a formula, or even a long series.
EXACT, ARITHMETIC, LIBRARY, SPECIAL, SERIES = range(5)


def rounded(value: Any, steps: float = ARITHMETIC) -> Any:
    rounding, value = current().rounding, np.asarray(value)
    return rounding.stored(value, steps) if rounding and value.dtype.kind in "fc" else value


def conj(x: Any) -> Any:
    return np.conjugate(x) if np.iscomplexobj(x) else x


def scaled(gradient: Any, slope: Any, literal: bool = False) -> Any:
    """gradient * slope. Unless `literal`, a gradient of 0 stops even an infinite slope or a NaN."""
    weights, operands = plain(gradient), (gradient, slope)
    product = weights * plain(slope)
    if not literal and np.count_nonzero(weights) < np.size(weights):
        product = np.where(weights == 0, 0, product)

    def pull(g: Any, y: Any, k: int) -> Any:
        return scaled(g, conj(operands[1 - k]), literal)

    return step(rounded(product), operands, pull, True)


def shifted(x: Any, amount: Any) -> Any:
    """`x` with an absolute error, in a rounded run."""
    if (rounding := current().rounding) is None:
        return x
    return step(rounding.absolute(plain(x), amount), (x,), lambda g, y, k: g)


def recomputed(x: Any, is_factor: bool = True) -> Any:
    """A backward pass may form a difference anew, and so round its parts.

    A factor it may multiply out, as in sum(g * x) - sum(g) * mean, where each part is a long sum.
    """
    rounding = current().rounding
    if rounding is None or not isinstance(x, Traced) or (part := x.node.subtrahend) is None:
        return x
    # An error in an exponent can wipe out a whole run, so some runs do without.
    amount = rounding.arithmetic.addition * (rounding.sample % 4 != 1)
    if is_factor:
        growth = np.sqrt(x.size / max(part.size, 1)) / 2
        amount = rounding.arithmetic.step + rounding.arithmetic.addition * growth
    return shifted(x, amount * np.abs(part))


def _unless_overflowing(gradient: Any, upstream: Any, operand: Any) -> Any:
    """NaN where a kernel that multiplies by the other operand first would overflow."""
    rounding, products = current().rounding, np.fmax(np.abs(plain(upstream)) * operand, 1)
    kept = np.where(rounding.in_range(products) if rounding else True, plain(gradient), np.nan)
    return step(kept, (gradient,), lambda h, y, k: _unless_overflowing(h, h, operand))


def _by_parts(value: Any) -> Any:
    if not np.iscomplexobj(value):
        return rounded(value)
    return np.stack([rounded(value.real), rounded(value.imag)], -1).view(value.dtype)[..., 0]


def _by_series(value: Any) -> Any:
    rounding = current().rounding
    return rounding.relative(value, 16 * rounding.arithmetic.addition) if rounding else value


def rule(function: Any, steps: float, *slopes: Slope, root: bool = False) -> Callable[..., Any]:
    """Enters a function with one slope for each operand: a formula, a constant, or None for 0."""

    def apply(*operands: Any) -> Any:
        def pull(g: Any, y: Any, k: int) -> Any:
            if not callable(slope := slopes[k]):
                return None if slope is None else g if slope == 1 else -g
            again = [recomputed(x, steps == ARITHMETIC) for x in (y, *operands)]
            factor = conj(slope(*again))
            if steps == SERIES and uses("the slope of a series"):
                factor = step(_by_series(plain(factor)), (factor,), lambda h, *_: h)
            run = current()
            gradient = scaled(g, factor, run.literal and len(operands) == 1)
            if run.rounding and run.rounding.literal and len(operands) == 2:
                gradient = _unless_overflowing(gradient, g, np.abs(plain(operands[1 - k])))
            if root and uses("0 times the infinite slope of a root at 0"):
                # As a factor, the NaN also reaches a tangent.
                is_lost = (plain(y) == 0) & ~np.isfinite(factor)
                return scaled(gradient, np.where(is_lost, np.nan, 1), literal=True)
            return gradient

        values = plain(operands)
        is_long = steps >= SPECIAL or (steps == LIBRARY and any(map(np.iscomplexobj, values)))
        if is_long and uses("a series in a rounded argument"):
            value = rounded(function(*map(_by_parts, values)), 2 * LIBRARY)
            value = _by_series(value) if steps == SERIES else value
        else:
            value = rounded(function(*values), min(steps, LIBRARY)) if steps else function(*values)
        return step(value, operands, pull if any(slopes) else None, steps > 0)

    RULES[function] = apply
    return apply


def at_kink(places: Any) -> Any:
    """Notes a kink. Gives for each element a side, -1 or 1, and in the exact run 0."""
    run = current()
    run.kinks |= bool(np.any(places))
    return np.sign(run.rounding.noise(np.asarray(places))) if run.rounding else 0


def side_of(x: Any) -> Any:
    """The slope of |x|."""
    is_zero = plain(x) == 0
    side = np.where(is_zero, at_kink(is_zero), np.sign(plain(x)))
    return step(side, (x,), (lambda g, y, k: 0 / ~is_zero) if current().literal else None)


def textbook(ufunc: Any, name: str, formula: Callable[..., Any]) -> None:
    """Lists a less accurate formula for a function that already has a rule."""
    RULES[ufunc] = also(name, formula)(RULES[ufunc])
