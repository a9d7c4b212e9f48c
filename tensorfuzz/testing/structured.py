"""Inputs whose elements depend on each other or on a dim: indices, offsets, lengths and masks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tensorfuzz.testing.inputs import Input
from tensorfuzz_strategies.numerics import ROUNDED, Array, Shape, cast, widen
from tensorfuzz_strategies.terms import size_of

MASKS = ("causal", "padding", "random")
# The options of an `Input` that name dims.
BOUNDS = ("below", "lengths", "offsets")


def bounds_of(given: Input) -> list[str | int]:
    """The dims and the numbers that an input's values are measured against."""
    bound: Any = next((one for name in BOUNDS if (one := getattr(given, name)) is not None), [])
    return list(bound) if isinstance(bound, list | tuple) else [bound]


def limit_of(given: Input, sizes: Mapping[str, Any]) -> int:
    return min(size_of(str(bound).replace(" ", ""), sizes) for bound in bounds_of(given))


def is_structured(given: Input) -> bool:
    """Plain indices are not: a domain describes them."""
    others = (given.ignore, given.lengths, given.offsets, given.mask)
    return given.unique or any(option is not None for option in others)


def _fill(given: Input, dtype: str) -> Array:
    """The values of a mask where it hides an element, and where it keeps one."""
    kept, hidden = given.fill or ((0, -math.inf) if dtype in ROUNDED else (1, 0))
    return cast([hidden, kept], dtype)


def _causal(shape: Shape) -> Array:
    return np.broadcast_to(np.tri(shape[-2], shape[-1]) == 1, shape)


def make(
    given: Input, shape: Shape, dtype: str, sizes: Mapping[str, Any], rng: np.random.Generator
) -> Array:
    if not math.prod(shape):
        return cast(np.zeros(shape), dtype)
    if given.mask is not None:
        return np.asarray(_fill(given, dtype)[_kept(given.mask, shape, rng).astype(int)])
    limit = limit_of(given, sizes)
    if given.offsets is not None:
        count = shape[-1] - 2
        # A sequence is only empty where there are more sequences than elements.
        inner = (
            rng.permutation(limit - 1)[:count] if count < limit else rng.integers(-1, limit, count)
        )
        values = np.concatenate([[0], np.sort(inner + 1), [limit]])[-shape[-1] :]
    elif given.lengths is not None:
        values = np.where(
            rng.random(shape) < 0.3, limit, rng.integers(min(1, limit), limit + 1, shape)
        )
    elif given.unique and shape and shape[-1] <= limit:
        rows = [rng.choice(limit, shape[-1], replace=False) for _ in range(math.prod(shape[:-1]))]
        values = np.reshape(rows, shape)
    else:
        values = rng.integers(0, max(limit, 1), shape)
    if given.ignore is not None:
        values = np.where(rng.random(shape) < rng.choice([0, 0.2, 0.5]), given.ignore, values)
    return cast(np.broadcast_to(values, shape), dtype).copy()


def _kept(mask: str, shape: Shape, rng: np.random.Generator) -> Array:
    """Every row keeps an element, since a softmax of none is undefined."""
    if mask == "causal":
        return _causal(shape)
    places, rows = np.arange(shape[-1]), (*shape[:-1], 1)
    last = rng.integers(0, shape[-1], rows)
    if mask == "padding":
        return np.asarray((places <= last) | (rng.random(rows) < 0.3))
    return np.asarray((places == last) | (rng.random(shape) < rng.random()))


def holds(given: Input, values: Array, dtype: str, sizes: Mapping[str, Any]) -> bool:
    """Whether the values have the structure."""
    values = widen(values)
    if not values.size:
        return True
    if given.mask is not None:
        hidden, kept = (values == value for value in widen(_fill(given, dtype)))
        return bool((hidden | kept).all()) and is_mask(given.mask, kept)
    limit = limit_of(given, sizes)
    if given.offsets is not None:
        ends = (values[..., 0] == 0) & (values[..., -1] == limit)
        return bool(ends.all() and (np.diff(values) >= 0).all())
    if given.lengths is not None:
        return bool(((values >= min(1, limit)) & (values <= limit)).all())
    is_ignored = values == given.ignore
    if given.unique and values.ndim:
        ordered = np.sort(values)
        if ((np.diff(ordered) == 0) & (ordered[..., 1:] != given.ignore)).any():
            return False
    return bool((is_ignored | ((values >= 0) & (values < limit))).all())


def is_mask(mask: str, kept: Array) -> bool:
    if kept.ndim < (2 if mask == "causal" else 1):
        return False
    if mask == "causal":
        return bool((kept == _causal(kept.shape)).all())
    return bool(
        kept.any(-1).all() and (mask == "random" or (kept[..., 1:] <= kept[..., :-1]).all())
    )
