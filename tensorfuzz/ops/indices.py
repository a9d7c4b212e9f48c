"""Index tensors for the ops that gather and scatter."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import BAD_INDEX, resized
from tensorfuzz.ops.drawing import pick, spoiled
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import Shape

_SEEDS = st.integers(0, 2**16)


def _index_dtype(draw: st.DrawFn) -> str:
    return pick(draw, "int64", "int64", "int32")


def index_slot(draw: st.DrawFn, shape: Shape, side: int, negative: bool = False) -> Slot:
    """Indices into an axis of length `side`, which may repeat."""
    return Slot(shape, _index_dtype(draw), Domain(min=-side * negative, max=side - 1))


def distinct_indices(draw: st.DrawFn, shape: Shape, axis: int, count: int) -> Slot:
    """For each line along `axis` of a tensor of `shape`, `count` different indices."""
    order = np.random.default_rng(draw(_SEEDS)).random(shape).argsort(axis)
    dtype = _index_dtype(draw)
    values = np.take(order, np.arange(count), axis).astype(dtype)
    return Slot(resized(shape, axis, count), dtype, values=values)


def mask_of(draw: st.DrawFn, shape: Shape, count: int) -> Slot:
    """A mask that is True in exactly `count` places."""
    order = np.random.default_rng(draw(_SEEDS)).permutation(math.prod(shape))
    return Slot(shape, "bool", values=(order < count).reshape(shape))


def coordinates(draw: st.DrawFn, shape: Shape, distinct: bool = False) -> Slot:
    """Rows of indices into some leading dims of `shape`."""
    leading = shape[: pick(draw, *range(1, len(shape) + 1))]
    size, count = math.prod(leading), pick(draw, 1, 2, 3, 5, 17, 0)
    rng, dtype = np.random.default_rng(draw(_SEEDS)), _index_dtype(draw)
    flat = rng.permutation(size)[:count] if distinct else rng.integers(size, size=count)
    values = np.stack(np.unravel_index(flat, leading), -1).astype(dtype)
    return Slot(values.shape, dtype, values=values)


def _indexed_side(args: Args) -> int:
    return int(args["x"].shape[args.get("axis", 0)])


def bad_index(
    arguments: Arguments, side: Callable[[Args], int] = _indexed_side
) -> dict[str, Arguments]:
    """The first index lies just past the end."""

    def spoil(_: st.DrawFn, args: Args) -> Args:
        slot = args["indices"]
        values = np.zeros(slot.shape, slot.dtype) if slot.values is None else slot.values.copy()
        values.flat[0] = side(args)
        return {"indices": Slot(slot.shape, slot.dtype, values=values)}

    return {BAD_INDEX: spoiled(arguments, spoil)}
