"""Rules for the special functions of SciPy. `elementwise` explains a slope."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.ops.formulas import also
from tensorfuzz.oracle.rules.steps import (
    SERIES,
    SPECIAL,
    rule,
    scaled,
    shifted,
    side_of,
    textbook,
)
from tensorfuzz.oracle.tracing import RULES, current, plain

_ROOT_PI = np.sqrt(np.pi)


def _by_differences(function: Any, position: int, pole: float = 0) -> Callable[..., Any]:
    """A slope with no closed form. The gap between two estimates of it counts as its error."""

    def slope(y: Any, *operands: Any) -> Any:
        x = operands[position]
        room = np.abs(plain(x) - pole)

        def quotient(width: float) -> Any:
            # A gap that x can hold, or near the pole the two ends would be rounded.
            gap = (plain(x) + width * np.minimum(room, np.sqrt(room))) - plain(x)
            ends = [[*operands[:position], x + s * gap, *operands[position + 1 :]] for s in (1, -1)]
            return (function(*ends[0]) - function(*ends[1])) / (2 * gap)

        run = current()
        rounding, run.rounding = run.rounding, None
        fine, middle, coarse = map(quotient, (2.0**-14, 2.0**-13, 2.0**-12))
        best, other = (4 * fine - middle) / 3, (4 * middle - coarse) / 3
        run.rounding = rounding
        lost = 2.0**-33 * np.abs(plain(y) / room)
        return shifted(best, 4 * np.abs(plain(best) - plain(other)) + lost)

    return slope


def _gaussian(x: Any) -> Any:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def _over_x(y: Any, x: Any) -> Any:
    """For a Bessel function of order 1, which starts as x / 2."""
    is_zero = np.abs(plain(x)) < 1e-100
    return np.where(is_zero, 0.5, y / np.where(is_zero, 1, x))


@also("exp(log(density) - y)", lambda y, x: np.exp(-x * x / 2 - y) / np.sqrt(2 * np.pi))
def _log_ndtr_slope(y: Any, x: Any) -> Any:
    left = np.sqrt(2 / np.pi) / special.erfcx(-np.where(plain(x) < 0, x, 0) * 0.5**0.5)
    return np.where(plain(x) < 0, left, _gaussian(x) / np.exp(np.where(plain(x) < 0, 0, y)))


@also("x**(a - 1) * exp(-x)", lambda y, a, x: x ** (a - 1) * np.exp(-x) / special.gamma(a))
def _gamma_density(y: Any, a: Any, x: Any) -> Any:
    return np.exp(special.xlogy(a - 1, x) - x - special.gammaln(a))


def _trigamma(y: Any, x: Any) -> Any:
    """By reflection below 0, where the series takes a step for each unit."""
    reflected = np.square(np.pi / np.sin(np.pi * x)) - _zeta(2, 1 - np.minimum(x, 0))
    return np.where(x < 0, reflected, _zeta(2, np.abs(x)))


class _Spy:
    """Gives away the ufunc behind a function that only wraps one."""

    def __array_ufunc__(self, ufunc: Any, *args: Any, **options: Any) -> Any:
        return ufunc


_zeta = special.zeta(_Spy(), 1)

rule(special.expit, SPECIAL, lambda y, x: y * (1 - y))
rule(special.log_expit, SPECIAL, lambda y, x: special.expit(-x))
rule(special.logit, SPECIAL, lambda y, x: 1 / (x * (1 - x)))
rule(special.erf, SPECIAL, lambda y, x: 2 / _ROOT_PI * np.exp(-x * x))
rule(special.erfc, SPECIAL, lambda y, x: -2 / _ROOT_PI * np.exp(-x * x))
rule(special.erfcx, SPECIAL, lambda y, x: 2 * x * y - 2 / _ROOT_PI)
rule(special.erfinv, SPECIAL, lambda y, x: _ROOT_PI / 2 * np.exp(y * y))
rule(special.ndtr, SPECIAL, lambda y, x: _gaussian(x))
rule(special.ndtri, SERIES, lambda y, x: 1 / _gaussian(y))
_log_ndtr = rule(special.log_ndtr, SPECIAL, _log_ndtr_slope)
rule(special.i0, SERIES, lambda y, x: special.i1(x))
rule(special.i1, SERIES, lambda y, x: special.i0(x) - _over_x(y, x))
rule(special.i0e, SERIES, lambda y, x: special.i1e(x) - side_of(x) * y)
rule(special.i1e, SERIES, lambda y, x: special.i0e(x) - y * side_of(x) - _over_x(y, x))
rule(special.gamma, SPECIAL, lambda y, x: y * special.digamma(x))
rule(special.gammaln, SPECIAL, lambda y, x: special.digamma(x))
rule(special.digamma, SPECIAL, _trigamma)
rule(_zeta, SPECIAL, _by_differences(_zeta, 0, pole=1), lambda y, s, x: -s * _zeta(s + 1, x))
rule(special.gammainc, SPECIAL, _by_differences(special.gammainc, 0), _gamma_density)
rule(
    special.gammaincc,
    SPECIAL,
    _by_differences(special.gammaincc, 0),
    lambda *at: -_gamma_density(*at),
)
rule(special.entr, SPECIAL, lambda y, x: -1 - np.log(x))
rule(special.xlogy, SPECIAL, lambda y, a, b: np.log(b), lambda y, a, b: scaled(a, 1 / b))
rule(special.xlog1py, SPECIAL, lambda y, a, b: np.log1p(b), lambda y, a, b: scaled(a, 1 / (1 + b)))


def _by_recurrence(careful: Callable[..., Any], x: Any) -> Any:
    """Its terms are a few units large, and cancel near a root."""
    rounding = current().rounding
    return shifted(careful(x), 6 * rounding.arithmetic.addition if rounding else 0)


def _log_of_ndtr(x: Any) -> Any:
    return np.where(x > 0, np.log(special.ndtr(np.abs(x))), _log_ndtr(x))


# These have only absolute accuracy where the result is near 0.
textbook(special.ndtr, "1 + erf(x)", lambda x: (1 + special.erf(x * 0.5**0.5)) / 2)
textbook(special.expit, "1 + tanh(x)", lambda x: (1 + np.tanh(x / 2)) / 2)
for _ufunc in (special.digamma, special.gammaln):
    textbook(_ufunc, "a recurrence to a large argument", partial(_by_recurrence, RULES[_ufunc]))
textbook(special.log_ndtr, "log(ndtr(x))", _log_of_ndtr)
