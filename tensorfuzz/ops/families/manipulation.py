"""Changing the shape of one tensor, or the order of its elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import (
    MISMATCH,
    NEGATIVE_SIZE,
    NOT_ONE,
    REPEATED_AXIS,
    UNKNOWN_BESIDE_ZERO,
    resized,
)
from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import (
    bad_axis,
    draw_axis,
    pick,
    rarely,
    shape_and_axis,
    small_shape,
    spoiled,
)
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, Shape
from tensorfuzz_strategies.shapes import axes, axis_tuples, broadcastable_to, shapes
from tensorfuzz_strategies.tensors import scalars

Spoilers = Mapping[str, Callable[[Args], Args]]


def moves(
    name: str,
    reference: Callable[..., Any],
    *,
    axis: str | None = None,
    new_dims: int = 0,
    spoilers: Spoilers | None = None,
    **traits: Any,
) -> Callable[[Arguments], Arguments]:
    """An op that only moves data. Its invalid calls have a bad `axis`, or a spoiler's changes."""

    def register(arguments: Arguments) -> Arguments:
        invalid = bad_axis(arguments, axis, new_dims) if axis else {}
        for reason, spoil in (spoilers or {}).items():
            invalid[reason] = spoiled(arguments, lambda _, args, spoil=spoil: spoil(args))  # type: ignore[misc]
        define(name, reference, arguments, dtypes=ALL, exact=True, invalid=invalid, **traits)
        return arguments

    return register


def _factors(draw: st.DrawFn, size: int, count: int) -> Shape:
    """`count` sides whose product is `size`; one may be left as -1."""
    found, rest = [], size
    for _ in range(count - 1):
        found.append(math.gcd(rest, pick(draw, 1, 2, 3, 4, 6, 16, 35)))
        rest //= found[-1]
    found.insert(pick(draw, *range(count)), -1 if size and pick(draw, False, True) else rest)
    return tuple(found)


@moves(
    "reshape",
    lambda x, shape: x.reshape(shape),
    spoilers={
        MISMATCH: lambda a: {"shape": (math.prod(a["x"].shape) + 1,)},
        NEGATIVE_SIZE: lambda a: {"shape": (-1, -1)},
        UNKNOWN_BESIDE_ZERO: lambda a: {"x": Slot((2, 0), a["x"].dtype), "shape": (-1, 0)},
    },
)
def _reshape(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    size, rank = math.prod(shape), pick(draw, 1, 2, 3, 4, 0)
    new = () if (size, rank) == (1, 0) else _factors(draw, size, rank or 2)
    return {"x": Slot(shape, dtype), "shape": new}


def _flattened(x: Any, start: int, end: int) -> Any:
    start, end = range(x.ndim)[start], range(x.ndim)[end]
    if start > end:
        raise ValueError("The first dim comes after the last")
    return x.reshape(*x.shape[:start], math.prod(x.shape[start : end + 1]), *x.shape[end + 1 :])


@moves("flatten", _flattened, axis="end")
def _flatten(draw: st.DrawFn, dtype: str) -> Args:
    shape, one = shape_and_axis(draw)
    start, end = sorted((one, draw(axes(len(shape)))), key=lambda axis: axis % len(shape))
    return {"x": Slot(shape, dtype), "start": start, "end": end}


def _unflattened(x: Any, axis: int, sizes: Shape) -> Any:
    axis = range(x.ndim)[axis]
    inner = np.empty(x.shape[axis], bool).reshape(sizes).shape
    return x.reshape(*x.shape[:axis], *inner, *x.shape[axis + 1 :])


@moves("unflatten", _unflattened, axis="axis")
def _unflatten(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    sizes = _factors(draw, shape[axis], pick(draw, 2, 1, 3))
    return {"x": Slot(shape, dtype), "axis": axis, "sizes": sizes}


@moves(
    "permute_dims",
    lambda x, axes: x.transpose(axes),
    spoilers={
        REPEATED_AXIS: lambda a: {"x": Slot((2, 2), a["x"].dtype), "axes": (1, 1)},
        "too few axes": lambda a: {"x": Slot((2, 3, 4), a["x"].dtype), "axes": (1, 0)},
    },
)
def _permute_dims(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1, max_dims=5))
    return {"x": Slot(shape, dtype), "axes": draw(axis_tuples(len(shape), min_size=len(shape)))}


@moves("swapaxes", lambda x, axis1, axis2: x.swapaxes(axis1, axis2), axis="axis2")
def _swapaxes(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw)
    return {"x": Slot(shape, dtype), "axis1": axis, "axis2": draw(axes(len(shape)))}


@moves(
    "moveaxis",
    lambda x, source, destination: np.moveaxis(x, source, destination),
    spoilers={REPEATED_AXIS: lambda a: {"source": (0, 0), "destination": (0, -1)}},
)
def _moveaxis(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1))
    source, destination = (draw(axis_tuples(len(shape), min_size=len(shape))) for _ in range(2))
    count = pick(draw, 0, *range(len(shape) + 1))
    chosen: Any = slice(count) if count else 0
    return {"x": Slot(shape, dtype), "source": source[chosen], "destination": destination[chosen]}


