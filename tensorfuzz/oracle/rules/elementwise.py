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
from tensorfuzz.oracle.rules.steps import (
    ARITHMETIC,
    EXACT,
    LIBRARY,
    conj,
    rounded,
    rule,
    scaled,
    shifted,
    side_of,
    textbook,
)
from tensorfuzz.oracle.tracing import RULES, Traced, Untraceable, current, plain, step, traced

_LN2, _LN10 = np.log(2), np.log(10)


def _subtract(a: Any, b: Any) -> Any:
    difference = _difference(a, b)
    difference.node.subtrahend = plain(b) if isinstance(b, Traced) else None
    return difference


@also("-a / (b * b)", lambda y, a, b: -a / (b * b))
def _divisor_slope(y: Any, a: Any, b: Any) -> Any:
    return -y / b


def _exp(x: Any) -> Any:
    """A backward pass may form exp(x - peak) anew, from a rounded peak, even if x had no shift."""
    result, rounding = _exponential(x), current().rounding
    current().exponentials = True
    if rounding and not current().single:
        peak = plain(x) if x.node.subtrahend is None else x.node.subtrahend
        share = rounding.arithmetic.addition / rounding.arithmetic.step
        result.node.subtrahend = plain(result) * peak * share
    return result


def _product(a: Any, b: Any) -> Any:
    """A whole multiple of a library function, as polygamma is of zeta, is still one function."""
    result = _multiply(a, b)
    if type(a) is int and b.node.depth:
        result.node.depth = b.node.depth
    return result


def _quotient(a: Any, b: Any) -> Any:
    """A scaled difference, such as (x - mean) / deviation, may be multiplied out too."""
    result = _divide(a, b)
    if isinstance(a, Traced) and a.node.subtrahend is not None and np.size(b) < a.size:
        result.node.subtrahend = a.node.subtrahend / plain(b)
    return result


def _tangent_slope(y: Any, x: Any) -> Any:
    """The formula by the cosine is no excuse for a complex x, where that overflows early."""
    by_cosine = not np.iscomplexobj(x) and uses("1 / cos(x)**2")
    return 1 / np.square(np.cos(x)) if by_cosine else 1 + y * y


def _held_unit(p: Any) -> Any:
    """What p - 1 takes from p: nothing, where the dtype's numbers are 2 or more apart."""
    if not (np.any(np.abs(p) > 256) and uses("p - 1 in the dtype")):
        return 1
    return np.abs(p) * current().rounding.arithmetic.step <= 1  # type: ignore[union-attr]


def _before_a_jump(quotient: Any) -> Any:
    """Rounded once more, since no margin on the spread makes up for a jump that no run took."""
    return quotient * 1.0


def _base_slope(y: Any, x: Any, p: Any) -> Any:
    lowered = p - 1
    if isinstance(p, Traced):
        # A negative base has only whole powers, and those are not rounded.
        whole = step(plain(p) - _held_unit(plain(p)), (p,), lambda g, y, k: g)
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


rule(np.add, ARITHMETIC, 1, 1)
_difference = rule(np.subtract, ARITHMETIC, 1, -1)
_multiply = rule(np.multiply, ARITHMETIC, lambda y, a, b: b, lambda y, a, b: a)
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
rule(np.fabs, EXACT, lambda y, x: side_of(x))
_modulus = rule(np.absolute, LIBRARY, lambda y, x: np.conjugate(x) / y, root=True)
rule(np.copysign, EXACT, lambda y, a, b: side_of(a) * np.copysign(1, plain(b)), None)
rule(np.heaviside, EXACT, None, lambda y, a, b: plain(a) == 0)
rule(np.ldexp, EXACT, _ldexp_slope, None)
rule(np.remainder, EXACT, 1, lambda y, a, b: -np.floor(_before_a_jump(a / b)))
rule(np.fmod, EXACT, 1, lambda y, a, b: -np.trunc(_before_a_jump(a / b)))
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
rule(np.tan, LIBRARY, _tangent_slope)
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

RULES |= {
    np.subtract: _subtract,
    np.multiply: _product,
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


def _inside(ufunc: Any, formula: Callable[..., Any]) -> Callable[..., Any]:
    """A formula that only counts as a step of another: the function itself exists to avoid it."""
    careful = RULES[ufunc]
    return lambda x: careful(x) if current().single else formula(x)


def _log_of_sum(exp: Any, log: Any, a: Any, b: Any) -> Any:
    peak = np.maximum(plain(a), plain(b))
    peak = np.where(np.isfinite(peak), peak, 0)
    return peak + log(exp(a - peak) + exp(b - peak))


# Formulas that lose digits, most of them where the result is near 0.
textbook(np.cbrt, "a power of 1 / 3", lambda x: np.sign(x) * np.abs(x) ** (1 / 3))
textbook(np.logaddexp, "log(exp(a) + exp(b))", partial(_log_of_sum, np.exp, np.log))
textbook(np.logaddexp2, "log(exp(a) + exp(b))", partial(_log_of_sum, np.exp2, np.log2))
textbook(np.expm1, "exp(x) - 1", _inside(np.expm1, lambda x: np.exp(x) - 1))
textbook(np.log1p, "log(1 + x)", _inside(np.log1p, lambda x: np.log(1 + x)))
