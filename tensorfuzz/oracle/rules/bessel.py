"""Rules for SciPy's Bessel and Airy functions.

Those that oscillate are an amplitude times the cosine of a phase. Every library rounds that phase,
so their errors are in proportion to the amplitude and the phase, and not to the result.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.oracle.rules.steps import SERIES, rounded, rule, scaled, shifted
from tensorfuzz.oracle.tracing import RULES, current, plain, step


def _with_error(value: Any, size: Any) -> Any:
    rounding = current().rounding
    return shifted(value, rounding.arithmetic.addition * size) if rounding else value


def _oscillating(function: Any, slope: Any) -> None:
    relative = rule(function, SERIES, slope)

    def apply(x: Any) -> Any:
        # The phase is about x, and the amplitude 1 / sqrt(x). There is no root below 0.5.
        size = np.abs(plain(x))
        return _with_error(relative(x), np.where(size > 0.5, 2 * np.sqrt(size), 0))

    RULES[function] = apply


def _j1_slope(y: Any, x: Any) -> Any:
    is_zero = np.abs(plain(x)) < 1e-100
    return special.j0(x) - np.where(is_zero, 0.5, y / np.where(is_zero, 1, x))


_oscillating(special.j0, lambda y, x: -special.j1(x))
_oscillating(special.j1, _j1_slope)
_oscillating(special.y0, lambda y, x: -special.y1(x))
_oscillating(special.y1, lambda y, x: special.y0(x) - y / x)
rule(special.k0, SERIES, lambda y, x: -special.k1(x))
rule(special.k1, SERIES, lambda y, x: -special.k0(x) - y / x)
rule(special.k0e, SERIES, lambda y, x: y - special.k1e(x))
rule(special.k1e, SERIES, lambda y, x: y - special.k0e(x) - y / x)


def _airy(x: Any) -> tuple:
    """Ai, its slope, Bi and its slope. The second derivative of each is x times the function."""
    at = plain(x)
    values = special.airy(at)

    def part(k: int) -> Any:
        def pull(g: Any, y: Any, _: int) -> Any:
            return scaled(g, x * _airy(x)[k - 1] if k % 2 else _airy(x)[k + 1])

        # Up to about 2, the series for Ai subtracts terms of the size of Bi.
        amplitude = np.where(at < 2.5, np.hypot(values[k % 2], values[k % 2 + 2]), abs(values[k]))
        value = step(rounded(values[k], SERIES), (x,), pull, True)
        return _with_error(value, (2 + 2 * np.abs(at) ** 1.5) * amplitude)

    return tuple(map(part, range(4)))


RULES[special.airy] = _airy