@moves("expand_dims", lambda x, axis: np.expand_dims(x, axis), axis="axis", new_dims=1)
def _expand_dims(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    return {"x": Slot(shape, dtype), "axis": draw(axes(len(shape) + 1))}


@moves(
    "squeeze",
    lambda x, axis: np.squeeze(x, axis),
    axis="axis",
    spoilers={NOT_ONE: lambda a: {"x": Slot((2, 1), a["x"].dtype), "axis": 0}},
)
def _squeeze(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    axis = (
        draw_axis(draw, shape) if not shape or pick(draw, False, True) else draw(axes(len(shape)))
    )
    for one in () if axis is None else np.atleast_1d(axis).tolist():
        shape = resized(shape, one, 1)
    return {"x": Slot(shape, dtype), "axis": axis}


def _any_tensor(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(draw(shapes()), dtype)}


moves("atleast_1d", lambda x: np.atleast_1d(x))(_any_tensor)
moves("atleast_2d", lambda x: np.atleast_2d(x))(_any_tensor)
moves("atleast_3d", lambda x: np.atleast_3d(x))(_any_tensor)


@moves("flip", lambda x, axis: np.flip(x, axis), axis="axis")
def _flip(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1))
    return {"x": Slot(shape, dtype), "axis": draw_axis(draw, shape)}


@moves(
    "roll",
    lambda x, shift, axis: np.roll(x, shift, axis),
    spoilers={"an axis out of range": lambda a: {"shift": 1, "axis": len(a["x"].shape)}},
)
def _roll(draw: st.DrawFn, dtype: str) -> Args:
    args = _flip(draw, dtype)
    several = isinstance(args["axis"], tuple)
    count = len(args["axis"]) if several else 1
    shifts = tuple(pick(draw, 1, -1, 0, 2, -3, 8, 33, -1000) for _ in range(count))
    return args | {"shift": shifts if several else shifts[0]}


@moves("rot90", lambda x, k, axes: np.rot90(x, k, axes))
def _rot90(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2))
    plane = draw(axis_tuples(len(shape), min_size=2))[:2]
    return {"x": Slot(shape, dtype), "k": pick(draw, 1, 2, 3, 0, -1, -2, 4, 7), "axes": plane}


@moves(
    "repeat",
    lambda x, repeats, axis: np.repeat(x, repeats, axis),
    axis="axis",
    auxiliary=("repeats",),
    spoilers={NEGATIVE_SIZE: lambda a: {"repeats": -1}},
    defined=lambda a: (
        np.shape(a.repeats) in ((), (a.x.size if a.axis is None else a.x.shape[a.axis],))
    ),
)
def _repeat(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw)
    axis: Any = draw_axis(draw, shape, several=False)
    repeats: Any = pick(draw, 2, 1, 3, 0, 9, None, None, None)
    if repeats is None:
        count = math.prod(shape) if axis is None else shape[axis]
        repeats = Slot((count,), pick(draw, "int64", "int32"), Domain(min=0, max=3))
    return {"x": Slot(shape, dtype), "repeats": repeats, "axis": axis}


@moves(
    "tile",
    lambda x, repetitions: np.tile(x, repetitions),
    spoilers={NEGATIVE_SIZE: lambda a: {"repetitions": (-2,) * len(a["x"].shape)}},
)
def _tile(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw)
    count = max(len(shape) + pick(draw, 0, 0, 1, 2, -1), 1)
    repetitions = tuple(pick(draw, 2, 1, 1, 1, 2, 3, 1, 0) for _ in range(count))
    return {"x": Slot(shape, dtype), "repetitions": repetitions}


@moves(
    "broadcast_to",
    lambda x, shape: np.broadcast_to(x, shape),
    spoilers={
        MISMATCH: lambda a: {"x": Slot((2,), a["x"].dtype), "shape": (*a["shape"][:-1], 4)},
        NEGATIVE_SIZE: lambda a: {"shape": (-2, *a["shape"])},
    },
)
def _broadcast_to(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes())
    source = draw(broadcastable_to(shape))
    leading = pick(draw, (), (2,), (1,), (3, 1)) if math.prod(shape) < 4096 else ()
    return {"x": Slot(source, dtype), "shape": (*leading, *shape)}


