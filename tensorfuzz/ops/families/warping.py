"""Sampling images on a grid, and resizing them with a filter. Channels come first."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH, NEGATIVE_SIZE
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.families.resampling import OVERSHOOT, cubic
from tensorfuzz.ops.formulas import computed, untraced
from tensorfuzz.ops.layers import BATCH_SIZES, FLAGS, ORDINARY, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import Shape, dtype_name, float_info, widen

_SIDES = (2, 1, 3, 4, 5, 8, 9, 17, 23)
_NEAR = Domain(min=-1.25, max=1.25, edges=False)
_FAR = Domain(min=-6, max=6, edges=False)


def _sides(draw: st.DrawFn, dims: int) -> Shape:
    return tuple(pick(draw, *_SIDES[: 5 if dims == 3 else None]) for _ in range(dims))


def _images(draw: st.DrawFn, dtype: str, dims: int = 2) -> Slot:
    return Slot((draw(BATCH_SIZES), pick(draw, 1, 2, 3, 4), *_sides(draw, dims)), dtype, ORDINARY)


def _in_pixels(place: Any, side: Any, align_corners: bool) -> Any:
    """-1 and 1 are the centres of the outer pixels, or else their outer borders."""
    return (place + 1) / 2 * (side - 1) if align_corners else ((place + 1) * side - 1) / 2


def _padded(place: Any, side: int, padding_mode: str, align_corners: bool) -> Any:
    if padding_mode == "zeros":
        return place
    low, span = (0, side - 1) if align_corners else (-0.5, side)
    if padding_mode == "reflection" and span:
        place = low + np.abs(np.remainder(place - low + span, 2 * span) - span)
    return np.clip(place, 0, side - 1)


def _taps(place: Any, side: int, mode: str, *border: Any) -> tuple[Any, Any]:
    """Along a new last dim, the pixels that a place reads and their weights."""
    place = (place if mode == "bicubic" else _padded(place, side, *border))[..., None]
    if mode == "nearest":
        taps, weights = np.rint(untraced(place)), np.ones_like(place)
    elif mode == "bilinear":
        taps = np.floor(untraced(place)) + np.arange(2)
        weights = (taps[..., ::-1] - place) * [1, -1]
    else:
        taps = np.floor(untraced(place)) + np.arange(-1, 3)
        weights = cubic((place - taps) * [1, 1, -1, -1])
        taps = _padded(taps, side, *border)
    return np.clip(taps, 0, side - 1).astype(int), np.where((taps >= 0) & (taps < side), weights, 0)


def _grid_sample(x: Any, grid: Any, mode: str, padding_mode: str, align_corners: bool) -> Any:
    """The last dim of `grid` holds a place, with its coordinate for the last dim of `x` first."""
    (batch, channels, *space), points = x.shape, math.prod(grid.shape[1:-1])
    require(len(space) in (2, 3 - (mode == "bicubic")) and min(space) > 0, "an image or a volume")
    require((grid.ndim, len(grid), grid.shape[-1]) == (x.ndim, batch, len(space)), "a fitting grid")
    places = grid.reshape(batch, points, len(space))
    pixels, weights = np.zeros((batch, points, 1), int), np.ones((batch, points, 1))
    for dim, side in enumerate(space):
        place = _in_pixels(places[..., -1 - dim], side, align_corners)
        taps, shares = _taps(place, side, mode, padding_mode, align_corners)
        shape = (batch, points, pixels.shape[-1] * taps.shape[-1])
        pixels = (pixels[..., None] * side + taps[..., None, :]).reshape(shape)
        weights = (weights[..., None] * shares[..., None, :]).reshape(shape)
    read = x.reshape(batch, channels, math.prod(space))[np.arange(batch)[:, None, None], :, pixels]
    samples = np.sum(read * weights[..., None], 2)
    return np.swapaxes(samples, 1, 2).reshape(batch, channels, *grid.shape[1:-1])


def _keeps_off(a: Any, shift: float) -> bool:
    """True if rounding can put no coordinate on a whole number of pixels plus `shift`."""
    grid, eps = widen(a.grid), float_info(dtype_name(a.grid.dtype)).eps
    space = np.array(a.x.shape[:1:-1])
    places = _in_pixels(grid, space, a.align_corners) - shift
    is_clear = np.abs(places - np.rint(places)) > eps * space * (1 + np.abs(grid))
    return bool((is_clear | (a.align_corners & (space == 1))).all())


def _misfit_grid(draw: st.DrawFn, dtype: str) -> Args:
    grid = Slot(pick(draw, (2, 2, 2, 1), (2, 2, 2, 3), (1, 2, 2, 2), (3, 2, 2, 2)), dtype, _NEAR)
    options = {"mode": "bilinear", "padding_mode": "zeros", "align_corners": False}
    return {"x": Slot((2, 1, 2, 2), dtype), "grid": grid, **options}


@op(
    "grid_sample",
    _grid_sample,
    # Coordinates are rounded, which moves a weight by up to their size times eps, even from 0.
    normwise=True,
    # Half way between two pixels, either is the nearest.
    defined=lambda a: a.mode != "nearest" or _keeps_off(a, 0.5),
    # The slope for the grid jumps at the centre of each pixel.
    smooth=lambda a: a.mode != "bilinear" or _keeps_off(a, 0),
    invalid={MISMATCH: _misfit_grid},
    limits=(OVERSHOOT,),
)
def _samples(draw: st.DrawFn, dtype: str) -> Args:
    dims = 3 if rarely(draw) else 2
    x = _images(draw, dtype, dims)
    points = (pick(draw, 1, 2, 3, 9 if dim == 1 else 2) for dim in range(dims))
    return {
        "x": x,
        "grid": Slot((x.shape[0], *points, dims), dtype, _FAR, pick(draw, _NEAR, None)),
        "mode": pick(draw, "bilinear", "bilinear", "nearest", *["bicubic"] * (dims == 2)),
        "padding_mode": pick(draw, "zeros", "border", "reflection"),
        "align_corners": draw(FLAGS),
    }


def _affine_grid(theta: Any, size: Shape, align_corners: bool) -> Any:
    batch, _, *space = size
    require(theta.shape == (batch, len(space), len(space) + 1), "a matrix for each image")
    coordinates: list[Any] = []
    for side, steps in zip(space, np.indices(space)):
        centres = computed(2.0 * steps + (not align_corners)) / (side - align_corners) - 1
        coordinates.insert(0, centres.ravel())
    places = np.stack([*coordinates, np.ones(math.prod(space))], -1)
    return (places @ np.swapaxes(theta, 1, 2)).reshape(batch, *space, len(space))


@op(
    "affine_grid",
    _affine_grid,
    # A coordinate near 0 is the difference of larger ones.
    normwise=True,
    # One pixel cannot have its centre at both -1 and 1.
    defined=lambda a: not a.align_corners or min(a.size[2:]) > 1,
    invalid={
        MISMATCH: lambda draw, dtype: {
            "theta": Slot(pick(draw, (1, 2, 2), (1, 3, 3), (2, 3)), dtype),
            "size": (1, 1, 2, 2),
            "align_corners": False,
        }
    },
)
def _transforms(draw: st.DrawFn, dtype: str) -> Args:
    dims, batch = 3 if rarely(draw) else 2, pick(draw, 1, 2, 3)
    space = _sides(draw, dims)
    return {
        "theta": Slot((batch, dims, dims + 1), dtype, ORDINARY),
        "size": (batch, pick(draw, 1, 3), *space),
        "align_corners": min(space) > 1 and draw(FLAGS),
    }


def _resized(x: Any, size: Shape, weigh: Any) -> Any:
    """`weigh(side, count)` gives the share of each pixel in each result, before normalising."""
    require(x.ndim == 4 and min(*x.shape[2:], *size) > 0, "images")
    for count in size:
        weights = weigh(x.shape[2], count)
        x = np.moveaxis(x, 2, -1) @ (weights / np.sum(weights, 0))
    return x


def _antialiased(x: Any, size: Shape, mode: str) -> Any:
    """The filter widens with the step between results, and is cut off at the border."""

    def weigh(side: int, count: int) -> Any:
        centres = computed((np.arange(count) + 0.5) * side / count)
        gaps = np.abs(np.arange(side)[:, None] + 0.5 - centres) / max(side / count, 1)
        if mode == "bilinear":
            return np.maximum(1 - gaps, 0)
        return np.where(gaps < 2, cubic(gaps, -0.5), 0)

    return _resized(x, size, weigh)


def _by_area(x: Any, size: Shape) -> Any:
    """A pixel counts by the part of it that a result covers."""

    def weigh(side: int, count: int) -> Any:
        borders, pixels = computed(np.arange(count + 1) * side / count), np.arange(side)[:, None]
        return np.diff(np.clip(borders - pixels, 0, 1))

    return _resized(x, size, weigh)


def _negative(**more: Any) -> Args:
    return {
        NEGATIVE_SIZE: lambda _, dtype: {"x": Slot((1, 1, 2, 2), dtype), "size": (-2, 2)} | more
    }


@op("resize_area", _by_area, normwise=True, invalid=_negative())
def _resizing(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": _images(draw, dtype), "size": _sides(draw, 2)}


@op(
    "resize_antialiased",
    _antialiased,
    normwise=True,
    invalid=_negative(mode="bilinear"),
    limits=(OVERSHOOT,),
)
def _filtering(draw: st.DrawFn, dtype: str) -> Args:
    return _resizing(draw, dtype) | {"mode": pick(draw, "bilinear", "bicubic")}
