"""Copies, views of raw memory, and updates of one view that give a new tensor."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, shape_and_axis, small_shape
from tensorfuzz.ops.families.manipulation import moves
from tensorfuzz.ops.formulas import untraced
from tensorfuzz.ops.layers import require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import (
    DTYPES,
    INEXACT,
    INTEGER,
    REAL,
    Shape,
    cast,
    dtype_name,
    float_info,
    numpy_dtype,
    widen,
)
from tensorfuzz_strategies.shapes import shapes


@moves("copy", lambda x: x.copy())
def _copy(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(draw(shapes()), dtype)}


def _chunks(x: Any, chunks: int, axis: int) -> Any:
    size = -(-x.shape[axis] // chunks)
    return np.split(x, range(size, x.shape[axis], size), axis)


@moves("chunk", _chunks, axis="axis", defined=lambda a: a.x.shape[a.axis] > 0)
def _chunk(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    return {"x": Slot(shape, dtype), "chunks": pick(draw, 2, 1, 3, 4), "axis": axis}


def strided_places(shape: Shape, strides: Shape) -> Any:
    """How far from the first element each one lies in the storage."""
    require(len(shape) == len(strides) and min(strides, default=0) >= 0, "a stride for each dim")
    grids = np.indices(shape, sparse=True)
    return sum((grid * stride for grid, stride in zip(grids, strides)), np.zeros(shape, int))


def draw_strides(draw: st.DrawFn, size: int) -> Args:
    """A shape and strides that stay within so many elements."""
    shape, strides, left = [], [], size - 1
    for _ in range(pick(draw, 2, 1, 2, 3)):
        stride = min(pick(draw, 1, 2, 1, 3, 0, 4, 8), left)
        side = min(pick(draw, 2, 4, 3, 1, 8), left // stride + 1 if stride else 3)
        shape.append(side)
        strides.append(stride)
        left -= stride * (side - 1)
    return {"shape": tuple(shape[::-1]), "strides": tuple(strides[::-1])}


@moves(
    "as_strided",
    lambda x, shape, strides: x.reshape(-1)[strided_places(shape, strides)],
    # It reads the storage, so its meaning depends on the layout.
    strided=False,
)
def _as_strided(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw, min_dims=1, min_side=1)
    return {"x": Slot(shape, dtype), **draw_strides(draw, int(np.prod(shape)))}


def _reinterpreted(x: Any, source: str, dtype: str) -> Any:
    return widen(cast(untraced(x), source).view(numpy_dtype(dtype)))


def _keeps_its_bits(a: Any) -> Any:
    """A conversion on the way may change a NaN's bits, or flush a subnormal."""
    if dtype_name(a.x.dtype) != a.source or DTYPES[a.source].bits != DTYPES[a.dtype].bits:
        return False
    sides = ((a.source, widen(a.x)), (a.dtype, _reinterpreted(a.x, a.source, a.dtype)))
    return all(
        ((x == 0) | (np.abs(x) >= float_info(dtype).tiny)).all()
        for dtype, x in sides
        if dtype in INEXACT
    )


@op(
    "view_dtype",
    _reinterpreted,
    dtypes=REAL,
    exact=True,
    differentiable=False,
    defined=_keeps_its_bits,
)
def _view_dtype(draw: st.DrawFn, dtype: str) -> Args:
    alike = [other for other in REAL if DTYPES[other].bits == DTYPES[dtype].bits]
    others = sorted(set(alike) - {dtype}, key=lambda other: (other not in INTEGER, other))
    x = Slot(draw(shapes(min_dims=1)), dtype, Domain(edges=False))
    return {"x": x, "source": dtype, "dtype": pick(draw, *others)}


def _with(x: Any, axis: int, index: Any, values: Any) -> Any:
    key = (slice(None),) * range(x.ndim)[axis] + (index,)
    require(x[key].shape == values.shape, "values of the shape that they replace")
    result = x.copy()
    result[key] = values
    return result


@moves(
    "slice_scatter",
    lambda x, values, axis, start, stop, step: _with(x, axis, slice(start, stop, step), values),
)
def _slice_scatter(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    side = shape[axis]
    start, stop = pick(draw, 0, 1, side // 2, None), pick(draw, None, side, -1, 1, side + 2)
    step = pick(draw, 1, 1, 1, 2, 3)
    values = Slot(resized(shape, axis, len(range(side)[start:stop:step])), dtype)
    window = {"axis": axis, "start": start, "stop": stop, "step": step}
    return {"x": Slot(shape, dtype), "values": values, **window}


@moves("select_scatter", lambda x, values, axis, index: _with(x, axis, index, values))
def _select_scatter(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    values = Slot(tuple(np.delete(shape, axis).tolist()), dtype)
    index = pick(draw, 0, -1, shape[axis] // 2)
    return {"x": Slot(shape, dtype), "values": values, "axis": axis, "index": index}


def _with_diagonal(x: Any, values: Any, offset: int) -> Any:
    require(x.ndim == 2, "a matrix")
    rows, columns = np.nonzero(np.eye(x.shape[0], x.shape[1], offset))
    require(values.shape == rows.shape, "a value for each element of the diagonal")
    result = x.copy()
    result[rows, columns] = values
    return result


@moves("diagonal_scatter", _with_diagonal)
def _diagonal_scatter(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, max_dims=2, min_side=1, max_side=65))
    offset = pick(draw, 0, 0, 1, -1, 2)
    values = Slot(np.empty(shape, bool).diagonal(offset).shape, dtype)
    return {"x": Slot(shape, dtype), "values": values, "offset": offset}


def _clamped(x: Any, start: Any, axis: int, size: int) -> slice:
    """A window that would run over the end is moved back until it fits."""
    require(np.ndim(start) == 0 and start >= 0, "one start, which is not negative")
    require(0 < size <= x.shape[axis], "a window that fits")
    first = min(int(start), x.shape[axis] - size)
    return slice(first, first + size)


def _window(draw: st.DrawFn, dtype: str) -> tuple[Slot, Slot, int, int]:
    shape, axis = shape_and_axis(draw, least=1)
    side = shape[axis]
    size = max(pick(draw, 1, side // 2, side - 1, side), 1)
    start = Slot((), pick(draw, "int32", "int64"), Domain(min=0, max=side + 1))
    return Slot(shape, dtype), start, axis % len(shape), size


def _sliced(x: Any, start: Any, axis: int, size: int) -> Any:
    return x[(slice(None),) * range(x.ndim)[axis] + (_clamped(x, start, axis, size),)]


@moves("dynamic_slice", _sliced, auxiliary=("start",))
def _dynamic_slice(draw: st.DrawFn, dtype: str) -> Args:
    return dict(zip(("x", "start", "axis", "size"), _window(draw, dtype)))


def _updated(x: Any, values: Any, start: Any, axis: int) -> Any:
    return _with(x, axis, _clamped(x, start, axis, values.shape[axis]), values)


@moves("dynamic_update_slice", _updated, auxiliary=("start",))
def _dynamic_update_slice(draw: st.DrawFn, dtype: str) -> Args:
    x, start, axis, size = _window(draw, dtype)
    values = Slot(resized(x.shape, axis, size), dtype)
    return {"x": x, "values": values, "start": start, "axis": axis}
