"""Choosing and reading elements: by condition, by mask and by index."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH, NEGATIVE_SIZE, resized
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import (
    bad_axis,
    draw_side,
    pick,
    rarely,
    shape_and_axis,
    small_shape,
    spoiled,
)
from tensorfuzz.ops.indices import bad_index, coordinates, index_slot
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, INEXACT
from tensorfuzz_strategies.shapes import broadcast_shapes, shapes
from tensorfuzz_strategies.tensors import scalars

_MOVES: dict[str, Any] = {"dtypes": ALL, "exact": True}
_DEFAULTS = {bool: "bool", int: "default_int", float: "default_float"}


def _where_dtype(a: Any) -> tuple[str]:
    both_scalars = not isinstance(a.x, np.ndarray) and not isinstance(a.y, np.ndarray)
    return (_DEFAULTS[type(a.x)] if both_scalars else "same",)


def _clashing_branches(draw: st.DrawFn, dtype: str) -> Args:
    side = pick(draw, 3, 4, 0)
    return {"x": Slot((2,), dtype), "y": Slot((side,), dtype), "condition": Slot((2,), "bool")}


@op(
    "where",
    lambda x, y, condition: np.where(condition, x, y),
    returns=_where_dtype,
    invalid={MISMATCH: _clashing_branches},
    **_MOVES,
)
def _where(draw: st.DrawFn, dtype: str) -> Args:
    *branches, shape = draw(broadcast_shapes(3)).input_shapes
    args: Args = {name: Slot(branch, dtype) for name, branch in zip("xy", branches)}
    scalar = pick(draw, "", "", "", "", "", "x", "y", "xy")
    if scalar == "xy":
        args = dict(zip("xy", (1.5, -0.1) if dtype in INEXACT else (3, -7)))
    elif scalar:
        args[scalar] = draw(scalars(dtype, out_of_range=False))
    kind = pick(draw, "int32", "uint8", "int64") if rarely(draw) else "bool"
    return args | {"condition": Slot(shape, kind, prefer=Domain(min=-1, max=2))}


def _window(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    side = shape[axis]
    start = pick(draw, 0, side // 2, side - 1)
    length = pick(draw, 1, side - start, (side - start) // 2)
    return {"x": Slot(shape, dtype), "axis": axis, "start": start, "length": length}


define(
    "narrow",
    lambda x, axis, start, length: np.take(x, np.arange(start, start + length), axis),
    _window,
    defined=lambda a: a.start + max(a.length, 1) <= a.x.shape[a.axis],
    invalid=bad_axis(_window) | {NEGATIVE_SIZE: spoiled(_window, lambda *_: {"length": -2})},
    **_MOVES,
)


def _take(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    count = draw_side(draw, shape, axis)
    picks = pick(draw, (), (2, count)) if rarely(draw) else (count,)
    indices = index_slot(draw, picks, shape[axis], negative=rarely(draw))
    return {"x": Slot(shape, dtype), "indices": indices, "axis": axis}


def _within_the_axis(a: Any) -> Any:
    # NumPy skips its own check where the result is empty.
    return (-a.x.shape[a.axis] <= a.indices) & (a.indices < a.x.shape[a.axis])


define(
    "take",
    lambda x, indices, axis: np.take(x, indices, axis),
    _take,
    defined=_within_the_axis,
    invalid=bad_axis(_take) | bad_index(_take),
    **_MOVES,
)


def _take_along_axis(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    others = tuple(pick(draw, side, 1) for side in shape) if rarely(draw) else shape
    picks = resized(others, axis, draw_side(draw, shape, axis))
    indices = index_slot(draw, picks, shape[axis], negative=rarely(draw))
    return {"x": Slot(shape, dtype), "indices": indices, "axis": axis}


define(
    "take_along_axis",
    lambda x, indices, axis: np.take_along_axis(x, indices, axis),
    _take_along_axis,
    defined=_within_the_axis,
    invalid=bad_axis(_take_along_axis) | bad_index(_take_along_axis),
    **_MOVES,
)


def _gather_nd(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw, min_dims=1, min_side=1)
    return {"x": Slot(shape, dtype), "indices": coordinates(draw, shape)}


define(
    "gather_nd",
    lambda x, indices: x[tuple(np.moveaxis(indices, -1, 0))],
    _gather_nd,
    invalid=bad_index(_gather_nd),
    **_MOVES,
)


def _masked(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    return {"x": Slot(shape, dtype), "mask": Slot(shape, "bool")}


def _longer_mask(_: st.DrawFn, args: Args) -> Args:
    """A mask and a tensor whose last dims differ, and neither is 1."""
    x, mask = args["x"], args["mask"].shape
    side = x.shape[args.get("axis", -1)] + 1
    return {
        "x": Slot(resized(x.shape, args.get("axis", -1), side), x.dtype),
        "mask": Slot(resized(mask, -1, side + 1), "bool", Domain(min=1)),
    }


define(
    "masked_select",
    lambda x, mask: x[mask],
    _masked,
    defined=lambda a: a.x.shape == a.mask.shape,
    invalid={MISMATCH: spoiled(_masked, _longer_mask)},
    **_MOVES,
)


def _compress(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    return {"x": Slot(shape, dtype), "mask": Slot((shape[axis],), "bool"), "axis": axis}


define(
    "compress",
    lambda x, mask, axis: np.compress(mask, x, axis),
    _compress,
    defined=lambda a: a.mask.shape == (a.x.shape[a.axis],),
    invalid={MISMATCH: spoiled(_compress, _longer_mask)},
    **_MOVES,
)


def _one_hot(draw: st.DrawFn, dtype: str) -> Args:
    classes = pick(draw, 2, 1, 3, 10, 33)
    labels = Slot(small_shape(draw), dtype, Domain(min=0, max=classes - 1))
    return {"indices": labels, "num_classes": classes}


define(
    "one_hot",
    lambda indices, num_classes: np.eye(num_classes, dtype=np.int64)[indices],
    _one_hot,
    dtypes=("int64", "int32", "uint8"),
    returns="index",
    exact=True,
    differentiable=False,
    invalid=bad_index(_one_hot, lambda args: args["num_classes"]),
)
