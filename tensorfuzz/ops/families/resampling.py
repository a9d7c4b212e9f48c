"""Changing the resolution of signals, images and volumes. Channels come first."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.layers import BATCH_SIZES, FLAGS, ORDINARY, finite, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import ANY
from tensorfuzz_strategies.numerics import FLOATING, Shape

_MODES = st.sampled_from(
    [("bilinear", 2)] * 3
    + [("nearest", 2), ("bicubic", 2), ("nearest-exact", 2)] * 2
    + [("linear", 1), ("trilinear", 3), ("nearest", 1), ("nearest", 3), ("nearest-exact", 1)]
)
_LENGTHS = (2, 1, 3, 4, 5, 6, 7, 8, 12, 14, 23)
_FEW = st.sampled_from([1, 2, 3, 4])
_FACTORS = st.sampled_from([2, 2, 1, 3])


def _cubic(gap: Any) -> Any:
    """Keys' kernel with a = -0.75."""
    near = (1.25 * gap - 2.25) * gap**2 + 1
    return np.where(gap <= 1, near, -0.75 * (((gap - 5) * gap + 8) * gap - 4))


def _resampled(x: Any, count: int, mode: str, align_corners: bool) -> Any:
    """Along the last dim."""
    side, steps = x.shape[-1], np.arange(count)
    if mode.startswith("nearest"):
        return x[..., (2 * steps + (mode == "nearest-exact")) * side // (2 * count)]
    if align_corners:
        centres = steps * (side - 1) / max(count - 1, 1)
    else:
        centres = (steps + 0.5) * side / count - 0.5
    taps = np.floor(centres)[:, None] + ([-1, 0, 1, 2] if mode == "bicubic" else [0, 1])
    gaps = np.abs(taps - centres[:, None])
    weights = _cubic(gaps) if mode == "bicubic" else 1 - gaps
    return np.sum(x[..., np.clip(taps, 0, side - 1).astype(int)] * weights, -1)


def interpolate(x: Any, size: Shape, mode: str, align_corners: bool | None) -> Any:
    """Without antialiasing. "nearest" reads a pixel's corner, and "nearest-exact" its centre."""
    require(x.ndim == len(size) + 2, "a batch, channels and one dim for each size")
    for count in size:
        x = _resampled(np.moveaxis(x, 2, -1), count, mode, bool(align_corners))
    return x


def _on_a_border(side: int, count: int, mode: str) -> Any:
    """For each result, whether it lies exactly between two pixels, by a scale that rounds."""
    halves = (2 * np.arange(count) + (mode == "nearest-exact")) * side
    return (halves % (2 * count) == 0) & (halves > 0) & (side * 2**8 % count != 0)


def _reads_across_a_border(a: Any, mismatch: Mismatch) -> bool:
    borders = [_on_a_border(side, count, a.mode) for side, count in zip(a.x.shape[2:], a.size)]
    if mismatch.kind == "gradient" or mismatch.evidence is None:
        return any(border.any() for border in borders)
    place = np.unravel_index(mismatch.evidence.indices[0], (*a.x.shape[:2], *a.size))
    return any(border[step] for border, step in zip(borders, place[2:]))


_BORDER = Limit(
    "a rounded coordinate on the border between two pixels",
    lambda a: a.mode.startswith("nearest"),
    _reads_across_a_border,
)


def _negative_size(draw: st.DrawFn, dtype: str) -> Args:
    x = Slot((1, 1, 2, 2), dtype)
    return {"x": x, "size": (-2, 2), "mode": "bilinear", "align_corners": False}


@op(
    "interpolate",
    interpolate,
    # Coordinates are rounded, which moves a weight by up to their size times eps, even from 0.
    normwise=True,
    terms=lambda a: 8 * sum(a.x.shape[2:]),
    # For the same reason a neighbour with no weight may or may not be read.
    defined=lambda a: a.align_corners is None or finite(a.x),
    invalid={"a negative size": _negative_size},
    limits=(_BORDER,),
)
def _interpolate(draw: st.DrawFn, dtype: str) -> Args:
    mode, dims = draw(_MODES)
    lengths = st.sampled_from(_LENGTHS[: 6 if dims == 3 else None])
    space, size = (tuple(draw(lengths) for _ in range(dims)) for _ in range(2))
    copies = mode.startswith("nearest")
    return {
        "x": Slot((draw(BATCH_SIZES), draw(_FEW), *space), dtype, ANY if copies else ORDINARY),
        "size": size,
        "mode": mode,
        "align_corners": None if copies else draw(FLAGS),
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
