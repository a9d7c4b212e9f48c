"""Reading and writing at flat positions, along lines and by whole slices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import bad_axis, draw_side, pick, shape_and_axis, small_shape
from tensorfuzz.ops.families.scattering import along_axis, combined, on_axis, scatter_reduce
from tensorfuzz.ops.indices import bad_index, distinct_indices, index_slot
from tensorfuzz.ops.layers import require
from tensorfuzz.ops.partial_products import partial_products
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, NUMERIC, Shape
from tensorfuzz_strategies.shapes import shapes


def _not_negative(a: Any) -> Any:
    return a.indices >= 0


def _lines(draw: st.DrawFn, dtype: str) -> Args:
    """Unlike take_along_axis nothing broadcasts: smaller indices read a corner of `x`."""
    shape, axis = shape_and_axis(draw, least=1)
    corner = tuple(pick(draw, side, side, (side + 1) // 2, min(side, 1)) for side in shape)
    indices = index_slot(draw, resized(corner, axis, draw_side(draw, shape, axis)), shape[axis])
    return {"x": Slot(shape, dtype), "indices": indices, "axis": axis}


define(
    "gather",
    lambda x, indices, axis: x[along_axis(x, indices, axis)],
    _lines,
    dtypes=ALL,
    exact=True,
    defined=_not_negative,
    invalid=bad_axis(_lines) | bad_index(_lines),
)


def _copied_slices(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    count = min(draw_side(draw, shape, axis), shape[axis])
    return {
        "x": Slot(shape, dtype),
        "indices": distinct_indices(draw, (shape[axis],), 0, count),
        "values": Slot(resized(shape, axis, count), dtype),
        "axis": axis,
    }


define(
    "index_copy",
    lambda x, indices, values, axis: combined(None, x, on_axis(x, indices, axis), values),
    _copied_slices,
    dtypes=ALL,
    exact=True,
    defined=_not_negative,
    invalid=bad_axis(_copied_slices) | bad_index(_copied_slices),
)


def _reduced_slices(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    count = draw_side(draw, shape, axis)
    return {
        "x": Slot(shape, dtype),
        "indices": index_slot(draw, (count,), shape[axis]),
        "values": Slot(resized(shape, axis, count), dtype),
        "axis": axis,
        "reduce": pick(draw, "mean", "prod", "amax", "amin"),
        "include_self": pick(draw, True, False),
    }


def _index_reduce(x: Any, indices: Any, values: Any, axis: int, **options: Any) -> Any:
    require(values.shape == resized(x.shape, axis, *indices.shape), "a slice for each index")
    line = indices.reshape(resized((1,) * x.ndim, axis, len(indices)))
    return scatter_reduce(x, np.broadcast_to(line, values.shape), values, axis, **options)


def _factors(a: Any) -> tuple[Any, int, None]:
    if a.reduce != "prod":
        return np.ones(0), 0, None
    return np.concatenate([a.x, a.values], a.axis), a.axis, None


define(
    "index_reduce",
    _index_reduce,
    _reduced_slices,
    limits=partial_products(_factors),
    invalid=bad_axis(_reduced_slices) | bad_index(_reduced_slices),
)


def _flat_places(draw: st.DrawFn, dtype: str) -> Args:
    shape, accumulate = draw(shapes(min_side=1)), pick(draw, False, True)
    size, count = math.prod(shape), pick(draw, 1, 2, 5, 17, 65, 0)
    if accumulate:
        indices = index_slot(draw, (count,), size, negative=pick(draw, False, True))
    else:
        indices = distinct_indices(draw, (size,), 0, min(count, size))
    values = Slot(indices.shape, dtype)
    return {"x": Slot(shape, dtype), "indices": indices, "values": values, "accumulate": accumulate}


def _put(x: Any, indices: Any, values: Any, accumulate: bool) -> Any:
    return combined(np.add if accumulate else None, x.ravel(), indices, values).reshape(x.shape)


define(
    "put",
    _put,
    _flat_places,
    dtypes=NUMERIC,
    invalid=bad_index(_flat_places, lambda args: math.prod(args["x"].shape)),
)


def _coordinates(indices: Any, shape: Shape) -> Any:
    require(((indices >= 0) & (indices < math.prod(shape))).all(), "indices within the shape")
    return tuple(indices // math.prod(shape[k + 1 :]) % side for k, side in enumerate(shape))


@op(
    "unravel_index",
    _coordinates,
    dtypes=("int64", "int32"),
    returns="index",
    exact=True,
    differentiable=False,
)
def _unravel_index(draw: st.DrawFn, dtype: str) -> Args:
    flat, rank = small_shape(draw), pick(draw, 2, 1, 3, 4)
    shape = tuple(pick(draw, 3, 1, 2, 7, 64, 1000, 70000) for _ in range(rank))
    # The size must fit the dtype of the indices.
    while math.prod(shape) > np.iinfo(dtype).max:
        shape = shape[1:]
    return {"indices": Slot(flat, dtype, Domain(min=0, max=math.prod(shape) - 1)), "shape": shape}
