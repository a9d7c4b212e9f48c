"""Sliding windows over the last dims of a tensor, for convolutions and pooling."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.layers import FLAGS
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.numerics import Shape

Margins = Sequence[tuple[int, int]]

_KERNELS = {1: (1, 2, 3, 3, 4, 5, 7), 2: (1, 2, 2, 3, 3, 5), 3: (1, 2, 2, 3)}
# How much longer than its window a dim may be.
_SPARE = {1: (0, 1, 2, 3, 4, 5, 8, 15, 31, 64), 2: (0, 1, 2, 3, 4, 7, 15), 3: (0, 1, 2, 3, 4)}
_FORMATS = st.sampled_from(["channels_first", "channels_first", "channels_last"])


def extent(kernel: int, dilation: int) -> int:
    return dilation * (kernel - 1) + 1


def padded(x: Any, margins: Margins, fill: float = 0.0) -> Any:
    """A negative margin crops."""
    space = x.shape[-len(margins) :]
    shape = [side + max(low, 0) + max(high, 0) for side, (low, high) in zip(space, margins)]
    result = np.full_like(x, fill, shape=(*x.shape[: -len(margins)], *shape))
    inside = (slice(max(low, 0), max(low, 0) + n) for n, (low, _) in zip(space, margins))
    result[trailing(inside)] = x
    kept = (slice(max(-low, 0), max(n + min(high, 0), 0)) for n, (low, high) in zip(shape, margins))
    return result[trailing(kept)]


def trailing(slices: Iterable[slice]) -> Any:
    """An index for the last dims."""
    return (..., *slices)


def windows(x: Any, kernel: Shape, stride: Shape, dilation: Shape) -> Any:
    """A view shaped (..., *positions, *kernel)."""
    extents = tuple(map(extent, kernel, dilation))
    view = np.lib.stride_tricks.sliding_window_view(x, extents, tuple(range(-len(kernel), 0)))
    return view[trailing(slice(None, None, step) for step in (*stride, *dilation))]


def draw_kernel(draw: st.DrawFn, dims: int) -> Shape:
    return tuple(draw(st.sampled_from(_KERNELS[dims])) for _ in range(dims))


def draw_each(draw: st.DrawFn, default: int, limits: Sequence[int]) -> Shape:
    """For each dim a number from `default` to its limit; half of the time all are the default."""
    if not draw(FLAGS):
        return (default,) * len(limits)
    return tuple(draw(st.sampled_from(range(default, limit + 1))) for limit in limits)


def draw_space(draw: st.DrawFn, kernel: Shape, dilation: Shape, padding: Shape) -> Shape:
    """Spatial dims in which, once they are padded, a window fits."""
    spare = st.sampled_from(_SPARE[len(kernel)])
    return tuple(
        max(extent(k, d) - 2 * p, 1) + draw(spare) for k, d, p in zip(kernel, dilation, padding)
    )


def of_low_rank(call: Arguments, name: str, most: int) -> Arguments:
    """The call with only the last `most` dims of one tensor, or with none."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        args = call(draw, dtype)
        return args | {name: Slot(draw(st.sampled_from([args[name].shape[-most:], ()])), dtype)}

    return arguments


def with_short_input(call: Arguments, window: int) -> Arguments:
    """The call with a last dim too short for a `window`, which leaves a size of 0 or of -1."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        args, side = call(draw, dtype), window - draw(st.sampled_from([1, 2]))
        return args | {"x": Slot((*args["x"].shape[:-1], side), dtype)}

    return arguments


def define_in_formats(
    name: str, reference: Callable[..., Any], arguments: Arguments,
    invalid: Mapping[str, Arguments], **traits: Any,
) -> None:  # fmt: skip
    """An op with a `data_format`, which picks a kernel and has no effect on the result.

    Tensors always have their channels first. A binding moves them around a call that wants them
    last, and ignores the attribute if the framework has no such choice.
    """

    def in_any_format(*args: Any, data_format: str = "", **named: Any) -> Any:
        return reference(*args, **named)

    def with_format(call: Arguments) -> Arguments:
        def formatted(draw: st.DrawFn, dtype: str) -> Args:
            args = call(draw, dtype)
            has_space = len(args["x"].shape) > 2
            return args | {"data_format": draw(_FORMATS) if has_space else "channels_first"}

        return formatted

    refused = {reason: with_format(call) for reason, call in invalid.items()}
    define(name, in_any_format, with_format(arguments), invalid=refused, **traits)
