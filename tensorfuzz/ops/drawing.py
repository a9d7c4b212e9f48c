"""Pieces for drawing the arguments of ops that work along axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import BAD_AXIS, resized
from tensorfuzz.model.case import leaves
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.numerics import Shape, dtype_name
from tensorfuzz_strategies.shapes import axes, axis_tuples, fit, shapes, sides

Axis = int | tuple[int, ...] | None

_T = TypeVar("_T")
# Values for `dtype=` to which every input converts without a fault.
_ACCUMULATORS = {
    "float16": ("float32", "float64"),
    "bfloat16": ("float32", "float64"),
    "float32": ("float64", "float32"),
    "float64": ("float64",),
    "complex64": ("complex128",),
    "complex128": ("complex128",),
    "int64": ("int64",),
    "uint64": ("uint64",),
    "uint32": ("int64", "float64"),
}


@cache
def _positions(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(count))


def pick(draw: st.DrawFn, *options: _T) -> _T:
    """One of the options, shrinking to the first. Repeats make one likelier."""
    return options[draw(_positions(len(options)))]


def rarely(draw: st.DrawFn) -> bool:
    return pick(draw, False, False, False, False, True)


def draw_axis(draw: st.DrawFn, shape: Shape, *, several: bool = True) -> Axis:
    """One axis, None for all of them, or a tuple."""
    kind = pick(draw, None, int, int, tuple if several else int) if shape else None
    if kind is None:
        return None
    return draw(axes(len(shape))) if kind is int else draw(axis_tuples(len(shape)))


def shape_and_axis(draw: st.DrawFn, least: int = 0, most: int | None = None) -> tuple[Shape, int]:
    """A shape, and an axis whose length is from `least` to `most`."""
    shape = draw(shapes(min_dims=1))
    axis = draw(axes(len(shape)))
    return resized(shape, axis, min(max(shape[axis], least), most or shape[axis] + least)), axis


def draw_side(draw: st.DrawFn, shape: Shape, axis: int, least: int = 0) -> int:
    """Another length for one axis, which keeps the tensor of a modest size."""
    others = math.prod(side or 1 for side in resized(shape, axis, 1))
    return min(draw(sides(min_side=least)), max(3, 4100 // others))


def small_shape(draw: st.DrawFn, min_dims: int = 0, max_dims: int = 3, min_side: int = 0) -> Shape:
    """For ops whose result is many times the size of their input."""
    drawn = draw(shapes(min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=65))
    return fit(drawn, 256)


def reduced_count(shape: Shape, axis: Axis) -> int:
    """How many elements go into each result."""
    chosen = range(len(shape)) if axis is None else np.atleast_1d(axis)
    return math.prod(shape[one] for one in chosen)


def _accumulators(dtype: str) -> tuple[str, ...]:
    return _ACCUMULATORS.get(dtype, ("int64", "int32", "float64"))


def draw_accumulator(draw: st.DrawFn, dtype: str, *more: str) -> str | None:
    return pick(draw, *_accumulators(dtype), *more) if rarely(draw) else None


def accumulator_fits(args: Any) -> bool:
    return args.dtype in (None, "bool") or args.dtype in _accumulators(dtype_name(args.x.dtype))


def accumulated(x: Any, dtype: str | None) -> Any:
    """`x` as a reference must see it under `dtype=`."""
    if dtype == "bool":
        return (x != 0).astype(np.int64)
    if dtype is None or x.dtype.kind in "fc":
        return x
    return x.astype(dtype if dtype.endswith("64") else np.int64)


def spoiled(arguments: Arguments, spoil: Callable[[st.DrawFn, Args], Args]) -> Arguments:
    """Valid arguments with the changes of `spoil`.

    No tensor is empty and the first is not 0-d, since frameworks may then skip their checks.
    """

    def invalid(draw: st.DrawFn, dtype: str) -> Args:
        while True:
            args = arguments(draw, dtype)
            found = [slot.shape for slot in leaves(args, Slot).values()]
            if not found or (found[0] and all(map(math.prod, found))):
                return args | spoil(draw, args)

    return invalid


def bad_axis(arguments: Arguments, name: str = "axis", new_dims: int = 0) -> dict[str, Arguments]:
    def spoil(draw: st.DrawFn, args: Args) -> Args:
        rank = len(next(iter(leaves(args, Slot).values())).shape) + new_dims
        return {name: pick(draw, rank, -rank - 1, rank + 7)}

    return {BAD_AXIS: spoiled(arguments, spoil)}
