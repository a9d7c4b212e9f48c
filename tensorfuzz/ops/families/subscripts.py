"""Reading and writing through `x[key]`, with slices alone or with tensors in the key."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import pick, rarely, small_shape, spoiled
from tensorfuzz.ops.indices import bad_index, distinct_indices, index_slot, mask_of
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import ALL, Shape
from tensorfuzz_strategies.shapes import broadcastable_to, shapes
from tensorfuzz_strategies.tensors import scalars

Key = tuple[Any, ...]

_MOVES: dict[str, Any] = {"dtypes": ALL, "exact": True}
# The arguments that a key may name in place of a slice.
_TENSORS = ("indices", "more_indices", "mask")
_WHOLE = (None, None, None)


def _subscript(key: Key, **tensors: Any) -> Key:
    return tuple(
        slice(*k) if isinstance(k, tuple) else ... if k == "..." else tensors.get(k, k) for k in key
    )


def _getitem(x: Any, key: Key, **tensors: Any) -> Any:
    return x[_subscript(key, **tensors)]


def _setitem(x: Any, key: Key, values: Any, **tensors: Any) -> Any:
    places = _getitem(np.arange(x.size).reshape(x.shape), key, **tensors)
    if np.ndim(values) and np.unique(places).size < places.size:
        raise ValueError("Which of two writes to one place wins is left open")
    result = x.copy()
    result[_subscript(key, **tensors)] = np.broadcast_to(values, np.shape(places))
    return result


def _draw_slice(draw: st.DrawFn, side: int) -> Key:
    ends = (None, None, None, 0, 1, -1, side, side // 2, -side, side + 2, -side - 2)
    return pick(draw, *ends), pick(draw, *ends), pick(draw, None, None, 1, 2, 3, -1, -2)


def _draw_key(draw: st.DrawFn, shape: Shape) -> Key:
    """A subscript as plain data: integers, None, "..." and (start, stop, step) for a slice."""
    key: list[Any] = [
        pick(draw, 0, -1, side - 1, -side, side // 2)
        if side and rarely(draw)
        else _draw_slice(draw, side)
        for side in shape
    ]
    if rarely(draw):
        start = pick(draw, *range(len(key) + 1))
        key[start : start + pick(draw, 1, 0, 2)] = ["..."]
    if rarely(draw):
        key.insert(pick(draw, *range(len(key) + 1)), None)
    return tuple(key)


def _keyed(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1))
    return {"x": Slot(shape, dtype), "key": _draw_key(draw, shape)}


def _beyond_the_end(draw: st.DrawFn, args: Args) -> Args:
    side = args["x"].shape[0]
    return {"key": (pick(draw, side, -side - 1), "...")}


def _with_values(draw: st.DrawFn, args: Args) -> Args:
    x = args["x"]
    if rarely(draw):
        return args | {"values": draw(scalars(x.dtype, out_of_range=False))}
    tensors = {
        name: np.zeros(slot.shape, int) if slot.values is None else slot.values
        for name in _TENSORS
        if (slot := args.get(name))
    }
    target = _getitem(np.broadcast_to(0, x.shape), args["key"], **tensors).shape
    return args | {"values": Slot(draw(broadcastable_to(target)), x.dtype)}


define("getitem", _getitem, _keyed, invalid={BAD_INDEX: spoiled(_keyed, _beyond_the_end)}, **_MOVES)


@op("setitem", _setitem, **_MOVES)
def _assignment(draw: st.DrawFn, dtype: str) -> Args:
    return _with_values(draw, _keyed(draw, dtype))


def _keyed_by_tensors(draw: st.DrawFn, dtype: str, distinct: bool = False) -> Args:
    """The key has no integer, and no "..." between two tensors: with either, NumPy and PyTorch
    put the indexed dims in different places, and neither is wrong."""
    names = pick(draw, ("indices",), ("mask",), ("indices", "more_indices"), ("indices", "mask"))
    shape = small_shape(draw, len(names), 4, min_side=1)
    key: list[Any] = [_draw_slice(draw, side) if rarely(draw) else _WHOLE for side in shape]
    dims = dict(zip(names, draw(st.permutations(range(len(shape))))))
    count = pick(draw, 2, 1, 3, 9, 0)
    if distinct or "mask" in names:
        count = min(count, *(shape[dim] for dim in dims.values()))
    args: Args = dict.fromkeys(_TENSORS)
    for name, dim in dims.items():
        key[dim] = name
        if name == "more_indices":
            # A column of indices meets a row in every pair.
            picks = pick(draw, (count,), (1,), (1 if distinct else 3, 1))
            args[name] = index_slot(draw, picks, shape[dim], negative=rarely(draw))
        elif name == "indices" and distinct:
            args[name] = distinct_indices(draw, shape[dim : dim + 1], 0, count)
        elif name == "indices":
            args[name] = index_slot(draw, (count,), shape[dim], negative=rarely(draw))
    if "mask" in names:
        dim = dims["mask"]
        spans_two = dim + 1 < len(key) and key[dim + 1] == _WHOLE and pick(draw, False, True)
        args["mask"] = mask_of(draw, shape[dim : dim + 1 + spans_two], count)
        del key[dim + 1 : dim + 1 + spans_two]
    if key[0] == _WHOLE and rarely(draw):
        key[0] = "..."
    if rarely(draw):
        key.insert(pick(draw, *range(len(key) + 1)), None)
    return {"x": Slot(shape, dtype), "key": tuple(key), **args}


def _keyed_by_indices(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw, 1, 2, min_side=1)
    tensors = dict.fromkeys(_TENSORS) | {"indices": index_slot(draw, (1,), shape[0])}
    return {"x": Slot(shape, dtype), "key": ("indices",), **tensors}


def _indexes_something(a: Any) -> bool:
    return bool(a.x.size) and all(np.ndim(getattr(a, name)) for name in _TENSORS if name in a.key)


_ADVANCED = _MOVES | {"auxiliary": _TENSORS, "defined": _indexes_something}
define(
    "advanced_getitem",
    _getitem,
    _keyed_by_tensors,
    invalid=bad_index(_keyed_by_indices),
    **_ADVANCED,
)
define(
    "advanced_setitem",
    _setitem,
    lambda draw, dtype: _with_values(draw, _keyed_by_tensors(draw, dtype, distinct=True)),
    invalid=bad_index(lambda draw, dtype: _with_values(draw, _keyed_by_indices(draw, dtype))),
    **_ADVANCED,
)
