"""Reducing rows by group: segments in any order, and bags of embeddings."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.families.scattering import combined
from tensorfuzz.ops.indices import bad_index, index_slot
from tensorfuzz.ops.layers import require
from tensorfuzz.ops.partial_products import partial_products
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import (
    FLOATING,
    INTEGER,
    NUMERIC,
    REAL,
    dtype_name,
    integer_range,
)
from tensorfuzz_strategies.shapes import shapes, sides


def _reduced(combine: np.ufunc, start: Any, x: Any, indices: Any, count: int) -> Any:
    """For each group, `start` combined with its rows. A row with a negative index is in none."""
    require(x.ndim and indices.shape == x.shape[:1], "an index for each row")
    kept = indices >= 0
    totals = np.full_like(x, start, shape=(count, *x.shape[1:]))
    return combined(combine, totals, indices[kept], x[kept])


def sizes_of(x: Any, indices: Any, count: int) -> Any:
    """How many rows each group has, shaped to broadcast against the groups' results."""
    return np.bincount(indices[indices >= 0], minlength=count).reshape(count, *[1] * (x.ndim - 1))


def _mean(x: Any, indices: Any, num_segments: int) -> Any:
    sizes = sizes_of(x, indices, num_segments)
    return _reduced(np.add, 0, x, indices, num_segments) / np.maximum(sizes, 1)


def _rows(draw: st.DrawFn, dtype: str) -> Args:
    shape, count = draw(shapes(min_dims=1, max_dims=3)), pick(draw, 1, 2, 3, 7, 40)
    ids = Domain(min=-1 if rarely(draw) else 0, max=count - 1)
    indices = Slot(shape[:1], pick(draw, "int64", "int32"), ids)
    return {"x": Slot(shape, dtype), "indices": indices, "num_segments": count}


def _total(name: str, combine: np.ufunc, start: int, **traits: Any) -> None:
    def reference(x: Any, indices: Any, num_segments: int) -> Any:
        return _reduced(combine, start, x, indices, num_segments)

    define(name, reference, _rows, dtypes=NUMERIC, invalid=_NO_SUCH_SEGMENT, **traits)


def _extreme(name: str, combine: np.ufunc, end: int) -> None:
    """An empty segment gives one `end` of the dtype's range, so the reference needs the dtype."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        return _rows(draw, dtype) | {"dtype": dtype}

    def reference(x: Any, indices: Any, num_segments: int, dtype: str) -> Any:
        ends = integer_range(dtype) if dtype in INTEGER else (-math.inf, math.inf)
        return _reduced(combine, ends[end], x, indices, num_segments)

    define(
        name,
        reference,
        arguments,
        dtypes=REAL,
        exact=True,
        defined=lambda a: dtype_name(a.x.dtype) == a.dtype,
        invalid=bad_index(arguments, lambda args: args["num_segments"]),
    )


_NO_SUCH_SEGMENT = bad_index(_rows, lambda args: args["num_segments"])
_total("unsorted_segment_sum", np.add, 0)
_total("unsorted_segment_prod", np.multiply, 1, limits=partial_products(lambda a: (a.x, 0, None)))
define("unsorted_segment_mean", _mean, _rows, dtypes=FLOATING, invalid=_NO_SUCH_SEGMENT)
_extreme("unsorted_segment_max", np.maximum, 0)
_extreme("unsorted_segment_min", np.minimum, 1)


def _embedding_bag(
    weight: Any, indices: Any, offsets: Any, mode: str, factors: Any, padding_idx: int | None,
    include_last_offset: bool,
) -> Any:  # fmt: skip
    """A bag runs from its offset to the next. It leaves out the padding row, and is 0 if empty."""
    require(weight.ndim == 2 and indices.ndim == offsets.ndim == 1, "a table and two vectors")
    ends = offsets if include_last_offset else np.append(offsets, len(indices))
    require(ends[0] == 0 and ends[-1] == len(indices) and len(ends) > 1, "bags of all the indices")
    count, rows = len(ends) - 1, weight[indices]
    bags = np.repeat(np.arange(count), np.diff(ends))
    if padding_idx is not None:
        bags[indices == range(len(weight))[padding_idx]] = -1
    if factors is not None:
        require(mode == "sum" and factors.shape == indices.shape, "a factor for each term of a sum")
        rows = rows * factors[:, None]
    if mode == "max":
        largest = _reduced(np.maximum, -np.inf, rows, bags, count)
        return np.where(sizes_of(rows, bags, count) > 0, largest, 0)
    return _mean(rows, bags, count) if mode == "mean" else _reduced(np.add, 0, rows, bags, count)


def _bags(draw: st.DrawFn, dtype: str) -> Args:
    rows, width = (draw(sides(min_side=1, max_side=65)) for _ in range(2))
    length, mode = pick(draw, 2, 1, 3, 5, 9, 33, 130, 0), pick(draw, "sum", "mean", "max")
    indices, has_last = index_slot(draw, (length,), rows), rarely(draw)
    cuts = sorted(pick(draw, *range(length + 1)) for _ in range(pick(draw, 0, 1, 2, 4)))
    offsets = np.array([0, *cuts, *[length] * has_last], indices.dtype)
    return {
        "weight": Slot((rows, width), dtype),
        "indices": indices,
        "offsets": Slot(offsets.shape, indices.dtype, values=offsets),
        "mode": mode,
        "factors": Slot((length,), dtype) if mode == "sum" and draw(st.booleans()) else None,
        "padding_idx": pick(draw, None, None, None, 0, rows // 2, -1),
        "include_last_offset": has_last,
    }


define(
    "embedding_bag",
    _embedding_bag,
    _bags,
    auxiliary=("offsets",),
    invalid=bad_index(_bags, lambda args: args["weight"].shape[0]),
)
