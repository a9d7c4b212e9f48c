"""Changing the resolution of signals, images and volumes. Channels come first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit, overflow
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.formulas import computed
from tensorfuzz.ops.layers import BATCH_SIZES, FLAGS, ORDINARY, SELDOM, finite, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import ANY
from tensorfuzz_strategies.numerics import FLOATING, Shape, dtype_name, float_info

Scales = tuple[float, ...]
Grid = tuple[int, Fraction]

# Each with its number of spatial dims.
_MODES = (
    [("bilinear", 2)] * 3
    + [("nearest", 2), ("bicubic", 2), ("nearest-exact", 2)] * 2
    + [("linear", 1), ("trilinear", 3), ("nearest", 1), ("nearest", 3), ("nearest-exact", 1)]
)
_LENGTHS = (2, 1, 3, 4, 5, 6, 7, 8, 12, 14, 23)
_FEW = st.sampled_from([1, 2, 3, 4])
_FACTORS = st.sampled_from([2, 2, 1, 3])
_SCALES = st.sampled_from([2.0, 1.0, 0.5, 1.5, 3.0]) | st.integers(5, 70).map(lambda n: n / 20)


def cubic(gap: Any, a: float = -0.75) -> Any:
    """Keys' kernel, for gaps of up to 2."""
    near = ((a + 2) * gap - (a + 3)) * gap**2 + 1
    return np.where(gap <= 1, near, a * (((gap - 5) * gap + 8) * gap - 4))


def _grids(space: Shape, size: Shape | None, scale_factor: Scales | None) -> list[Grid]:
    """For each dim the number of results, and the distance between them in pixels.

    A factor sets that distance itself, though the number of results is rounded down.
    """
    require((size is None) != (scale_factor is None), "a size or a factor")
    require(len(space) == len(size or scale_factor or ()), "a size or factor for each spatial dim")
    if size is not None:
        return [(count, Fraction(side, count)) for side, count in zip(space, size)]
    factors = [Fraction(str(factor)) for factor in scale_factor or ()]
    grids = [(math.floor(side * factor), 1 / factor) for side, factor in zip(space, factors)]
    require(all(count > 0 for count, _ in grids), "factors that leave a result")
    return grids


def _halves(count: int, gap: Fraction, centred: bool) -> Any:
    """Where the results lie, in units of 1 / (2 * gap.denominator) pixels."""
    return (2 * np.arange(count) + centred) * gap.numerator


