"""Exponentials, logarithms, and trigonometric and hyperbolic functions."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.ops.elementwise import at_least, between, binary, unary
from tensorfuzz.ops.formulas import uses
from tensorfuzz_strategies.numerics import INEXACT


def _log1p(x: Any) -> Any:
    if not np.iscomplexobj(x):
        return np.log1p(x)
    if uses("log(1 + x)"):
        return np.log(1 + x)
    # NumPy's complex log1p adds the 1 first, and so loses a small real part.
    modulus = np.log1p(x.real * (2 + x.real) + x.imag**2) / 2
    near_zero = modulus + 1j * np.arctan2(x.imag, 1 + x.real)
    return np.where(np.abs(x) < 0.5, near_zero, np.log(1 + x))


for name in ("exp", "exp2", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    unary(name, getattr(np, name), dtypes=INEXACT)
for name in ("log", "log2", "log10"):
    unary(name, getattr(np, name), dtypes=INEXACT, prefer=at_least(0))
unary("log1p", _log1p, dtypes=INEXACT, prefer=at_least(-1))
binary("logaddexp", np.logaddexp)
binary("logaddexp2", np.logaddexp2)

unary("asin", np.arcsin, dtypes=INEXACT, prefer=between(-1, 1))
unary("acos", np.arccos, dtypes=INEXACT, prefer=between(-1, 1))
unary("atan", np.arctan, dtypes=INEXACT)
unary("asinh", np.arcsinh, dtypes=INEXACT)
unary("acosh", np.arccosh, dtypes=INEXACT, prefer=at_least(1))
unary("atanh", np.arctanh, dtypes=INEXACT, prefer=between(-1, 1))
binary("atan2", np.arctan2)
unary("deg2rad", np.deg2rad)
unary("rad2deg", np.rad2deg)
