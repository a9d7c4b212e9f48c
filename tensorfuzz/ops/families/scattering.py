"""Writing and accumulating at indices, under masks and into segments."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import (
    bad_axis,
    draw_side,
    pick,
    rarely,
    shape_and_axis,
    small_shape,
)
from tensorfuzz.ops.indices import bad_index, coordinates, distinct_indices, index_slot
from tensorfuzz.ops.partial_products import partial_products
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.numerics import ALL, FLOATING, NUMERIC, REAL, Shape
from tensorfuzz_strategies.shapes import broadcastable_to, shapes
from tensorfuzz_strategies.tensors import scalars

_MOVES: dict[str, Any] = {"dtypes": ALL, "exact": True}


def _places(x: Any, index: Any, values: Any) -> Any:
    """The flat position in `x` of each of the values, whose shape must fit exactly."""
    places = np.arange(x.size).reshape(x.shape)[index]
    if places.shape != values.shape:
        raise ValueError("The values do not have the shape of the indexed part")
    return places.ravel()


def combined(combine: np.ufunc | None, x: Any, index: Any, values: Any) -> Any:
    """`x` with the values combined into it at `index`, or written over it."""
    places, result = _places(x, index, values), x.flatten()
    if combine is not None:
        combine.at(result, places, values.ravel())
    elif np.unique(places).size < places.size:
        raise ValueError("Which of two writes to one place wins is left open")
    else:
        result[places] = values.ravel()
    return result.reshape(x.shape)


def on_axis(x: Any, indices: Any, axis: int) -> tuple[Any, ...]:
    if (indices >= x.shape[axis]).any():
        raise IndexError("An index is out of range")
    return (*[slice(None)] * (axis % x.ndim), indices)


def along_axis(x: Any, indices: Any, axis: int) -> tuple[Any, ...]:
    if indices.ndim != x.ndim or np.greater(resized(indices.shape, axis, 0), x.shape).any():
        raise ValueError("The indices exceed the tensor in another dim")
    grid = list(np.indices(indices.shape, sparse=True))
    grid[axis] = on_axis(x, indices, axis)[-1]
    return tuple(grid)


def _scatter(name: str, reference: Callable[..., Any], arguments: Arguments, **traits: Any) -> None:
    define(name, reference, arguments, invalid=bad_axis(arguments) | bad_index(arguments), **traits)


def _slices(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    count = draw_side(draw, shape, axis)
    return {
        "x": Slot(shape, dtype),
        "indices": index_slot(draw, (count,), shape[axis]),
        "values": Slot(resized(shape, axis, count), dtype),
        "axis": axis,
        "alpha": pick(draw, 1, 1, 1, 2),
    }


def _index_add(x: Any, indices: Any, values: Any, axis: int, alpha: int) -> Any:
    return combined(np.add, x, on_axis(x, indices, axis), alpha * values)


def _filled_slices(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    return {
        "x": Slot(shape, dtype),
        "indices": index_slot(draw, (pick(draw, 1, 2, 5, 0),), shape[axis]),
        "axis": axis,
        "value": draw(scalars(dtype, out_of_range=False)),
    }


def _index_fill(x: Any, indices: Any, axis: int, value: Any) -> Any:
    result = x.copy()
    result[on_axis(x, indices, axis)] = value
    return result


_scatter("index_add", _index_add, _slices, dtypes=NUMERIC)
_scatter("index_fill", _index_fill, _filled_slices, **_MOVES)


def _elements(draw: st.DrawFn, dtype: str, distinct: bool = False) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    count, is_partial = draw_side(draw, shape, axis), rarely(draw)
    # The indices may cover only the first part of the other dims, and of the values.
    part = [pick(draw, side, (side + 1) // 2) if is_partial else side for side in shape]
    lines = resized(tuple(part), axis, shape[axis])
    if distinct:
        indices = distinct_indices(draw, lines, axis, min(count, shape[axis]))
    else:
        indices = index_slot(draw, resized(lines, axis, count), shape[axis])
    spare = pick(draw, 0, 1) if is_partial else 0
    values = Slot(tuple(side + spare for side in indices.shape), dtype)
    return {"x": Slot(shape, dtype), "indices": indices, "values": values, "axis": axis}


def _put(combine: np.ufunc | None, x: Any, indices: Any, values: Any, axis: int) -> Any:
    used = values[tuple(map(slice, indices.shape))]
    return combined(combine, x, along_axis(x, indices, axis), used)


_REDUCERS: dict[str, tuple[np.ufunc, float]] = {
    "sum": (np.add, 0.0),
    "prod": (np.multiply, 1.0),
    "mean": (np.add, 0.0),
    "amax": (np.maximum, -np.inf),
    "amin": (np.minimum, np.inf),
}


def _reduced_elements(draw: st.DrawFn, dtype: str) -> Args:
    args = _elements(draw, dtype)
    return args | {"reduce": pick(draw, *_REDUCERS), "include_self": pick(draw, True, False)}


def scatter_reduce(
    x: Any, indices: Any, values: Any, axis: int, reduce: str, include_self: bool
) -> Any:
    combine, identity = _REDUCERS[reduce]
    hits = _put(np.add, np.zeros(x.shape, int), indices, np.ones(values.shape, int), axis)
    start = x if include_self else np.where(hits > 0, identity, x)
    result = _put(combine, start, indices, values, axis)
    return result / np.maximum(hits + include_self, 1) if reduce == "mean" else result


def _factors(a: Any) -> tuple[Any, int, None]:
    if a.reduce != "prod":
        return np.ones(0), 0, None
    lines = tuple(map(slice, resized(a.indices.shape, a.axis, a.x.shape[a.axis])))
    used = a.values[tuple(map(slice, a.indices.shape))]
    return np.concatenate([a.x[lines], used], a.axis), a.axis, None


_scatter("put_along_axis", partial(_put, None), partial(_elements, distinct=True), **_MOVES)
_scatter("scatter_add", partial(_put, np.add), _elements, dtypes=NUMERIC)
_scatter(
    "scatter_reduce",
    scatter_reduce,
    _reduced_elements,
    limits=partial_products(_factors),
)


def _rows(draw: st.DrawFn, dtype: str, distinct: bool = False) -> Args:
    shape = small_shape(draw, min_dims=1, min_side=1)
    indices = coordinates(draw, shape, distinct)
    count, depth = indices.shape
    values = Slot((count, *shape[depth:]), dtype)
    return {"x": Slot(shape, dtype), "indices": indices, "values": values}


def _put_rows(combine: np.ufunc | None, x: Any, indices: Any, values: Any) -> Any:
    if indices.ndim != 2:
        raise ValueError("The indices must be rows of coordinates")
    return combined(combine, x, tuple(indices.T), values)


def _rows_into_zeros(draw: st.DrawFn, dtype: str) -> Args:
    args = _rows(draw, dtype)
    return {"values": args["values"], "indices": args["indices"], "shape": args["x"].shape}


def _scatter_nd(values: Any, indices: Any, shape: Shape) -> Any:
    return _put_rows(np.add, np.zeros_like(values, shape=shape), indices, values)


_distinct_rows = partial(_rows, distinct=True)
define(
    "index_put",
    partial(_put_rows, None),
    _distinct_rows,
    invalid=bad_index(_distinct_rows),
    **_MOVES,
)
define(
    "scatter_nd_add", partial(_put_rows, np.add), _rows, dtypes=NUMERIC, invalid=bad_index(_rows)
)
define(
    "scatter_nd",
    _scatter_nd,
    _rows_into_zeros,
    dtypes=NUMERIC,
    invalid=bad_index(_rows_into_zeros, lambda args: args["shape"][0]),
)


@op(
    "masked_fill",
    lambda x, mask, value: np.where(np.broadcast_to(mask, x.shape), value, x),
    **_MOVES,
)
def _masked_fill(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    return {
        "x": Slot(shape, dtype),
        "mask": Slot(draw(broadcastable_to(shape)), "bool"),
        "value": draw(scalars(dtype, out_of_range=False)),
    }


def _masked_scatter(x: Any, mask: Any, values: Any) -> Any:
    full = np.broadcast_to(mask, x.shape)
    return combined(None, x, full, values[: np.count_nonzero(full)])


@op("masked_scatter", _masked_scatter, **_MOVES)
def _masked_source(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1))
    return {
        "x": Slot(shape, dtype),
        "mask": Slot(draw(broadcastable_to(shape)), "bool"),
        "values": Slot((math.prod(shape) + pick(draw, 0, 3),), dtype),
    }


def _one_segment(args: Args) -> Iterator[Args]:
    x, indices = args["x"], args["indices"]
    for segment in range(args["num_segments"]):
        rows = x[indices == segment]
        for part in (rows[:2], rows[-2:], rows[: len(rows) // 2], rows):
            if 0 < len(part) < len(x):
                yield {"x": part, "indices": np.zeros(len(part), indices.dtype), "num_segments": 1}


def _segment(
    name: str, reduce: Callable[[Any, Any], Any], dtypes: tuple[str, ...], **traits: Any
) -> None:
    """`name(x, indices, num_segments)`: the rows of `x` in sorted segments, none of them empty."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(shapes(min_dims=1, max_dims=3, min_side=1))
        count = min(pick(draw, 1, 2, 3, 7, 40), shape[0])
        rows = np.arange(shape[0])
        # Uneven lengths: each segment gets one row, and the later ones more of the rest.
        rest = np.sqrt(rows[: shape[0] - count] / shape[0]) * count
        ids = np.sort([*rows[:count], *rest]).astype(pick(draw, "int64", "int32"))
        indices = Slot(ids.shape, ids.dtype.name, values=ids)
        return {"x": Slot(shape, dtype), "indices": indices, "num_segments": count}

    def reference(x: Any, indices: Any, num_segments: int) -> Any:
        return reduce(x, np.searchsorted(indices, np.arange(num_segments)))

    def defined(a: Any) -> bool:
        whole = np.array_equal(np.unique(a.indices), np.arange(a.num_segments))
        return a.x.shape[:1] == a.indices.shape and whole

    define(
        name, reference, arguments, dtypes=dtypes, defined=defined, simpler=_one_segment, **traits
    )


def _segment_mean(x: Any, starts: Any) -> Any:
    return np.add.reduceat(x, starts) / np.add.reduceat(np.ones(x.shape), starts)


_segment("segment_sum", np.add.reduceat, NUMERIC)
_segment("segment_mean", _segment_mean, FLOATING)
_segment("segment_max", np.maximum.reduceat, REAL, exact=True)
_segment("segment_min", np.minimum.reduceat, REAL, exact=True)
