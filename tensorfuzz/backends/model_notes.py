"""Notes and spellings that several frameworks share for binning, warping and returned indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Binding, Convention, Lacks, bind

# The range of histc as NumPy takes it.
RANGE = "(low, high) if low or high else None"
DECREASING_EDGES = Lacks("decreasing edges", lambda a: a.edges[1:] < a.edges[:-1])
NO_FIRST_TIE = Lacks("a promise of the first among equal values", lambda a: a.ties == "first")
NO_ACCUMULATING = Lacks("accumulating", lambda a: a.accumulate)
# For an unpooling whose `output_size` must have the batch and the channels too.
WHOLE_SHAPE = "None if output_size is None else (*x.shape[:2], *output_size)"
_UNPOOL = "nn.MaxUnpool{dims}d({window})(x, indices, {size})"


def _in_whole_pixels(_: Any, x: Any, size: tuple[int, ...]) -> Any:
    for count in size:
        side, bins = x.shape[2], np.arange(count)
        pixels = np.arange(side)[:, None]
        inside = (bins * side // count <= pixels) & (pixels < -((bins + 1) * -side // count))
        x = np.moveaxis(x, 2, -1) @ (inside * 1.0) / inside.sum(0)
    return x


WHOLE_PIXELS = Convention("It is adaptive pooling: a pixel counts in full.", _in_whole_pixels)


def new_tensors() -> dict[str, Binding]:
    """The `new_*` methods, in the spelling that PyTorch, Paddle and OneFlow share."""
    arguments = dict.fromkeys(("zeros", "ones", "empty"), "shape") | {"full": "shape, value"}
    return {
        f"new_{name}": bind(f"x.new_{name}({given}, dtype=dtype_of(dtype))")
        for name, given in arguments.items()
    }


def unpooling(dims: int, module: str = _UNPOOL, size: str = "output_size") -> Binding:
    window = "kernel_size, stride, padding"
    return bind(
        f"F.max_unpool{dims}d(x, indices, {window}, output_size={size})",
        module=module.format(dims=dims, window=window, size=size),
    )
