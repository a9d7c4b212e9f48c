"""Comparisons, tests for kinds of number, and ops that pick by comparing."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.elementwise import binary, unary
from tensorfuzz.ops.formulas import rounding_of
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import (
    ALL,
    BOOL,
    INEXACT,
    NUMERIC,
    REAL,
    UNSIGNED,
    integer_range,
)
from tensorfuzz_strategies.shapes import broadcastable_to, shapes

for name in ("equal", "not_equal"):
    binary(name, getattr(np, name), dtypes=ALL, returns="bool", exact=True)
for name in ("less", "less_equal", "greater", "greater_equal"):
    binary(name, getattr(np, name), dtypes=REAL + BOOL, returns="bool", exact=True)
for name in ("isnan", "isinf", "isfinite", "isreal"):
    unary(name, getattr(np, name), dtypes=NUMERIC, returns="bool", exact=True)
for name in ("isposinf", "isneginf"):
    unary(name, getattr(np, name), dtypes=REAL, returns="bool", exact=True)
for name in ("maximum", "minimum", "fmax", "fmin"):
    binary(name, getattr(np, name), dtypes=REAL, exact=True)


def _isclose(x: Any, y: Any, rtol: float, atol: float, equal_nan: bool) -> Any:
    """np.isclose in steps, so that the rounding of each can decide a close call."""
    # The two sides may round to the same number, from either direction.
    gap = np.abs(x - y) + rounding_of(lambda: np.abs(x - y))
    near = (gap <= atol + rtol * np.abs(y)) & np.isfinite(y)
    return near | (x == y) | (np.isnan(x) & np.isnan(y) & equal_nan)


binary(
    "isclose",
    _isclose,
    dtypes=INEXACT,
    returns="bool",
    with_scalars=False,
    attributes={
        "rtol": (1e-5, 0.5, 0.01, 0.0),
        "atol": (1e-8, 0.0, 0.5, 1e-3),
        "equal_nan": (False, True),
    },
)


def _heaviside(x: Any, y: Any) -> Any:
    return np.where(x == 0, y, np.maximum(np.sign(x), 0))


binary(
    "heaviside",
    _heaviside,
    dtypes=REAL,
    with_scalars=False,
    exact=True,
)


def _clip(x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


_OPEN_END = st.sampled_from([None] * 3 + ["low", "high"])
# The last pair of each is crossed, and then the upper bound wins.
_WHOLE_BOUNDS = ((0, 1), (1, 6), (0, 127), (3, 2))
_SIGNED_BOUNDS = ((-1, 1), (-128, -2), *_WHOLE_BOUNDS)
_FLOAT_BOUNDS = ((-1.0, 1.0), (0.1, 0.3), (1e-3, 1e4), (-np.inf, 0.5), *_SIGNED_BOUNDS)
_NAN_BOUNDS = ((np.nan, 1.0), (-1.0, np.nan))


def _outer_bounds(dtype: str) -> tuple[tuple[Any, Any], ...]:
    """Bounds that clip nothing at one end, since they lie at the end of the dtype or beyond."""
    if dtype in INEXACT:
        return (-1e5, 1.0), (0.0, 1e39), *_NAN_BOUNDS
    low, high = integer_range(dtype)
    # Frameworks read a Python integer as an int64.
    high = min(high, 2**63 - 1)
    beyond = () if dtype.endswith("64") else ((low - 1, 5), (1, high + 1), (-(2**40), 2**40))
    return (low, high), (low + 1, high - 1), *beyond


@op("clip", _clip, dtypes=REAL, exact=True, elementwise=True, scalar_operands=("low", "high"))
def _clip_arguments(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    bounds: tuple[Any, ...]
    if draw(st.booleans()):
        pivot = draw(st.sampled_from([1, 0]))
        sides = Domain(max=pivot), Domain(min=pivot, exclude_min=True)
        bounds = tuple(Slot(draw(broadcastable_to(shape)), dtype, side) for side in sides)
    elif rarely(draw):
        bounds = pick(draw, *_outer_bounds(dtype))
    elif dtype in INEXACT:
        bounds = draw(st.sampled_from(_FLOAT_BOUNDS))
    else:
        bounds = draw(st.sampled_from(_WHOLE_BOUNDS if dtype in UNSIGNED else _SIGNED_BOUNDS))
    args = {"x": Slot(shape, dtype), "low": bounds[0], "high": bounds[1]}
    end = draw(_OPEN_END)
    return args | {end: None} if end else args
