"""Special functions: the error, gamma and Bessel families, and those of information theory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.ops.elementwise import POSITIVE, at_least, between, binary, unary
from tensorfuzz.ops.formulas import computed, rounding_of, uses
from tensorfuzz_strategies.domains import Domain

for name in ("erf", "erfc", "erfcx", "ndtr", "log_ndtr", "i0e", "i1e"):
    unary(name, getattr(special, name))
unary("erfinv", special.erfinv, prefer=between(-1, 1))
unary("ndtri", special.ndtri, prefer=between(0, 1))


def _unscaled(plain: Any, scaled: Any) -> Any:
    def bessel(x: Any) -> Any:
        if (np.abs(x) < 700).all():
            return plain(x)
        # exp(|x|) overflows a little before the result does, so it is applied in two halves.
        half = np.exp(np.abs(x) / 2)
        return scaled(np.clip(x, -1e4, 1e4)) * half * half

    return bessel


unary("i0", _unscaled(special.i0, special.i0e))
unary("i1", _unscaled(special.i1, special.i1e))


def _gammaln(x: Any) -> Any:
    # SciPy's overflows on subnormals, and is -inf at -inf.
    tiny = np.abs(x) < 1e-300
    return np.where(tiny, -np.log(np.abs(x)), np.where(np.isinf(x), np.inf, special.gammaln(x)))


def _off_the_poles(a: Any) -> Any:
    """At 0, -1, -2, ... the two sides have different limits, and libraries pick differently."""
    return ~((a.x <= 0) & (a.x == np.floor(a.x)))


def _polygamma(x: Any, n: int) -> Any:
    return (-1) ** (n + 1) * math.factorial(n) * special.zeta(n + 1, x) if n else special.digamma(x)


def _multigammaln(x: Any, p: int) -> Any:
    return p * (p - 1) / 4 * np.log(np.pi) + sum(_gammaln(x - j / 2) for j in range(p))


unary("gammaln", _gammaln)
unary("digamma", special.digamma, prefer=POSITIVE, defined=_off_the_poles)
unary(
    "polygamma",
    _polygamma,
    # The series takes a step for each unit below 0.
    domain=at_least(-100),
    prefer=POSITIVE,
    attributes={"n": (1, 2, 3, 0, 5)},
    # An odd order rises to infinity from both sides of a pole.
    defined=lambda a: a.n % 2 or _off_the_poles(a),
)
unary(
    "multigammaln",
    _multigammaln,
    domain=Domain(min=1.5, exclude_min=True),
    attributes={"p": (2, 1, 3, 4)},
)


def _zeta(x: Any, y: Any) -> Any:
    first, small = np.power(y, -x), y < 1
    # SciPy stops at a term that the first one swamps, though for x near 1 the rest still adds up.
    total = np.where(small, first, 0) + special.zeta(x, y + small)
    # SciPy gives NaN for a huge exponent, where the first term is the whole sum.
    return np.where(x > 1e9, first, total)


binary("zeta", _zeta, domains=(Domain(min=1, exclude_min=True), POSITIVE), with_scalars=False)


def _incomplete_gamma(name: str, from_lower: Any) -> None:
    def reference(a: Any, x: Any) -> Any:
        # SciPy loses two digits near a = 0.5, so there the recurrence comes down from a + 2.
        steps = x**a * np.exp(-x) / special.gamma(a + 1) * (1 + x / (a + 1))
        lower = special.gammainc(a + 2, x) + steps
        weak = (a > 0.25) & (a < 1.75) & (x <= 1.1)
        result = np.where(weak, from_lower(lower), getattr(special, name)(a, x))
        factor = 1
        if uses("a factor of exp(a * log(x) - x - lgamma(a))"):
            factor = np.exp(rounding_of(lambda: special.xlogy(a, x) - x - _gammaln(a)))
        return 1 - (1 - result) * factor if uses("1 minus the other tail") else result * factor

    binary(
        name,
        reference,
        domains=(POSITIVE, at_least(0)),
        # Beyond these it is 0 or 1, or too ill-conditioned to judge.
        prefer=(between(1e-6, 1e4), Domain(min=0, max=1e4, edges=False)),
        with_scalars=False,
    )


_incomplete_gamma("gammainc", lambda lower: lower)
_incomplete_gamma("gammaincc", lambda lower: 1 - lower)


def _logit(x: Any, eps: float | None) -> Any:
    return special.logit(x if eps is None else np.clip(x, eps, computed(1 - eps) * 1.0))


def _sinc(x: Any) -> Any:
    if uses("sin(pi * x) / (pi * x)"):
        angle = np.pi * np.where(x == 0, 1, x)
        # From here on, rounding the angle can turn its sine into any other.
        sine = np.where(np.abs(x) > 2.0**52, 1 + 0 * np.sin(angle), np.sin(angle))
        return np.where(x == 0, 1 - (np.pi * x) ** 2 / 6, sine / angle)
    # Taking out the nearest integer is exact, where multiplying a large x by pi is not.
    nearest = np.rint(x)
    sine = np.sin(np.pi * (x - nearest)) * (1 - 2 * np.abs(np.fmod(nearest, 2)))
    # Near 0 the quotient's derivative cancels, and that of the series does not.
    near = np.abs(x) < 1 / 8
    square, series = np.square(np.pi * np.where(near, x, 0)), np.ones(())
    for k in range(14, 0, -2):
        series = 1 - square / (k * (k + 1)) * series
    far = np.where(np.isinf(x), 0, sine / np.pi / np.where(near, 1, x))
    return np.where(near, series, far)


unary(
    "logit",
    _logit,
    prefer=between(0, 1),
    attributes={"eps": (None, None, 0.25, 2**-7, 1e-6)},
)
unary("sinc", _sinc)
unary("entr", special.entr, prefer=at_least(0))
binary("xlogy", special.xlogy, prefer=(None, at_least(0)))
binary("xlog1py", special.xlog1py, prefer=(None, at_least(-1)))
