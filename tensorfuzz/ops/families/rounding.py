"""Rounding, and ops on the sign, exponent and digits of a float."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.elementwise import between, binary, is_integral, unary, unbroadcastable
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import REAL, cast, float_info, widen
from tensorfuzz_strategies.shapes import broadcast_shapes


def _to_integer(name: str, rounded: Any) -> None:
    unary(name, lambda x: x if is_integral(x) else rounded(x), dtypes=REAL, exact=True)


def _around(x: Any, decimals: int) -> Any:
    # A number too large to scale has no digits to lose.
    return np.where(np.abs(x) < 1e300, np.round(x, decimals), x)


_to_integer("floor", np.floor)
_to_integer("ceil", np.ceil)
_to_integer("trunc", np.trunc)
_to_integer("round", np.rint)
# Scaling by a power of ten rounds, so unlike `round` this is not exact, and ties are left open.
unary(
    "around",
    _around,
    attributes={"decimals": (1, 2, -1, 4, -2)},
)
unary("frac", lambda x: x - np.trunc(x), exact=True)


def _has_a_sign(values: Any) -> bool:
    """bfloat16 reaches a framework through a cast, which need not keep the sign of a NaN."""
    is_bfloat16 = isinstance(values, np.ndarray) and values.dtype.name == "bfloat16"
    return not (is_bfloat16 and np.isnan(values).any())


unary("signbit", np.signbit, returns="bool", exact=True, defined=lambda a: _has_a_sign(a.x))
binary(
    "copysign",
    np.copysign,
    exact=True,
    defined=lambda a: _has_a_sign(a.y),
)


def _nextafter(x: Any, y: Any, dtype: str) -> Any:
    return widen(np.asarray(np.nextafter(cast(x, dtype), cast(y, dtype))))


def _nan_to_num(x: Any, nan: float, posinf: Any, neginf: Any, dtype: str) -> Any:
    largest = float_info(dtype).max
    posinf, neginf = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)


binary(
    "nextafter", _nextafter, with_scalars=False, with_dtype=True, exact=True, differentiable=False
)
unary(
    "nan_to_num",
    _nan_to_num,
    with_dtype=True,
    exact=True,
    attributes={"nan": (0.0, 1.5, -7.0), "posinf": (None, 9.0, 0.0), "neginf": (None, -3.0, 0.0)},
)
unary(
    "frexp",
    np.frexp,
    returns=("same", "int32"),
    exact=True,
    differentiable=False,
    # C leaves the exponent of an infinity or a NaN open.
    defined=lambda a: np.isfinite(a.x),
)


def _ldexp_arguments(draw: st.DrawFn, dtype: str) -> Args:
    x, y = draw(broadcast_shapes(2)).input_shapes
    # Far enough to take the smallest number of the dtype to the largest.
    span = 2.2 * np.log2(float_info(dtype).max)
    return {"x": Slot(x, dtype), "y": Slot(y, "int32", between(-span, span))}


define(
    "ldexp",
    lambda x, y: np.ldexp(x, y.astype(np.int32)),
    _ldexp_arguments,
    auxiliary=("y",),
    exact=True,
    elementwise=True,
    invalid=unbroadcastable(_ldexp_arguments),
)
