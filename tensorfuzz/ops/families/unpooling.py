"""The inverse of max pooling: each value goes back to its flat index in a plane of zeros."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.families.scattering import along_axis, combined
from tensorfuzz.ops.indices import bad_index, distinct_indices
from tensorfuzz.ops.layers import BATCH_SIZES, FLAGS, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz.ops.windows import draw_each, draw_kernel
from tensorfuzz_strategies.numerics import Shape


def _space(
    pooled: Shape, kernel_size: Shape, stride: Shape, padding: Shape, output_size: Shape | None
) -> Shape:
    """The spatial dims before pooling: the least that give `pooled`, unless others are named."""
    dims = zip(pooled, kernel_size, stride, padding, strict=True)
    least = tuple((side - 1) * step + kernel - 2 * margin for side, kernel, step, margin in dims)
    for side, low, step in zip(output_size or least, least, stride, strict=True):
        require(0 < low <= side < low + step, "a size that pools to that of the input")
    return output_size or least


def _unpool(x: Any, indices: Any, **window: Any) -> Any:
    require(x.shape == indices.shape and (indices >= 0).all(), "an index for each value")
    space = _space(x.shape[2:], **window)
    planes = np.zeros_like(x, shape=(*x.shape[:2], math.prod(space)))
    flat = (*x.shape[:2], math.prod(x.shape[2:]))
    places = along_axis(planes, indices.reshape(flat), 2)
    return combined(None, planes, places, x.reshape(flat)).reshape(*x.shape[:2], *space)


def _arguments(dims: int, draw: st.DrawFn, dtype: str) -> Args:
    kernel = draw_kernel(draw, dims)
    stride = draw_each(draw, 1, [4] * dims) if draw(FLAGS) else kernel
    padding = draw_each(draw, 0, [(side - 1) // 2 for side in kernel])
    pooled = tuple(pick(draw, 2, 1, 3, 5, 9 if dims < 3 else 2) for _ in range(dims))
    space = _space(pooled, kernel, stride, padding, None)
    if is_named := draw(FLAGS):
        space = tuple(side + pick(draw, 0, step - 1) for side, step in zip(space, stride))
    planes = (draw(BATCH_SIZES), pick(draw, 1, 2, 3, 9))
    flat = distinct_indices(draw, (*planes, math.prod(space)), 2, math.prod(pooled))
    places = np.reshape(np.asarray(flat.values, np.int64), (*planes, *pooled))
    return {
        "x": Slot(places.shape, dtype),
        "indices": Slot(places.shape, "int64", values=places),
        "kernel_size": kernel,
        "stride": stride,
        "padding": padding,
        "output_size": space if is_named else None,
    }


def _plane_size(args: Args) -> int:
    window = (args[name] for name in ("kernel_size", "stride", "padding", "output_size"))
    return math.prod(_space(args["x"].shape[2:], *window))


for _dims in (1, 2, 3):
    _draw = partial(_arguments, _dims)
    _invalid = bad_index(_draw, _plane_size)
    define(f"max_unpool{_dims}d", _unpool, _draw, exact=True, invalid=_invalid)