def _resampled(x: Any, count: int, gap: Fraction, mode: str, align_corners: bool) -> Any:
    """Along the last dim."""
    side = x.shape[-1]
    if mode.startswith("nearest"):
        return x[..., _halves(count, gap, mode == "nearest-exact") // (2 * gap.denominator)]
    if align_corners:
        centres = np.arange(count) * (side - 1) / max(count - 1, 1)
    else:
        centres = _halves(count, gap, True) / (2 * gap.denominator) - 0.5
    taps = np.floor(centres)[:, None] + ([-1, 0, 1, 2] if mode == "bicubic" else [0, 1])
    gaps = np.abs(taps - computed(centres)[:, None])
    weights = cubic(gaps) if mode == "bicubic" else 1 - gaps
    return np.sum(x[..., np.clip(taps, 0, side - 1).astype(int)] * weights, -1)


def interpolate(
    x: Any, size: Shape | None, mode: str, align_corners: bool | None,
    scale_factor: Scales | None = None,
) -> Any:  # fmt: skip
    """Without antialiasing. "nearest" reads a pixel's corner, and "nearest-exact" its centre."""
    require((mode, x.ndim - 2) in _MODES, "a mode for this many dims")
    require(mode.startswith("nearest") == (align_corners is None), "corners only for weights")
    for count, gap in _grids(x.shape[2:], size, scale_factor):
        x = _resampled(np.moveaxis(x, 2, -1), count, gap, mode, bool(align_corners))
    return x


def _on_a_border(count: int, gap: Fraction, mode: str) -> Any:
    """For each result, whether it lies exactly between two pixels, by a scale that rounds."""
    halves = _halves(count, gap, mode == "nearest-exact")
    return (halves % (2 * gap.denominator) == 0) & (halves > 0) & (2**8 % gap.denominator != 0)


def _reads_across_a_border(a: Any, mismatch: Mismatch) -> bool:
    grids = _grids(a.x.shape[2:], a.size, a.scale_factor)
    borders = [_on_a_border(*grid, a.mode) for grid in grids]
    if mismatch.kind == "gradient" or mismatch.evidence is None:
        return any(border.any() for border in borders)
    place = np.unravel_index(mismatch.evidence.indices[0], (*a.x.shape[:2], *map(len, borders)))
    return any(border[step] for border, step in zip(borders, place[2:]))


OVERSHOOT = Limit(
    "a bicubic pass along one axis that overshoots the dtype's range",
    lambda a: a.mode == "bicubic" and np.abs(a.x) > float_info(dtype_name(a.x.dtype)).max / 2,
    overflow,
)
_BORDER = Limit(
    "a rounded coordinate on the border between two pixels",
    lambda a: a.mode.startswith("nearest"),
    _reads_across_a_border,
)


def _has_clear_size(a: Any) -> bool:
    """10 * 0.7 is 7 or just below it, depending on the precision that holds the factor."""
    return all(
        float(np.float32(factor)) == factor or (side * Fraction(str(factor))).denominator > 1
        for side, factor in zip(a.x.shape[2:], a.scale_factor or ())
    )


def _by_size(args: Args) -> Iterator[Args]:
    if args["scale_factor"] is not None:
        grids = _grids(args["x"].shape[2:], None, args["scale_factor"])
        yield args | {"size": tuple(count for count, _ in grids), "scale_factor": None}


def _negative(name: str, draw: st.DrawFn, dtype: str) -> Args:
    mode = draw(st.sampled_from(["bilinear", "nearest"]))
    return {
        "x": Slot((1, 1, 2, 2), dtype),
        "size": (-2, 2) if name == "size" else None,
        "mode": mode,
        "align_corners": None if mode == "nearest" else False,
        "scale_factor": None if name == "size" else (-1.0, 1.0),
    }


@op(
    "interpolate",
    interpolate,
    # Coordinates are rounded, which moves a weight by up to their size times eps, even from 0.
    normwise=True,
    # For the same reason a neighbour with no weight may or may not be read.
    defined=lambda a: (a.align_corners is None or finite(a.x)) and _has_clear_size(a),
    invalid={f"a negative {name}": partial(_negative, name) for name in ("size", "factor")},
    limits=(_BORDER, OVERSHOOT),
    switches={"scale_factor": None},
    simpler=_by_size,
)
def _interpolate(draw: st.DrawFn, dtype: str) -> Args:
    mode, dims = pick(draw, *_MODES)
    lengths = st.sampled_from(_LENGTHS[: 6 if dims == 3 else None])
    space = tuple(draw(lengths) for _ in range(dims))
    size = scales = None
    if draw(SELDOM):
        # A factor that would leave no result keeps the side.
        scales = tuple(f if side * (f := draw(_SCALES)) >= 1 else 1.0 for side in space)
    else:
        size = tuple(draw(lengths) for _ in space)
    copies = mode.startswith("nearest")
    return {
        "x": Slot((draw(BATCH_SIZES), draw(_FEW), *space), dtype, ANY if copies else ORDINARY),
        "size": size,
        "mode": mode,
        "align_corners": None if copies else draw(FLAGS),
        "scale_factor": scales,
    }


def pixel_shuffle(x: Any, factor: int) -> Any:
    batch, channels, height, width = x.shape
    require(channels % factor**2 == 0, "channels that fill whole blocks")
    channels //= factor**2
    blocks = x.reshape(batch, channels, factor, factor, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(batch, channels, height * factor, width * factor)


def pixel_unshuffle(x: Any, factor: int) -> Any:
    batch, channels, height, width = x.shape
    require(height % factor == width % factor == 0, "whole blocks")
    height, width = height // factor, width // factor
    blocks = x.reshape(batch, channels, height, factor, width, factor).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(batch, channels * factor**2, height, width)


_SHUFFLE: dict[str, Any] = {
    "dtypes": (*FLOATING, "int32", "int64", "uint8"),
    "exact": True,
    "invalid": {
        "a factor that does not divide": lambda draw, dtype: {
            "x": Slot((1, 6, 3, 3), dtype),
            "factor": draw(st.sampled_from([2, 0])),
        }
    },
}


@op("pixel_shuffle", pixel_shuffle, **_SHUFFLE)
def _pixel_shuffle(draw: st.DrawFn, dtype: str) -> Args:
    factor = draw(_FACTORS)
    shape = (draw(BATCH_SIZES), draw(_FEW) * factor**2, draw(_FEW), draw(_FEW))
    return {"x": Slot(shape, dtype), "factor": factor}


@op("pixel_unshuffle", pixel_unshuffle, **_SHUFFLE)
def _pixel_unshuffle(draw: st.DrawFn, dtype: str) -> Args:
    factor = draw(_FACTORS)
    shape = (draw(BATCH_SIZES), draw(_FEW), draw(_FEW) * factor, draw(_FEW) * factor)
    return {"x": Slot(shape, dtype), "factor": factor}


def _channel_shuffle(x: Any, groups: int) -> Any:
    batch, channels, *space = x.shape
    require(space and channels and channels % groups == 0, "channels that fill whole groups")
    return x.reshape(batch, groups, channels // groups, *space).swapaxes(1, 2).reshape(x.shape)


@op(
    "channel_shuffle",
    _channel_shuffle,
    dtypes=_SHUFFLE["dtypes"],
    exact=True,
    invalid={
        "groups that do not divide": lambda draw, dtype: {
            "x": Slot((1, 6, 3, 3), dtype),
            "groups": pick(draw, 4, 0),
        }
    },
)
def _channel_groups(draw: st.DrawFn, dtype: str) -> Args:
    groups, space = draw(_FACTORS), [draw(_FEW) for _ in range(pick(draw, 2, 2, 1, 3))]
    channels = groups * pick(draw, 2, 1, 3, 8, 17)
    return {"x": Slot((draw(BATCH_SIZES), channels, *space), dtype), "groups": groups}
