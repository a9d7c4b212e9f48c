"""Logical, bitwise and number-theoretic ops."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorfuzz.ops.elementwise import between, binary, tensor_dtype, unary
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import BOOL, INTEGER, REAL, integer_range


def _on_truths(function: Any) -> Any:
    # NumPy's own refuses a Python integer beyond int64.
    return lambda x, y: function(x != 0, y != 0)


for name in ("logical_and", "logical_or", "logical_xor"):
    binary(name, _on_truths(getattr(np, name)), dtypes=BOOL + REAL, returns="bool", exact=True)
unary("logical_not", np.logical_not, dtypes=BOOL + REAL, returns="bool", exact=True)

for name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    binary(name, getattr(np, name), dtypes=INTEGER + BOOL)
unary("bitwise_invert", np.invert, dtypes=INTEGER + BOOL)


def _shift(name: str, reference: Any) -> None:
    # C defines no shift by a negative count, or by the width of the type or more.
    binary(
        name,
        reference,
        dtypes=INTEGER,
        domains=lambda dtype: (ANY, between(0, np.iinfo(dtype).bits - 1)),
        defined=lambda a: np.max(a.y, initial=0) < 8 * tensor_dtype(a.x, a.y).itemsize,
    )


_shift("bitwise_left_shift", np.left_shift)
_shift("bitwise_right_shift", np.right_shift)


def _magnitude(values: Any) -> Any:
    """Absolute values as uint64, which holds that of the most negative int64 too."""
    return np.abs(values if values.dtype == np.uint64 else values.astype(np.int64)).astype("uint64")


def _gcd(x: Any, y: Any) -> Any:
    return np.gcd(_magnitude(x), _magnitude(y))


def _lcm(x: Any, y: Any) -> Any:
    return np.lcm(_magnitude(x), _magnitude(y))


def _gcd_fits(a: Any) -> Any:
    return _gcd(a.x, a.y) <= np.uint64(np.iinfo(a.x.dtype).max)


def _lcm_fits(a: Any) -> Any:
    one, largest = np.uint64(1), np.uint64(np.iinfo(a.x.dtype).max)
    factor = _magnitude(a.x) // np.maximum(_gcd(a.x, a.y), one)
    return (factor <= largest // np.maximum(_magnitude(a.y), one)) | (a.y == 0)


def _products_fit(dtype: str) -> tuple[Domain, Domain]:
    root = math.isqrt(integer_range(dtype)[1])
    return between(-root, root), between(-root, root)


binary("gcd", _gcd, dtypes=INTEGER, with_scalars=False, defined=_gcd_fits)
binary("lcm", _lcm, dtypes=INTEGER, with_scalars=False, defined=_lcm_fits, prefer=_products_fit)
