"""What a policy and the dtypes of a case promise: the first bound, and the arithmetic behind it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensorfuzz.model.policy import Policy
from tensorfuzz.oracle.rounding import Arithmetic
from tensorfuzz_strategies.numerics import HALF, Array, as_real, float_info, real_dtype

# Library functions are good to a few eps. In half precision 8 would be most of the digits.
_LIBRARY_EPS, _HALF_LIBRARY_EPS = 8, 2
# A sum in half precision is only of use if it is formed in blocks, here of up to so many terms.
_HALF_CHAIN = 32


@dataclass(frozen=True, kw_only=True)
class Precision:
    """`rounding`, `floor` and `ignored` are relative to the size of an element."""

    # The one rounding of a result to its dtype.
    rounding: float
    # What any kernel may lose besides, however few steps its reference has.
    floor: float
    # With `ulps=`, a spread up to this size is no sign of bad conditioning, and allows nothing.
    ignored: float
    underflow: float
    largest: float
    arithmetic: Arithmetic
    # The dtype that holds the result of each step.
    steps: str


@lru_cache(maxsize=1024)
def precision_of(dtype: str, narrowest: str, policy: Policy, ulps: float | None) -> Precision:
    """For a result of `dtype`, from a call whose least precise float is `narrowest`."""
    sums = policy.accumulate if narrowest in HALF else real_dtype(narrowest)
    steps = narrowest if policy.rounds_steps else sums
    result, inner, stored = float_info(dtype), float_info(sums), float_info(steps)
    # Half precision rounds a float32 result correctly. Wider steps get twice that as a reserve.
    step, addition = (float_info(d).eps / (2 if d in HALF else 1) for d in (steps, sums))
    floor = (_HALF_LIBRARY_EPS if sums in HALF else _LIBRARY_EPS) * inner.eps
    rounding, floor, jitter, ignored = result.eps / 2, max(floor, stored.eps), addition, 0.0
    if (passed := float_info(narrowest)).eps > result.eps:
        # A wide result, such as a float32 weight's gradient, may pass through the narrow dtype.
        rounding, step = passed.eps, max(step, passed.eps / 2)
    if ulps is not None:
        rounding, floor, ignored = 0.0, ulps * result.eps, 32 * inner.eps
        step, jitter = max(step, floor / 16), max(jitter, floor / 8)
    # Intermediates may be flushed to zero, but for those in float16.
    lost = stored.smallest / 2 if steps == "float16" else stored.tiny
    chain = _HALF_CHAIN if sums in HALF else math.inf
    return Precision(
        rounding=rounding,
        floor=floor,
        ignored=ignored,
        underflow=max(result.smallest, passed.smallest, (2 if steps == "float16" else 16) * lost),
        largest=result.max,
        arithmetic=Arithmetic(
            step=step, addition=addition, jitter=jitter, underflow=lost, chain=chain
        ),
        steps=steps,
    )


def distance(got: Array, expected: Array, largest: float = math.inf) -> Array:
    """|got - expected|, where NaN equals NaN and an infinity stands for all that overflows.

    For complex numbers it is that of the part which differs more.
    """
    if got.dtype.kind == "c" or expected.dtype.kind == "c":
        # Which part of a complex number becomes infinite or NaN is left open.
        overflows = ~(np.abs(as_real(expected + 0j)).max(-1) < largest)
        error = np.abs(as_real(np.asarray(got - expected))).max(-1)
        error = np.where(np.isfinite(got), error, np.where(overflows, 0, np.inf))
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
