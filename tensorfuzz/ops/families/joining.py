"""Joining tensors, splitting one, and broadcasting several together."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH, resized
from tensorfuzz.ops.drawing import draw_side, pick, shape_and_axis
from tensorfuzz.ops.families.manipulation import moves
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import Shape
from tensorfuzz_strategies.shapes import axes, broadcast_shapes, shapes, sides


def _count(draw: st.DrawFn) -> int:
    return pick(draw, 2, 2, 3, 1, 5)


def _pieces(draw: st.DrawFn, dtype: str, shape: Shape, axis: int) -> list[Slot]:
    """Tensors that differ only along `axis`, if they have it."""
    return [
        Slot(
            resized(shape, axis, draw_side(draw, shape, axis)) if axis < len(shape) else shape,
            dtype,
        )
        for _ in range(_count(draw))
    ]


def _ill_fitting(args: Args) -> Args:
    dtype = args["xs"][0].dtype
    return {"xs": [Slot((2, 3), dtype), Slot((3, 2), dtype)]} | (
        {"axis": 0} if "axis" in args else {}
    )


_joins = partial(moves, spoilers={MISMATCH: _ill_fitting})


@_joins("concat", lambda xs, axis: np.concatenate(xs, axis), axis="axis")
def _concat(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    return {"xs": _pieces(draw, dtype, shape, axis), "axis": axis}


@_joins("stack", lambda xs, axis: np.stack(xs, axis), axis="axis", new_dims=1)
def _stack(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(max_dims=3, max_side=513))
    return {
        "xs": [Slot(shape, dtype) for _ in range(_count(draw))],
        "axis": draw(axes(len(shape) + 1)),
    }


def _stacking(name: str, axis_by_rank: tuple[int, ...]) -> None:
    """For each rank from 0, the axis along which the tensors may differ, if they have it."""

    @_joins(name, lambda xs: getattr(np, name)(xs))
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(shapes(max_dims=len(axis_by_rank) - 1, max_side=513))
        return {"xs": _pieces(draw, dtype, shape, axis_by_rank[len(shape)])}


_stacking("hstack", (0, 0, 1, 1))
_stacking("vstack", (0, 1, 0, 0))
_stacking("dstack", (0, 1, 2, 2))
_stacking("column_stack", (0, 1, 1))


def _along_the_diagonal(xs: list[Any]) -> Any:
    blocks = [np.atleast_2d(x) for x in xs]
    ends = np.cumsum([block.shape[1] for block in blocks])
    margins = [(end - block.shape[1], ends[-1] - end) for end, block in zip(ends, blocks)]
    return np.concatenate([np.pad(x, [(0, 0), margin]) for x, margin in zip(blocks, margins)])


@moves("block_diag", _along_the_diagonal)
def _block_diag(draw: st.DrawFn, dtype: str) -> Args:
    block = shapes(min_dims=1, max_dims=2, min_side=1, max_side=9)
    return {"xs": [Slot(draw(block), dtype) for _ in range(_count(draw))]}


@moves("unstack", lambda x, axis: tuple(np.moveaxis(x, axis, 0)), axis="axis")
def _unstack(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1, most=6)
    return {"x": Slot(shape, dtype), "axis": axis}


def _split_by_sizes(x: Any, sizes: Shape, axis: int) -> Any:
    if sum(sizes) != x.shape[axis]:
        raise ValueError("The sizes do not add up to the length of the axis")
    return np.split(x, list(itertools.accumulate(sizes[:-1])), axis)


@moves(
    "split",
    _split_by_sizes,
    axis="axis",
    spoilers={MISMATCH: lambda a: {"sizes": (*a["sizes"], 1)}},
)
def _split(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    sizes = tuple(draw_side(draw, shape, axis) for _ in range(_count(draw)))
    return {"x": Slot(resized(shape, axis, sum(sizes)), dtype), "sizes": sizes, "axis": axis}


@moves("array_split", lambda x, sections, axis: np.array_split(x, sections, axis), axis="axis")
def _array_split(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    return {"x": Slot(shape, dtype), "sections": pick(draw, 1, 2, 2, 3, 5), "axis": axis}


@_joins("broadcast_arrays", lambda xs: np.broadcast_arrays(*xs))
def _broadcast_arrays(draw: st.DrawFn, dtype: str) -> Args:
    drawn = draw(broadcast_shapes(pick(draw, 2, 3), max_side=513))
    return {"xs": [Slot(shape, dtype) for shape in drawn.input_shapes]}


@moves("meshgrid", lambda xs, indexing: np.meshgrid(*xs, indexing=indexing))
def _meshgrid(draw: st.DrawFn, dtype: str) -> Args:
    count = pick(draw, 2, 2, 3, 1)
    lines = [(draw(sides(max_side=17)),)[: pick(draw, 1, 1, 1, 0)] for _ in range(count)]
    return {"xs": [Slot(line, dtype) for line in lines], "indexing": pick(draw, "ij", "xy")}
