"""The values that an input may hold."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from hypothesis.errors import InvalidArgument

from .numerics import (
    FLOAT8,
    ROUNDED,
    Array,
    as_real,
    cast,
    edge_masks,
    float_info,
    integer_range,
    widen,
)


@dataclass(frozen=True, kw_only=True)
class Domain:
    """Values from `min` to `max`, ends included unless excluded.

    With `edges=False` there is no NaN, infinity, negative zero, subnormal, or magnitude outside
    2**-63 to 2**63 (2**-511 to 2**511 in float64). `transform` reshapes the drawn values, given
    as float64 or int64, into ones with a structure: sorted, symmetric, summing to one.
    """

    min: float = -math.inf
    max: float = math.inf
    exclude_min: bool = False
    exclude_max: bool = False
    nonzero: bool = False
    edges: bool = True
    transform: Callable[[Array], Array] | None = None

    def __post_init__(self) -> None:
        is_open = self.exclude_min or self.exclude_max
        if not self.min <= self.max or (self.min == self.max and is_open):
            raise InvalidArgument(f"No value lies between min={self.min!r} and max={self.max!r}")


ANY = Domain()


def limited(domain: Domain, max_abs: float | None) -> Domain:
    """The part of a domain that is ordinary and at most `max_abs` in size."""
    if max_abs is None:
        return domain
    if not max_abs > 0:
        raise InvalidArgument(f"max_abs={max_abs!r} must be above 0")
    low, high = max(domain.min, -max_abs), min(domain.max, max_abs)
    return replace(domain, min=low, max=high, edges=False)


def is_bounded(domain: Domain) -> bool:
    return domain.min > -math.inf or domain.max < math.inf


def integer_limits(domain: Domain, dtype: str) -> tuple[int, int]:
    low, high = integer_range(dtype)
    if domain.min > -math.inf:
        low = max(low, math.floor(domain.min) + 1 if domain.exclude_min else math.ceil(domain.min))
    if domain.max < math.inf:
        high = min(
            high, math.ceil(domain.max) - 1 if domain.exclude_max else math.floor(domain.max)
        )
    if low > high:
        raise InvalidArgument(f"No {dtype} lies between {domain.min} and {domain.max}")
    return low, high


def _inward(end: float, is_open: bool, towards: float, dtype: str, edges: bool) -> float:
    """The value of the dtype that is nearest to one end of a domain, on the inside."""
    info = float_info(dtype)
    largest = info.max if edges else min(info.max, info.ordinary)
    if abs(end) > largest:
        # One float8 has no infinities, and in the other a kernel may saturate or overflow.
        reaches = edges and math.isinf(end) and dtype not in FLOAT8
        return end if reaches else math.copysign(largest, end)
    least = info.smallest if edges else max(info.tiny, 1 / info.ordinary)
    if abs(end) < least:
        return towards * least if is_open or end * towards > 0 else 0.0
    spacing = max(2.0 ** math.floor(math.log2(abs(end))) * info.eps, info.smallest)
    steps = end * towards / spacing
    return towards * spacing * (math.floor(steps) + 1 if is_open else math.ceil(steps))


def float_limits(domain: Domain, dtype: str) -> tuple[float, float]:
    low = _inward(domain.min, domain.exclude_min, 1, dtype, domain.edges)
    high = _inward(domain.max, domain.exclude_max, -1, dtype, domain.edges)
    if low > high:
        raise InvalidArgument(f"No {dtype} lies between {domain.min} and {domain.max}")
    return low, high


def contains(domain: Domain, values: Array, dtype: str) -> bool:
    """Whether a shrinker may use these values. A transform must leave them as they are."""
    wide = widen(values)
    parts = as_real(wide)
    low, high = (float_limits if dtype in ROUNDED else integer_limits)(domain, dtype)
    with np.errstate(all="ignore"):
        if (parts < low).any() or (parts > high).any() or (domain.nonzero and (wide == 0).any()):
            return False
        edges = edge_masks(parts, dtype).values() if dtype in ROUNDED and not domain.edges else ()
        if any(mask.any() for mask in edges):
            return False
        if domain.transform is None:
            return True
        return cast(domain.transform(wide.copy()), dtype).tobytes() == values.tobytes()
