"""Sorting, selecting, searching and counting. NaN is larger than every number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import bad_axis, pick, shape_and_axis, small_shape, spoiled
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, INTEGER, REAL, Array
from tensorfuzz_strategies.shapes import shapes, sides

TOO_MANY = "a k beyond the length of the axis"
_DISCRETE: dict[str, Any] = {"exact": True, "differentiable": False}


def _ordering(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    return {
        "x": Slot(shape, dtype),
        "axis": axis,
        "descending": pick(draw, False, True),
        "stable": pick(draw, False, True),
    }


def _argsort(x: Any, axis: int, descending: bool, stable: bool = True) -> Any:
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def _sort(x: Any, axis: int, descending: bool, stable: bool) -> Any:
    return np.flip(np.sort(x, axis), axis) if descending else np.sort(x, axis)


def sorted_by(outputs: tuple, x: Array, axis: int, stable: bool, **_: Any) -> tuple:
    """The values that the indices pick, and the indices: in any order unless the sort is stable."""
    (indices,) = outputs
    return np.take_along_axis(x, indices, axis), indices if stable else np.sort(indices, axis)


define("sort", _sort, _ordering, dtypes=REAL, exact=True, invalid=bad_axis(_ordering))
define(
    "argsort",
    _argsort,
    _ordering,
    dtypes=REAL,
    returns="index",
    observe=sorted_by,
    invalid=bad_axis(_ordering),
    **_DISCRETE,
)


def selected(outputs: tuple, x: Array, axis: int, **_: Any) -> tuple:
    """The values, those that the indices pick, and whether the indices are distinct."""
    values, indices = outputs
    if indices.ndim < x.ndim:
        values, indices = np.expand_dims(values, axis), np.expand_dims(indices, axis)
    distinct = np.diff(np.sort(indices, axis), axis=axis, prepend=-1) > 0
    return values, np.take_along_axis(x, indices, axis), distinct


def _ranked(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    side = shape[axis]
    k = min(pick(draw, 1, 2, 3, 5, side, side // 2 + 1), side)
    return {"x": Slot(shape, dtype), "k": k, "axis": axis}


def _selection(name: str, positions: Callable[..., Any], flag: str, first: bool) -> None:
    """`name(x, k, axis, <flag>)`, which gives values and their indices."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        return _ranked(draw, dtype) | {flag: pick(draw, first, not first)}

    def reference(x: Any, k: int, axis: int, largest: bool = False, keepdims: bool = True) -> Any:
        indices = np.take(_argsort(x, axis, largest), positions(k), axis)
        both = np.take(_sort(x, axis, largest, True), positions(k), axis), indices
        return both if keepdims else tuple(np.squeeze(part, axis) for part in both)

    too_many = spoiled(arguments, lambda _, a: {"k": a["x"].shape[a["axis"]] + 1})
    define(
        name,
        reference,
        arguments,
        dtypes=REAL,
        returns=("same", "index"),
        exact=True,
        observe=selected,
        defined=lambda a: a.k <= a.x.shape[a.axis],
        invalid=bad_axis(arguments) | {TOO_MANY: too_many},
    )


_selection("topk", np.arange, "largest", True)
_selection("kthvalue", lambda k: [k - 1], "keepdims", False)


def _ascending(values: Array) -> Array:
    return np.sort(np.where(values == values, values, np.zeros_like(values)))


@op(
    "searchsorted",
    lambda x, values, side: np.searchsorted(x, values, side),
    dtypes=REAL,
    returns="index",
    defined=lambda a: a.x[1:] >= a.x[:-1],
    **_DISCRETE,
)
def _searchsorted(draw: st.DrawFn, dtype: str) -> Args:
    return {
        "x": Slot((draw(sides()),), dtype, Domain(transform=_ascending)),
        "values": Slot(small_shape(draw), dtype),
        "side": pick(draw, "left", "right"),
    }


def _tensor(min_dims: int, max_dims: int = 4) -> Arguments:
    return lambda draw, dtype: {
        "x": Slot(draw(shapes(min_dims=min_dims, max_dims=max_dims)), dtype)
    }


