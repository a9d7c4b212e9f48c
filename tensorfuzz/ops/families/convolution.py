"""Convolutions, plain and transposed, and the patches that they read. Channels come first."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import LOW_RANK
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.formulas import onto
from tensorfuzz.ops.layers import (
    BATCH_SIZES,
    CHANNELS,
    SELDOM,
    finite,
    optional,
    per_channel,
    require,
)
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz.ops.windows import (
    define_in_formats,
    draw_each,
    draw_kernel,
    draw_space,
    extent,
    of_low_rank,
    padded,
    trailing,
    windows,
    with_short_input,
)
from tensorfuzz_strategies.numerics import Shape

_GROUPS = st.sampled_from([1, 1, 1, 1, 2, 3, 8])
_FEW = st.sampled_from([1, 1, 2, 3])


def _columns(x: Any, kernel: Shape, stride: Shape, dilation: Shape) -> tuple[Any, Shape]:
    """Patches shaped (batch, channels * kernel, positions), and the shape of the positions."""
    dims = len(kernel)
    require(x.ndim == dims + 2, "a batch, channels and one dim for each of the kernel's")
    patches = windows(x, kernel, stride, dilation)
    space = patches.shape[2 : 2 + dims]
    patches = np.moveaxis(patches, range(-dims, 0), range(2, 2 + dims))
    return patches.reshape(len(x), x.shape[1] * math.prod(kernel), math.prod(space)), space


def conv(
    x: Any, weight: Any, bias: Any, stride: Shape, padding: Any, dilation: Shape, groups: int
) -> Any:
    """`weight` is (outputs, inputs / groups, *kernel). "same" puts an odd margin at the end."""
    require(weight.ndim == len(stride) + 2, "a kernel with one dim for each stride")
    require(x.shape[1] == weight.shape[1] * groups, "a weight for each channel")
    kernel = weight.shape[2:]
    if padding == "same":
        margins = [((e - 1) // 2, e // 2) for e in map(extent, kernel, dilation)]
    else:
        margins = [(p, p) for p in padding]
    columns, space = _columns(padded(x, margins), kernel, stride, dilation)
    filters = weight.reshape(groups, len(weight) // groups, weight[0].size)
    result = filters @ columns.reshape(len(x), groups, weight[0].size, columns.shape[-1])
    result = result.reshape(len(x), len(weight), *space)
    terms = weight.size // max(result.shape[1], 1)
    return result if bias is None else onto(per_channel(bias, result), result, terms)


def conv_transpose(
    x: Any, weight: Any, bias: Any, stride: Shape, padding: Shape, output_padding: Shape,
    dilation: Shape, groups: int,
) -> Any:  # fmt: skip
    """The adjoint of `conv`. `weight` is (inputs, outputs / groups, *kernel)."""
    dims, kernel = len(stride), weight.shape[2:]
    require(x.ndim == weight.ndim == dims + 2, "one spatial dim for each stride")
    require(x.shape[1] == len(weight), "a weight for each channel")
    space, channels = x.shape[2:], groups * weight.shape[1]
    reach = map(extent, kernel, dilation)
    full = [(n - 1) * s + e + more for n, s, e, more in zip(space, stride, reach, output_padding)]
    require(all(side > 2 * p for side, p in zip(full, padding)), "padding that leaves a result")
    places = windows(np.arange(math.prod(full)).reshape(1, 1, *full), kernel, stride, dilation)
    places = places[0, 0][tuple(map(slice, space))].reshape(math.prod(space), -1).T.ravel()
    # Each input element adds a patch to the result.
    filters = weight.reshape(groups, len(weight) // groups, -1).swapaxes(1, 2)
    patches = filters @ x.reshape(len(x), groups, len(weight) // groups, math.prod(space))
    result = np.zeros_like(patches, shape=(len(x), channels, math.prod(full)))
    everywhere: Any = (..., places)
    np.add.at(result, everywhere, patches.reshape(len(x), channels, len(places)))
    result = result.reshape(len(x), channels, *full)
    result = result[trailing(slice(p, side - p) for side, p in zip(full, padding))]
    terms = weight.size // max(result.shape[1], 1)
    return result if bias is None else onto(per_channel(bias, result), result, terms)


def _channels(draw: st.DrawFn, dims: int) -> tuple[int, int, int]:
    """The groups, and the input and output channels of each."""
    groups = draw(_GROUPS)
    each = CHANNELS if groups == 1 and dims < 3 else _FEW
    return groups, draw(each), draw(each)


def _geometry(draw: st.DrawFn, dims: int) -> tuple[Shape, Shape, Shape, Shape]:
    """A kernel, stride, padding and dilation."""
    most = [3 if dims < 3 else 2] * dims
    kernel = draw_kernel(draw, dims)
    return kernel, draw_each(draw, 1, most), draw_each(draw, 0, most), draw_each(draw, 1, most)


def _conv(dims: int, draw: st.DrawFn, dtype: str) -> Args:
    groups, inputs, outputs = _channels(draw, dims)
    kernel, stride, padding, dilation = _geometry(draw, dims)
    space, same = draw_space(draw, kernel, dilation, padding), draw(SELDOM)
    return {
        "x": Slot((draw(BATCH_SIZES), groups * inputs, *space), dtype),
        "weight": Slot((groups * outputs, inputs, *kernel), dtype),
        "bias": optional(draw, Slot((groups * outputs,), dtype)),
        "stride": (1,) * dims if same else stride,
        "padding": "same" if same else padding,
        "dilation": dilation,
        "groups": groups,
    }


def _conv_transpose(dims: int, draw: st.DrawFn, dtype: str) -> Args:
    groups, inputs, outputs = _channels(draw, dims)
    kernel, stride, padding, dilation = _geometry(draw, dims)
    space = [draw(st.sampled_from([1, 2, 3, 4, 5, 9, 17][: 9 - 2 * dims])) for _ in kernel]
    # The padding is cropped from both ends, and must leave something.
    padding = tuple(
        min(p, ((n - 1) * s + extent(k, d) - 1) // 2)
        for p, n, s, k, d in zip(padding, space, stride, kernel, dilation)
    )
    return {
        "x": Slot((draw(BATCH_SIZES), groups * inputs, *space), dtype),
        "weight": Slot((groups * inputs, outputs, *kernel), dtype),
        "bias": optional(draw, Slot((groups * outputs,), dtype)),
        "stride": stride,
        "padding": padding,
        "output_padding": draw_each(draw, 0, [step - 1 for step in stride]),
        "dilation": dilation,
        "groups": groups,
    }


def _misfit(dims: int, transposed: bool, channels: int, step: int, _: Any, dtype: str) -> Args:
    return {
        "x": Slot((1, channels, *[4] * dims), dtype),
        "weight": Slot((2, 2, *[3] * dims), dtype),
        "bias": None,
        "stride": (step,) * dims,
        "padding": (0,) * dims,
        "dilation": (1,) * dims,
        "groups": 1,
    } | ({"output_padding": (0,) * dims} if transposed else {})


def _invalid(dims: int, transposed: bool) -> dict[str, Arguments]:
    call = partial(_misfit, dims, transposed)
    plain = partial(call, 2, 1)
    calls: dict[str, Arguments] = {
        "weights for other channels": partial(call, 3, 1),
        "a stride of 0": partial(call, 2, 0),
        # With one dim more it would be a sample without its batch, which some frameworks take.
        LOW_RANK: of_low_rank(plain, "x", dims),
        "a weight of too low a rank": of_low_rank(plain, "weight", dims + 1),
    }
    if not transposed:
        calls["a kernel larger than the input"] = with_short_input(plain, 3)
    return calls


for _dims in (1, 2, 3):
    for _name, _reference, _arguments in (
        ("conv", conv, _conv),
        ("conv_transpose", conv_transpose, _conv_transpose),
    ):
        define_in_formats(
            f"{_name}{_dims}d",
            _reference,
            partial(_arguments, _dims),
            # A kernel may skip the zeros of padding, or multiply them by the weights.
            defined=lambda a: finite(a.weight),
            invalid=_invalid(_dims, _reference is conv_transpose),
        )


def unfold(x: Any, kernel_size: Shape, stride: Shape, padding: Shape, dilation: Shape) -> Any:
    return _columns(padded(x, [(p, p) for p in padding]), kernel_size, stride, dilation)[0]


def fold(x: Any, output_size: Shape, **window: Shape) -> Any:
    """The adjoint of `unfold`: overlapping patches add up."""
    size = math.prod(output_size)
    # Places count from 1, which leaves 0 for the padding.
    places = unfold(np.arange(1, size + 1).reshape(1, 1, *output_size), **window)[0]
    require(x.ndim == 3 and x.shape[2] == places.shape[1], "a column for each position")
    patches = x.reshape(len(x), x.shape[1] // len(places), *places.shape)
    result = np.zeros_like(x, shape=(*patches.shape[:2], size + 1))
    for offset, row in enumerate(places):
        result[..., row] += patches[:, :, offset]
    return result[..., 1:].reshape(*patches.shape[:2], *output_size)


def _patches(step: int, _: Any, dtype: str) -> Args:
    window = {"kernel_size": (3, 3), "stride": (step, step), "padding": (0, 0), "dilation": (1, 1)}
    return {"x": Slot((1, 1, 4, 4), dtype), **window}


@op(
    "unfold",
    unfold,
    exact=True,
    invalid={
        "a stride of 0": partial(_patches, 0),
        LOW_RANK: of_low_rank(partial(_patches, 1), "x", 2),
        "a kernel larger than the input": with_short_input(partial(_patches, 1), 3),
    },
)
def _unfold(draw: st.DrawFn, dtype: str) -> Args:
    kernel, stride, padding, dilation = _geometry(draw, 2)
    shape = (draw(BATCH_SIZES), draw(_FEW), *draw_space(draw, kernel, dilation, padding))
    window = {"kernel_size": kernel, "stride": stride, "padding": padding, "dilation": dilation}
    return {"x": Slot(shape, dtype), **window}


@op("fold", fold)
def _fold(draw: st.DrawFn, dtype: str) -> Args:
    window = _unfold(draw, dtype)
    shape = window.pop("x").shape
    patches = Slot(unfold(np.zeros(shape), **window).shape, dtype)
    return {"x": patches, "output_size": shape[2:], **window}
