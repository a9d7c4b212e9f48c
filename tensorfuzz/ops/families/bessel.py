"""Bessel functions of the first and second kinds, the decaying modified ones, and Airy's."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.ops.elementwise import POSITIVE, at_least, unary


def _fading(function: Any) -> Any:
    """SciPy gives NaN at infinity, where the limit is 0."""
    return lambda x: np.where(np.isinf(x), 0, function(x))


for name in ("j0", "j1"):
    unary(f"bessel_{name}", _fading(getattr(special, name)))
for name in ("y0", "y1", "k0", "k1", "k0e", "k1e"):
    unary(f"bessel_{name}", _fading(getattr(special, name)), domain=at_least(0), prefer=POSITIVE)


def _spherical_j0(x: Any) -> Any:
    # Near 0 the quotient's derivative cancels, and that of the series does not.
    near = np.abs(x) < 0.5
    square, series = np.square(np.where(near, x, 0)), np.ones(())
    for k in range(16, 0, -2):
        series = 1 - square / (k * (k + 1)) * series
    return np.where(near, series, np.sin(x) / np.where(near, 1, x))


def _airy_ai(x: Any) -> Any:
    # SciPy underflows early, so the asymptotic series takes over. At 200 every dtype has 0.
    is_far = x > 100
    far = np.where(is_far & (x < 200), x, 200)
    exponent, series = 2 * far * np.sqrt(far) / 3, np.ones(())
    for k in range(7, 0, -1):
        series = 1 - (6 * k - 5) * (6 * k - 1) / (72 * k) / exponent * series
    tail = np.exp(-exponent) * series / (2 * np.sqrt(np.pi * np.sqrt(far)))
    return np.where(is_far, tail, special.airy(np.where(is_far, 0, x))[0])


unary("spherical_bessel_j0", _fading(_spherical_j0))
# SciPy gives NaN from about minus a million on.
unary("airy_ai", _airy_ai, domain=at_least(-1e5))
