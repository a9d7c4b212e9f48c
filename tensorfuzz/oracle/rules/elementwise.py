"""Rules for ufuncs. A slope is a function of the result `y` and the operands.

Slopes are the formulas that kernels use, such as 1 - y * y for tanh, so that they round alike.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.ops.formulas import also, uses
from tensorfuzz.oracle.tracing import RULES, Traced, Untraceable, current, plain, step, traced

Slope = Callable[..., Any] | float | None
# How many arithmetic steps' worth of error a function has. A special one should have no more
# than another of the library's, but is often a formula, or even a long series.
EXACT, ARITHMETIC, LIBRARY, SPECIAL, SERIES = range(5)
_LN2, _LN10, _ROOT_PI = np.log(2), np.log(10), np.sqrt(np.pi)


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
                return np.where((plain(y) == 0) & ~np.isfinite(factor), np.nan, gradient)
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


def _side(x: Any) -> Any:
    is_zero = plain(x) == 0
    side = np.where(is_zero, at_kink(is_zero), np.sign(plain(x)))
    return step(side, (x,), (lambda g, y, k: 0 / ~is_zero) if current().literal else None)


def _subtract(a: Any, b: Any) -> Any:
    difference = _difference(a, b)
    difference.node.subtrahend = plain(b) if isinstance(b, Traced) else None
    return difference


@also("-a / (b * b)", lambda y, a, b: -a / (b * b))
def _divisor_slope(y: Any, a: Any, b: Any) -> Any:
    return -y / b


def _exp(x: Any) -> Any:
    """A backward pass may form exp(x - peak) anew, from a rounded peak."""
    result, rounding = _exponential(x), current().rounding
    if rounding and x.node.subtrahend is not None:
        share = rounding.arithmetic.addition / rounding.arithmetic.step
        result.node.subtrahend = plain(result) * x.node.subtrahend * share
    return result


def _quotient(a: Any, b: Any) -> Any:
    """A scaled difference, such as (x - mean) / deviation, may be multiplied out too."""
    result = _divide(a, b)
    if isinstance(a, Traced) and a.node.subtrahend is not None and np.size(b) < a.size:
        result.node.subtrahend = a.node.subtrahend / plain(b)
    return result


def _base_slope(y: Any, x: Any, p: Any) -> Any:
    lowered = p - 1
    if isinstance(p, Traced):
        # A negative base has only whole powers, and those are not rounded.
        whole = step(plain(p) - 1, (p,), lambda g, y, k: g)
        lowered = np.where(plain(p) == np.rint(plain(p)), whole, lowered)
    return scaled(p, np.float_power(x, lowered))


def _exponent_slope(y: Any, x: Any, p: Any) -> Any:
    base = np.where((plain(x) == 0) & (plain(y) == 0), 1, x + 0j if np.iscomplexobj(y) else x)
    return y * np.log(traced(base * 1.0))


def _power(x: Any, p: Any) -> Any:
    """A kernel holds a constant exponent such as 1 / 3 in its own precision."""
    rounding = current().rounding
    if rounding and isinstance(p, float) and p != float(np.float16(p)):
        p = rounding.relative(np.asarray(p), rounding.arithmetic.addition / 2)
    power = _plain_power(x, p)
    if uses("exp(p * log(x))") and rounding and not current().single:
        size = np.abs(plain(power))
        return shifted(power, rounding.arithmetic.addition * size * np.abs(np.log(size)))
    return power


def _by_differences(function: Any, position: int) -> Callable[..., Any]:
    """A slope with no closed form. The gap between two estimates of it counts as its error."""

    def slope(y: Any, *operands: Any) -> Any:
        def quotient(width: float) -> Any:
            x = operands[position]
            gap = width * np.minimum(np.abs(plain(x)), np.sqrt(np.abs(plain(x))))
            ends = [[*operands[:position], x + s * gap, *operands[position + 1 :]] for s in (1, -1)]
            return (function(*ends[0]) - function(*ends[1])) / (2 * gap)

        run = current()
        rounding, run.rounding = run.rounding, None
        fine, middle, coarse = map(quotient, (2.0**-14, 2.0**-13, 2.0**-12))
        best, other = (4 * fine - middle) / 3, (4 * middle - coarse) / 3
        run.rounding = rounding
        lost = 2.0**-33 * np.abs(plain(y) / plain(operands[position]))
        return shifted(best, 4 * np.abs(plain(best) - plain(other)) + lost)

    return slope


def _comparison(ufunc: Any, a: Any, b: Any) -> Any:
    a, b = plain(a), plain(b)
    current().kinks |= bool(np.any(a == b))
    return ufunc(a, b)


def _astype(x: Any, dtype: Any, **_: Any) -> Any:
    dtype = np.dtype(dtype)
    if (dtype.kind in "fc" and np.finfo(dtype).eps > np.finfo(x.dtype).eps) or dtype.kind == "V":
        raise Untraceable("a cast to a narrower float")
    return step(plain(x).astype(dtype), (x,), lambda g, y, k: g)


def _where(condition: Any, a: Any, b: Any) -> Any:
    condition = np.asarray(plain(condition), bool)

    def pull(g: Any, y: Any, k: int) -> Any:
        return np.where(condition, 0, g) if k else np.where(condition, g, 0)

    return step(np.where(condition, plain(a), plain(b)), (a, b), pull)


def _nan_to_num(x: Any, **options: Any) -> Any:
    return np.where(np.isfinite(x), x, np.nan_to_num(plain(x), **options))


def _round(x: Any, decimals: int = 0) -> Any:
    return np.rint(x * 10.0**decimals) / 10.0**decimals if decimals else np.rint(x)


def _sign(x: Any) -> Any:
    return x / np.where(x == 0, 1, np.abs(x)) if np.iscomplexobj(x) else _real_sign(x)


def _angle(x: Any) -> Any:
    return np.arctan2(np.imag(x), np.real(x))


def _gaussian(x: Any) -> Any:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


@also("1 minus the other slope", lambda y, a, b: 1 - special.expit(b - a))
def _share(y: Any, a: Any, b: Any) -> Any:
    return np.exp(a - y)


@also("the result over the input", lambda y, x, n: np.where(x == 0, 2.0**n, y * 1.0 / x))
def _ldexp_slope(y: Any, x: Any, n: Any) -> Any:
    return rounded(np.ldexp(1.0, n))


@also("a slope from the result", lambda y, x: 1 / np.cosh(y))
def _arcsinh_slope(y: Any, x: Any) -> Any:
    return 1 / np.sqrt(x * x + 1)


@also("a slope from the result", lambda y, x: 1 / np.sinh(y))
def _arccosh_slope(y: Any, x: Any) -> Any:
    root = np.sqrt(x * x - 1)
    # Of the two complex roots, the right one is sinh(y).
    return np.where((plain(root) * np.conj(np.sinh(plain(y)))).real < 0, -1, 1) / root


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


rule(np.add, ARITHMETIC, 1, 1)
_difference = rule(np.subtract, ARITHMETIC, 1, -1)
rule(np.multiply, ARITHMETIC, lambda y, a, b: b, lambda y, a, b: a)
_divide = rule(np.divide, ARITHMETIC, lambda y, a, b: 1 / traced(b * 1.0), _divisor_slope)
rule(np.reciprocal, ARITHMETIC, lambda y, x: -y * y)
rule(np.square, ARITHMETIC, lambda y, x: 2 * x)
rule(np.sqrt, ARITHMETIC, lambda y, x: 0.5 / y, root=True)
rule(np.cbrt, LIBRARY, lambda y, x: 1 / (3 * y * y))
rule(np.hypot, LIBRARY, lambda y, a, b: a / y, lambda y, a, b: b / y, root=True)
_plain_power = rule(np.float_power, LIBRARY, _base_slope, _exponent_slope, root=True)
_ufunc: Any
for _ufunc in (np.deg2rad, np.radians, np.rad2deg, np.degrees):
    rule(_ufunc, ARITHMETIC, lambda y, x, convert=_ufunc: convert(1.0))

rule(np.positive, EXACT, 1)
rule(np.negative, EXACT, -1)
rule(np.fabs, EXACT, lambda y, x: _side(x))
_modulus = rule(np.absolute, LIBRARY, lambda y, x: np.conjugate(x) / y, root=True)
rule(np.copysign, EXACT, lambda y, a, b: _side(a) * np.copysign(1, plain(b)), None)
rule(np.heaviside, EXACT, None, lambda y, a, b: plain(a) == 0)
rule(np.ldexp, EXACT, _ldexp_slope, None)
rule(np.remainder, EXACT, 1, lambda y, a, b: -np.floor(a / b))
rule(np.fmod, EXACT, 1, lambda y, a, b: -np.trunc(a / b))
rule(np.floor_divide, EXACT, None, None)
_real_sign = rule(np.sign, EXACT, None)
for _ufunc in (np.floor, np.ceil, np.trunc, np.rint):
    rule(_ufunc, EXACT, None)
for _ufunc in (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal):
    RULES[_ufunc] = partial(_comparison, _ufunc)

_exponential = rule(np.exp, LIBRARY, lambda y, x: y if x.node.depth == 0 else np.exp(x))
rule(np.exp2, LIBRARY, lambda y, x: y * _LN2)
rule(np.expm1, LIBRARY, lambda y, x: y + 1)
rule(np.log, LIBRARY, lambda y, x: 1 / x)
rule(np.log2, LIBRARY, lambda y, x: 1 / (x * _LN2))
rule(np.log10, LIBRARY, lambda y, x: 1 / (x * _LN10))
rule(np.log1p, LIBRARY, lambda y, x: 1 / (1 + x))
rule(np.logaddexp, LIBRARY, _share, lambda y, a, b: _share(y, b, a))
rule(np.logaddexp2, LIBRARY, lambda y, a, b: np.exp2(a - y), lambda y, a, b: np.exp2(b - y))
rule(np.sin, LIBRARY, lambda y, x: np.cos(x))
rule(np.cos, LIBRARY, lambda y, x: -np.sin(x))
rule(np.tan, LIBRARY, lambda y, x: 1 + y * y)
rule(np.sinh, LIBRARY, lambda y, x: np.cosh(x))
rule(np.cosh, LIBRARY, lambda y, x: np.sinh(x))
rule(np.tanh, LIBRARY, lambda y, x: 1 - y * y)
rule(np.arcsin, LIBRARY, lambda y, x: 1 / np.sqrt(1 - x * x))
rule(np.arccos, LIBRARY, lambda y, x: -1 / np.sqrt(1 - x * x))
rule(np.arctan, LIBRARY, lambda y, x: 1 / (1 + x * x))
rule(np.arcsinh, LIBRARY, _arcsinh_slope)
rule(np.arccosh, LIBRARY, _arccosh_slope)
rule(np.arctanh, LIBRARY, lambda y, x: 1 / (1 - x * x))
rule(np.arctan2, LIBRARY, lambda y, a, b: b / (a * a + b * b), lambda y, a, b: -a / (a * a + b * b))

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
rule(special.i0e, SERIES, lambda y, x: special.i1e(x) - _side(x) * y)
rule(special.i1e, SERIES, lambda y, x: special.i0e(x) - y * _side(x) - _over_x(y, x))
rule(special.gamma, SPECIAL, lambda y, x: y * special.digamma(x))
rule(special.gammaln, SPECIAL, lambda y, x: special.digamma(x))
rule(special.digamma, SPECIAL, _trigamma)
rule(_zeta, SPECIAL, _by_differences(_zeta, 0), lambda y, s, x: -s * _zeta(s + 1, x))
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

RULES |= {
    np.subtract: _subtract,
    np.divide: _quotient,
    np.exp: _exp,
    np.power: _power,
    np.float_power: _power,
    np.absolute: lambda x: _modulus(x) if np.iscomplexobj(x) else np.fabs(x),
    np.conjugate: lambda x: step(np.conj(plain(x)), (x,), lambda g, y, k: conj(g)),
    np.real: lambda x: step(plain(x).real, (x,), lambda g, y, k: g),
    np.imag: lambda x: step(plain(x).imag, (x,), lambda g, y, k: g * 1j),
    np.sign: _sign,
    np.angle: _angle,
    np.where: _where,
    np.nan_to_num: _nan_to_num,
    np.round: _round,
    np.around: _round,
    np.frexp: lambda x: (lambda n: (np.ldexp(x, -n), n))(np.frexp(plain(x))[1]),
    "astype": _astype,
    "untraced": plain,
    "held": lambda x: step(plain(x), (x,), None),
}
RULES |= {"real": RULES[np.real], "imag": RULES[np.imag]}


def _textbook(ufunc: Any, name: str, formula: Callable[..., Any]) -> None:
    RULES[ufunc] = also(name, formula)(RULES[ufunc])


def _inside(ufunc: Any, formula: Callable[..., Any]) -> Callable[..., Any]:
    """A formula that only counts as a step of another: the function itself exists to avoid it."""
    careful = RULES[ufunc]
    return lambda x: careful(x) if current().single else formula(x)


def _log_of_sum(exp: Any, log: Any, a: Any, b: Any) -> Any:
    peak = np.maximum(plain(a), plain(b))
    peak = np.where(np.isfinite(peak), peak, 0)
    return peak + log(exp(a - peak) + exp(b - peak))


def _by_recurrence(careful: Callable[..., Any], x: Any) -> Any:
    """Its terms are a few units large, and cancel near a root."""
    rounding = current().rounding
    return shifted(careful(x), 6 * rounding.arithmetic.addition if rounding else 0)


def _log_of_ndtr(x: Any) -> Any:
    return np.where(x > 0, np.log(special.ndtr(np.abs(x))), _log_ndtr(x))


# These have only absolute accuracy where the result is near 0.
_textbook(special.ndtr, "1 + erf(x)", lambda x: (1 + special.erf(x * 0.5**0.5)) / 2)
_textbook(special.expit, "1 + tanh(x)", lambda x: (1 + np.tanh(x / 2)) / 2)
for _ufunc in (special.digamma, special.gammaln):
    _textbook(_ufunc, "a recurrence to a large argument", partial(_by_recurrence, RULES[_ufunc]))
_textbook(special.log_ndtr, "log(ndtr(x))", _log_of_ndtr)
_textbook(np.cbrt, "a power of 1 / 3", lambda x: np.sign(x) * np.abs(x) ** (1 / 3))
_textbook(np.logaddexp, "log(exp(a) + exp(b))", partial(_log_of_sum, np.exp, np.log))
_textbook(np.logaddexp2, "log(exp(a) + exp(b))", partial(_log_of_sum, np.exp2, np.log2))
_textbook(np.expm1, "exp(x) - 1", _inside(np.expm1, lambda x: np.exp(x) - 1))
_textbook(np.log1p, "log(1 + x)", _inside(np.log1p, lambda x: np.log(1 + x)))