def _padded(x: Any, pad_width: Any, mode: str, value: Any) -> Any:
    if len(pad_width) != x.ndim:
        raise ValueError("Each dim needs a pair of widths")
    if mode == "constant":
        if value is None:
            raise ValueError("Constant padding needs a value")
        # A negative width crops.
        ends = [
            (max(-before, 0), side + min(after, 0))
            for side, (before, after) in zip(x.shape, pad_width)
        ]
        if any(start > stop for start, stop in ends):
            raise ValueError("More is cropped than there is")
        x, pad_width = x[tuple(slice(*pair) for pair in ends)], np.maximum(pad_width, 0)
        return np.pad(x, pad_width, constant_values=np.asarray(value, x.dtype))
    return np.pad(x, pad_width, mode)  # type: ignore[call-overload]


def _widest(side: int, mode: str) -> int:
    """Frameworks mirror and wrap only once."""
    return {"reflect": side - 1, "symmetric": side, "wrap": side}.get(mode, 9)


def _cropped_away(args: Args) -> Args:
    *leading, side = args["x"].shape
    return {"pad_width": (*[(0, 0)] * len(leading), (-side, -1)), "mode": "constant", "value": 0}


@moves(
    "pad",
    _padded,
    spoilers={NEGATIVE_SIZE: _cropped_away},
    defined=lambda a: all(
        max(pair) <= _widest(side, a.mode) for side, pair in zip(a.x.shape, a.pad_width)
    ),
)
def _pad(draw: st.DrawFn, dtype: str) -> Args:
    mode = pick(draw, "constant", "constant", "reflect", "edge", "wrap", "symmetric")
    # Most frameworks take the other modes only for the spatial dims of a batch of images.
    batch = 0 if mode == "constant" or rarely(draw) else 2
    shape = small_shape(draw, 1 + batch, 3 + batch, min_side=int(mode != "constant"))
    widths = tuple(
        tuple(min(pick(draw, 1, 0, 2, 3, 9), _widest(side, mode)) for _ in range(2))
        for side in shape[batch:]
    )
    if mode == "constant" and rarely(draw):
        widths = tuple(
            tuple(pick(draw, width, -(side // 2), -min(side // 2, 1)) for width in pair)
            for side, pair in zip(shape, widths)
        )
    value = draw(scalars(dtype, out_of_range=False)) if mode == "constant" else None
    return {
        "x": Slot(shape, dtype),
        "pad_width": ((0, 0),) * batch + widths,
        "mode": mode,
        "value": value,
    }


def _windows(x: Any, axis: int, size: int, step: int) -> Any:
    every = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return np.take(every, np.arange(0, x.shape[axis] - size + 1, step), axis % x.ndim)


@moves("sliding_window_view", _windows, axis="axis")
def _sliding_window_view(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1, most=300)
    size = min(pick(draw, 1, 2, 3, 8), shape[axis])
    return {"x": Slot(shape, dtype), "axis": axis, "size": size, "step": pick(draw, 1, 1, 2, 3, 9)}


def _offset(draw: st.DrawFn) -> int:
    return pick(draw, 0, 0, 1, -1, 2, -3, 9, -9)


def _matrices(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(draw(shapes(min_dims=2)), dtype), "k": _offset(draw)}


def _diagonals(min_dims: int, max_dims: int) -> Arguments:
    limits = shapes(min_dims=min_dims, max_dims=max_dims, max_side=17, max_elements=64)
    return lambda draw, dtype: {"x": Slot(draw(limits), dtype), "k": _offset(draw)}


def _diag_embed(x: Any, k: int) -> Any:
    side, along = x.shape[-1] + abs(k), np.arange(x.shape[-1])
    result = np.zeros_like(x, shape=(*x.shape[:-1], side, side))
    result[..., along + max(-k, 0), along + max(k, 0)] = x
    return result


moves("tril", lambda x, k: np.tril(x, k), defined=lambda a: a.x.ndim > 1)(_matrices)
moves("triu", lambda x, k: np.triu(x, k), defined=lambda a: a.x.ndim > 1)(_matrices)
moves("diag", lambda x, k: np.diag(x, k))(_diagonals(1, 2))
moves("diagflat", lambda x, k: np.diagflat(x, k))(_diagonals(1, 3))
moves("diag_embed", _diag_embed)(_diagonals(1, 3))
