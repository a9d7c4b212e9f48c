"""Pooling over one to three spatial dims, which follow a batch and channels."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import LOW_RANK
from tensorfuzz.ops.layers import BATCH_SIZES, CHANNELS, FLAGS, SELDOM, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz.ops.windows import (
    define_in_formats,
    draw_each,
    draw_kernel,
    draw_space,
    extent,
    of_low_rank,
    padded,
    windows,
    with_short_input,
)
from tensorfuzz_strategies.numerics import Shape

_LENGTHS = (1, 2, 3, 4, 5, 6, 7, 9, 12, 17, 33)
# Sides that put hundreds of elements in each of a few bins, as in global pooling.
_LONG = {1: (300, 512, 1025), 2: (20, 32, 45), 3: (7, 12, 16)}
_FEW = st.sampled_from([1, 2, 3])


def _overhang(side: int, span: int, step: int, margin: int, ceil_mode: bool) -> int:
    """How far a last, partial window passes the padding. It must start before the input ends."""
    room = side + 2 * margin - span
    require(room >= 0, "a window that fits")
    more = -room % step if ceil_mode else 0
    return more if room + more < side + margin else 0


def _pools(
    x: Any, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool,
    fill: float, beyond: float,
) -> Any:  # fmt: skip
    """The windows, with `fill` in the padding and `beyond` in an overhang."""
    require(x.ndim == len(kernel) + 2, "a batch, channels and one dim for each of the kernel's")
    spans = map(extent, kernel, dilation)
    overhangs = [
        (0, _overhang(*dim, ceil_mode)) for dim in zip(x.shape[2:], spans, stride, padding)
    ]
    x = padded(padded(x, [(p, p) for p in padding], fill), overhangs, beyond)
    return windows(x, kernel, stride, dilation)


def max_pool(
    x: Any, kernel_size: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool
) -> Any:
    pools = _pools(x, kernel_size, stride, padding, dilation, ceil_mode, -np.inf, -np.inf)
    return np.max(pools, tuple(range(-len(kernel_size), 0)))


def avg_pool(
    x: Any, kernel_size: Shape, stride: Shape, padding: Shape, ceil_mode: bool,
    count_include_pad: bool,
) -> Any:  # fmt: skip
    dims = len(kernel_size)

    def total(values: Any, fill: float) -> Any:
        pools = _pools(values, kernel_size, stride, padding, (1,) * dims, ceil_mode, fill, 0)
        return np.sum(pools, tuple(range(-dims, 0)))

    return total(x, 0) / total(np.ones((1, 1, *x.shape[2:])), count_include_pad)


def _no_window_is_all_padding(a: Any) -> bool:
    ones = np.ones((1, 1, *a.x.shape[2:]))
    return bool(
        max_pool(ones, a.kernel_size, a.stride, a.padding, a.dilation, a.ceil_mode).min() > 0
    )


def _pool(dims: int, is_max: bool, draw: st.DrawFn, dtype: str) -> Args:
    kernel = draw_kernel(draw, dims)
    stride = draw_each(draw, 1, [4] * dims) if draw(FLAGS) else kernel
    padding = draw_each(draw, 0, [side // 2 for side in kernel])
    dilation = draw_each(draw, 1, [3 if is_max and draw(FLAGS) else 1] * dims)
    shape = (draw(BATCH_SIZES), draw(CHANNELS), *draw_space(draw, kernel, dilation, padding))
    return {
        "x": Slot(shape, dtype),
        "kernel_size": kernel,
        "stride": stride,
        "padding": padding,
        "ceil_mode": draw(SELDOM),
    } | ({"dilation": dilation} if is_max else {"count_include_pad": draw(FLAGS)})


def _misfit(dims: int, is_max: bool, side: int, step: int, _: Any, dtype: str) -> Args:
    return {
        "x": Slot((1, 1, *[4] * dims), dtype),
        "kernel_size": (side,) * dims,
        "stride": (step,) * dims,
        "padding": (0,) * dims,
        "ceil_mode": False,
    } | ({"dilation": (1,) * dims} if is_max else {"count_include_pad": False})


def adaptive_pool(reduce: Any, x: Any, output_size: Shape) -> Any:
    """Of n bins over a dim, bin i spans the part from i / n to (i + 1) / n, rounded outwards."""
    require(x.ndim == len(output_size) + 2, "a batch, channels and one dim for each size")
    places, inside, dims = [], np.True_, len(output_size)
    for axis, (count, side) in enumerate(zip(output_size, x.shape[2:])):
        starts, ends = np.arange(count) * side // count, -(np.arange(1, count + 1) * -side // count)
        steps = starts[:, None] + np.arange((ends - starts).max())
        # The bins of every dim come first, and then the places within them.
        others = tuple(k for k in range(2 * dims) if k % dims != axis)
        places.append(np.expand_dims(np.minimum(steps, side - 1), others))
        inside = inside & np.expand_dims(steps < ends[:, None], others)
    return reduce(x[(..., *places)], inside, tuple(range(-dims, 0)))


def _mean_of(bins: Any, inside: Any, axes: Shape) -> Any:
    return np.sum(np.where(inside, bins, 0), axes) / inside.sum(axes)


def _max_of(bins: Any, inside: Any, axes: Shape) -> Any:
    return np.max(np.where(inside, bins, -np.inf), axes)


def _adaptive(dims: int, draw: st.DrawFn, dtype: str) -> Args:
    if draw(SELDOM) and draw(FLAGS):
        space = [draw(st.sampled_from(_LONG[dims])) for _ in range(dims)]
        x = Slot((1, draw(_FEW), *space), dtype)
        return {"x": x, "output_size": tuple(draw(_FEW) for _ in space)}
    # The simplest call pools 2 to 2, since one bin for a whole dim is a case of its own.
    lengths = st.sampled_from((2, 1, *_LENGTHS[2 : 14 - 3 * dims]))
    shape = (draw(BATCH_SIZES), draw(CHANNELS), *(draw(lengths) for _ in range(dims)))
    return {"x": Slot(shape, dtype), "output_size": tuple(draw(lengths) for _ in range(dims))}


def _to_size(dims: int, size: int, _: Any, dtype: str) -> Args:
    return {"x": Slot((1, 1, *[4] * dims), dtype), "output_size": (size,) * dims}


for _dims in (1, 2, 3):
    for _kind, _reference, _reduce in (("max", max_pool, _max_of), ("avg", avg_pool, _mean_of)):
        _is_max = _kind == "max"
        _plain = partial(_misfit, _dims, _is_max, 3, 1)
        define_in_formats(
            f"{_kind}_pool{_dims}d",
            _reference,
            partial(_pool, _dims, _is_max),
            exact=_is_max,
            defined=_no_window_is_all_padding if _is_max else None,
            invalid={
                "a negative size": partial(_misfit, _dims, _is_max, -2, 1),
                "a stride of 0": partial(_misfit, _dims, _is_max, 2, 0),
                LOW_RANK: of_low_rank(_plain, "x", _dims),
                "a kernel larger than the input": with_short_input(_plain, 3),
            },
        )
        define_in_formats(
            f"adaptive_{_kind}_pool{_dims}d",
            partial(adaptive_pool, _reduce),
            partial(_adaptive, _dims),
            exact=_is_max,
            invalid={
                "a negative size": partial(_to_size, _dims, -2),
                LOW_RANK: of_low_rank(partial(_to_size, _dims, 2), "x", _dims),
            },
        )
