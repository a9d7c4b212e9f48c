"""Special functions: the error, gamma and Bessel families, and those of information theory."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.model.limit import Limit, gradients, times_the_bound
from tensorfuzz.ops.elementwise import POSITIVE, at_least, between, binary, unary
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import HALF, float_info, widen

for name in ("erf", "erfc", "erfcx", "ndtr", "log_ndtr", "i0e", "i1e"):
    unary(name, getattr(special, name))
unary("erfinv", special.erfinv, prefer=between(-1, 1))
unary("ndtri", special.ndtri, prefer=between(0, 1))


def _unscaled(scaled: Any) -> Any:
    def bessel(x: Any) -> Any:
        # exp(|x|) overflows a little before the result does, so it is applied in two halves.
        half = np.exp(np.abs(x) / 2)
        return scaled(np.clip(x, -1e4, 1e4)) * half * half

    return bessel


unary("i0", _unscaled(special.i0e))
unary("i1", _unscaled(special.i1e))


def _gammaln(x: Any) -> Any:
    # SciPy's overflows on subnormals, and is -inf at -inf.
    tiny = np.abs(x) < 1e-300
    return np.where(tiny, -np.log(np.abs(x)), np.where(np.isinf(x), np.inf, special.gammaln(x)))


def _off_the_poles(a: Any) -> Any:
    """At 0, -1, -2, ... the two sides have different limits, and libraries pick differently."""
    return ~((a.x <= 0) & (a.x == np.floor(a.x)))


def _between_poles(at: Any, x: Any) -> Any:
    """Far below 0 every step spans many poles, and would measure only their trend."""
    return np.where(at.x < -(2**24), np.nan, _gammaln(x))


def _multigammaln(x: Any, p: int) -> Any:
    return p * (p - 1) / 4 * np.log(np.pi) + sum(_gammaln(x - j / 2) for j in range(p))


unary("gammaln", _gammaln, branch=_between_poles)
unary("digamma", special.digamma, prefer=POSITIVE, defined=_off_the_poles)
unary(
    "polygamma",
    lambda x, n: special.polygamma(n, x),
    # The series takes a step for each unit below 0.
    domain=at_least(-100),
    prefer=POSITIVE,
    attributes={"n": (1, 2, 3, 0, 5)},
    defined=_off_the_poles,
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


_TINY_SHAPE = Limit(
    "the rounding of lgamma(a), which is large for a tiny a",
    lambda a: (a.x < 1e-6) & (a.x > 2.0**-63),
    times_the_bound(lambda a: -np.log(widen(a.x))),
)


def _exponent_is_coarse(a: Any) -> Any:
    terms = np.abs(widen(a.x) * np.log(widen(a.y))) + widen(a.y)
    return a.x.dtype.name in HALF and terms * float_info(a.x.dtype.name).eps > 1 / 32


_COARSE_EXPONENT = Limit(
    "exp(a * log(x) - x - lgamma(a)) in half precision", _exponent_is_coarse, gradients
)


def _incomplete_gamma(name: str, from_lower: Any) -> None:
    def reference(a: Any, x: Any) -> Any:
        # SciPy loses two digits near a = 0.5, so there the recurrence comes down from a + 2.
        steps = x**a * np.exp(-x) / special.gamma(a + 1) * (1 + x / (a + 1))
        lower = special.gammainc(a + 2, x) + steps
        weak = (a > 0.25) & (a < 1.75) & (x <= 1.1)
        return np.where(weak, from_lower(lower), getattr(special, name)(a, x))

    binary(
        name,
        reference,
        domains=(POSITIVE, at_least(0)),
        # Beyond these it is 0 or 1, or too ill-conditioned to judge.
        prefer=(between(1e-6, 1e4), Domain(min=0, max=1e4, edges=False)),
        with_scalars=False,
        limits=(_TINY_SHAPE, _COARSE_EXPONENT),
    )


_incomplete_gamma("gammainc", lambda lower: lower)
_incomplete_gamma("gammaincc", lambda lower: 1 - lower)


def _logit(x: Any, eps: float | None) -> Any:
    return special.logit(x if eps is None else np.clip(x, eps, 1 - eps))


def _sinc(x: Any) -> Any:
    # Taking out the nearest integer is exact, where multiplying a large x by pi is not.
    nearest = np.rint(x)
    sine = np.sin(np.pi * (x - nearest)) * (1 - 2 * np.abs(np.fmod(nearest, 2)))
    return np.where(np.abs(x) < 1e-9, 1, np.where(np.isinf(x), 0, sine / np.pi / x))


unary(
    "logit",
    _logit,
    prefer=between(0, 1),
    attributes={"eps": (None, None, 0.25, 2**-7, 1e-6)},
    limits=(
        Limit("the rounding of 1 - eps", lambda a: 0 < (a.eps or 0) < 2**-8 and 1 - a.x <= a.eps),
    ),
)
unary("sinc", _sinc)
unary("entr", special.entr, prefer=at_least(0))
binary("xlogy", special.xlogy, prefer=(None, at_least(0)))
binary("xlog1py", special.xlog1py, prefer=(None, at_least(-1)))
