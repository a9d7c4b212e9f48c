"""Sums, products, quotients and powers."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tensorfuzz.ops.elementwise import (
    ORDINARY,
    at_least,
    between,
    binary,
    elementwise,
    is_integral,
    unary,
)
from tensorfuzz.ops.formulas import computed, uses
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import (
    COMPLEX,
    FLOATING,
    INEXACT,
    INTEGER,
    NUMERIC,
    REAL,
    SIGNED,
)


def _sign(x: Any) -> Any:
    return x / np.where(x == 0, 1, np.abs(x)) if np.iscomplexobj(x) else np.sign(x)


unary("abs", np.abs, dtypes=NUMERIC, returns="real")
unary("negative", np.negative, dtypes=NUMERIC, exact=True)
unary("positive", np.positive, dtypes=NUMERIC, exact=True)
unary("sign", _sign, dtypes=NUMERIC)
unary("reciprocal", np.reciprocal, dtypes=INEXACT)
unary("square", np.square, dtypes=NUMERIC)
unary("sqrt", np.sqrt, dtypes=INEXACT, prefer=at_least(0))
unary("rsqrt", lambda x: 1 / np.sqrt(x), dtypes=INEXACT, prefer=at_least(0))
unary("cbrt", np.cbrt)

binary("add", np.add, dtypes=NUMERIC)
binary("subtract", np.subtract, dtypes=NUMERIC)
binary("multiply", np.multiply, dtypes=NUMERIC)
binary("divide", np.true_divide, dtypes=NUMERIC, returns="float")
binary("hypot", np.hypot)


def _pow(x: Any, y: Any) -> Any:
    if np.result_type(x, y).kind == "c" and uses("exp(y * log(x))"):
        return np.where(x == 0, np.float_power(x, y), np.exp(y * np.log(x + 0j)))
    # np.power turns an exponent of 0.5 into sqrt, which differs at -inf.
    return np.power(x, y) if is_integral(x, y) else np.float_power(x, y)


binary(
    "pow",
    _pow,
    dtypes=NUMERIC,
    domains=lambda dtype: (ANY, between(0, 70) if dtype in INTEGER else ANY),
    prefer=(at_least(0), None),
)


def _division(name: str, reference: Any, dtypes: tuple[str, ...] = REAL, **traits: Any) -> None:
    def domains(dtype: str) -> tuple[Domain, Domain]:
        return ANY, Domain(nonzero=dtype in INTEGER)

    binary(name, reference, dtypes=dtypes, domains=domains, exact=True, **traits)


# (x - x % y) / y rounds twice, which can move it to the next integer once it is above 1 / (2 eps).
_division("floor_divide", np.floor_divide, ulps=2)
_division("trunc_divide", lambda x, y: (x - np.fmod(x, y)) // y, INTEGER)
# Adding the divisor to a remainder of the other sign rounds.
_division("remainder", np.remainder, ulps=1)
_division("fmod", np.fmod)


def _lerp(x: Any, y: Any, weight: Any) -> Any:
    return np.where(weight < 0.5, x + weight * (y - x), y - (1 - weight) * (y - x))


def _formula(name: str, reference: Any, third: str, **traits: Any) -> None:
    # The order of the steps is left open, and with it what overflows and what becomes NaN.
    elementwise(name, reference, ("x", "y", third), domains=(ORDINARY,) * 3, **traits)


_FACTORS, _WHOLE_FACTORS = (2.0, 0.1, -3.0, 0.0, 1.0), (2, -3, 0, 1, 100)


def _times(alpha: float, y: Any, x: Any) -> Any:
    """A kernel rounds or wraps the product of two Python numbers as it does any other."""
    is_whole = isinstance(y, int) and isinstance(alpha, int) and is_integral(x)
    product = np.multiply(alpha, y) if is_whole else alpha * y
    return computed(np.asarray(product)) if type(product) in (float, complex) else product


def _scaled(name: str, combine: Any) -> None:
    """These have their own names, since no operator takes an `alpha`."""
    binary(
        name,
        lambda x, y, alpha: combine(x, _times(alpha, y, x)),
        domains=(ORDINARY, ORDINARY),
        dtypes=FLOATING + SIGNED + COMPLEX,
        attributes=lambda dtype: {"alpha": _WHOLE_FACTORS if dtype in SIGNED else _FACTORS},
        defined=lambda a: isinstance(a.alpha, int) or not is_integral(a.x, a.y),
    )


_scaled("add_scaled", np.add)
_scaled("subtract_scaled", np.subtract)
_VALUE = {"value": (1.0, 0.5, -2.0, 0.0, 0.1)}
_formula("lerp", _lerp, "weight", prefer=(None, None, Domain(min=0, max=1, edges=False)))


def _add_scaled(combine: Any, x: Any, y: Any, z: Any, value: Any) -> Any:
    return x + (value * combine(y, z) if uses("the factor last") else combine(value * y, z))


_formula("addcmul", partial(_add_scaled, np.multiply), "z", attributes=_VALUE)
_formula("addcdiv", partial(_add_scaled, np.divide), "z", attributes=_VALUE)
