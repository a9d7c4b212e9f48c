"""Products whose order is left open, so that a part of one may leave the dtype's range."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.model.limit import Limit, overflow
from tensorfuzz.ops.drawing import Axis
from tensorfuzz_strategies.numerics import INEXACT, Array, dtype_name, float_info, widen

# Sees the arguments as attributes. Gives the factors, their axis, and the dtype for integer ones.
Factors = Callable[[Any], tuple[Array, Axis, str | None]]


def multiplied(multiply: Callable[[Any], Any], x: Array) -> Any:
    """`multiply(x)`, where finite factors and a 0 give 0 even if the others overflow first."""
    result = multiply(x)
    if x.dtype.kind not in "fc" or not np.isnan(result).any():
        return result
    return np.where(multiply(np.where(np.isfinite(x), x != 0, np.nan)) == 0, 0, result)


def _can_leave_range(upward: bool, x: Array, axis: Axis, dtype: str | None) -> bool:
    dtype = dtype if dtype and x.dtype.kind in "biu" else dtype_name(x.dtype)
    if dtype not in INEXACT:
        return False
    sizes = np.abs(widen(x) * 1.0)
    powers = np.log2(np.where(np.isfinite(sizes) & (sizes > 0), sizes, 1))
    reach = np.maximum(powers if upward else -powers, 0).sum(axis).max(initial=0)
    return bool(reach > -math.log2(float_info(dtype).tiny))


def partial_products(factors: Factors) -> tuple[Limit, Limit]:
    """An overflow stays infinite or NaN. Digits lost among the subnormals can grow to any size."""
    return (
        Limit(
            "partial products that overflow",
            lambda a: _can_leave_range(True, *factors(a)),
            overflow,
        ),
        Limit("partial products that underflow", lambda a: _can_leave_range(False, *factors(a))),
    )
