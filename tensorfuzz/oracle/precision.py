"""How much rounding a correct kernel may show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensorfuzz_strategies.numerics import HALF, Array, float_info, real_dtype


@dataclass(frozen=True)
class Precision:
    """All but `underflow` and `largest` are relative."""

    # The one rounding of a result to its dtype.
    rounding: float
    # Rounding inside the kernel.
    slack: float
    # How far inputs, intermediates and sums are perturbed to measure conditioning.
    jitter: float
    step_noise: float
    sum_noise: float
    underflow: float
    largest: float


def accumulation_dtype(dtype: str, accumulate: str) -> str:
    return accumulate if dtype in HALF else real_dtype(dtype)


@lru_cache(maxsize=4096)
def precision_of(dtype: str, accumulate: str, terms: int, ulps: float | None = None) -> Precision:
    """For results of `dtype` that sum up to `terms` terms in the dtype `accumulate`."""
    result, inner = float_info(dtype), float_info(accumulate)
    # Library functions are good to a few ULPs; in half precision 16 would be most of the digits.
    base = 4 if accumulate in HALF else 16
    # A plain loop over equal terms rounds the same way each time, so its error grows with n.
    summing = base + terms / 4
    rounding, slack, scale = result.eps / 2, summing * inner.eps, 1.0
    if ulps is not None:
        rounding, slack = 0.0, ulps * result.eps
        scale = slack / (base * inner.eps)
        scale = scale if scale >= 1 else scale / 4
    unit = inner.eps * scale
    return Precision(
        rounding=rounding,
        slack=slack,
        jitter=min(unit * (base / 2 + 2 * math.sqrt(terms - 1)), 0.25),
        step_noise=min(unit * base / 4, 0.25),
        sum_noise=min(unit * (summing - base * 3 / 4), 0.25),
        # Intermediates may be flushed to zero, and the result rounds to a subnormal.
        underflow=max(result.smallest, summing * inner.tiny),
        largest=result.max,
    )


def distance(got: Array, expected: Array, largest: float) -> Array:
    """|got - expected|, where NaN equals NaN and an infinity stands for all that overflows."""
    if got.dtype.kind == "c" or expected.dtype.kind == "c":
        # Which part of a complex number becomes infinite or NaN is left open.
        overflows = ~(np.maximum(np.abs(expected.real), np.abs(expected.imag)) <= largest)
        error = np.where(np.isfinite(got), np.abs(got - expected), np.where(overflows, 0, np.inf))
        return np.where(np.isnan(error), np.inf, error)
    error = np.abs(got - expected)
    if math.isfinite(np.add.reduce(error, None)):
        return np.asarray(error)
    error = np.where(np.isinf(got), np.maximum(largest - np.sign(got) * expected, 0), error)
    error = np.where((got == expected) | (np.isnan(got) & np.isnan(expected)), 0, error)
    return np.where(np.isnan(error), np.inf, error)


def finite_size(values: Array) -> Array:
    """Magnitudes, with 0 for NaN and infinities."""
    size = np.abs(values)
    if math.isfinite(np.add.reduce(size, None)):
        return np.asarray(size)
    return np.where(np.isfinite(size), size, 0)