define("nonzero", lambda x: np.nonzero(x), _tensor(1), dtypes=ALL, returns="index", **_DISCRETE)
define("argwhere", lambda x: np.argwhere(x), _tensor(1), dtypes=ALL, returns="index", **_DISCRETE)


def in_order(outputs: tuple, **_: Any) -> tuple:
    """Unique values may come in any order, which their first indices and counts then follow."""
    order = np.argsort(outputs[0], kind="stable")
    numbers = outputs[0][order] == outputs[0][order]
    return outputs[0][order], *(part[order][numbers] for part in outputs[1:])


def rebuilt(outputs: tuple, **_: Any) -> tuple:
    """The unique values in order, and the input as the inverse indices rebuild it."""
    values, inverse = outputs
    return np.sort(values), values[inverse]


def in_order_and_rebuilt(outputs: tuple, **_: Any) -> tuple:
    values, first, inverse, counts = outputs
    order = np.argsort(values, kind="stable")
    numbers = order[values[order] == values[order]]
    return values[order], first[numbers], values[inverse], counts[numbers]


def _unique(name: str, observe: Callable[..., tuple], *extras: str) -> None:
    def reference(x: Any) -> Any:
        values, first, inverse, counts = np.unique(x, True, True, True, equal_nan=False)
        parts = {"first": first, "inverse": inverse.reshape(x.shape), "counts": counts}
        return (values, *(parts[extra] for extra in extras)) if extras else values

    define(
        name,
        reference,
        _tensor(0, 3),
        dtypes=REAL,
        returns=("same", *["index"] * len(extras)),
        observe=observe,
        **_DISCRETE,
    )


_unique("unique_values", in_order)
_unique("unique_counts", in_order, "counts")
_unique("unique_inverse", rebuilt, "inverse")
_unique("unique_all", in_order_and_rebuilt, "first", "inverse", "counts")


def _runs(x: Any) -> Any:
    starts = np.ones(x.shape, bool)
    starts[1:] = x[1:] != x[:-1]
    return x[starts], np.cumsum(starts) - 1, np.diff(np.flatnonzero(starts), append=x.size)


define(
    "unique_consecutive",
    _runs,
    _tensor(1, 1),
    dtypes=REAL,
    returns=("same", "index", "index"),
    **_DISCRETE,
)


@op(
    "isin",
    lambda x, y, invert: np.isin(x, y, invert=invert),
    dtypes=REAL,
    returns="bool",
    **_DISCRETE,
)
def _isin(draw: st.DrawFn, dtype: str) -> Args:
    # Values from a wide range hardly ever meet.
    prefer = pick(draw, None, Domain(min=0, max=40, transform=np.floor))
    return {
        "x": Slot(small_shape(draw), dtype, prefer=prefer),
        "y": Slot(small_shape(draw, max_dims=2), dtype, prefer=prefer),
        "invert": pick(draw, False, True),
    }


def _bincount_arguments(draw: st.DrawFn, dtype: str) -> Args:
    """Integer dtypes are those of the bins, and float ones those of the weights."""
    shape = (draw(sides()),)
    bins = Domain(min=0, max=pick(draw, 3, 1, 20, 127))
    return {
        "indices": Slot(shape, dtype if dtype in INTEGER else "int32", bins),
        "weights": None if dtype in INTEGER else Slot(shape, dtype),
        "minlength": pick(draw, 0, 0, 1, 7, 200),
    }


def _bincount(indices: Any, weights: Any, minlength: int) -> Any:
    return np.bincount(indices.astype(np.int64), weights, minlength)


define(
    "bincount",
    _bincount,
    _bincount_arguments,
    dtypes=("int32", "int64", "int16", "uint8", "float32", "float64"),
    returns=lambda a: ("index" if a.weights is None else "same",),
    # With nothing to count, NumPy itself ignores the dtype of the weights.
    defined=lambda a: a.weights is None or a.weights.size > 0,
    differentiable=False,
    invalid={
        BAD_INDEX: lambda draw, dtype: {
            "indices": Slot((3,), "int32", values=np.array([1, -1, 0], np.int32)),
            "weights": None,
            "minlength": 0,
        }
    },
)
