"""Convolutions with the norms, activations and pools that compilers fold into them."""

from __future__ import annotations

from typing import Any

from tensorfuzz.programs.fragments.dense import activated
from tensorfuzz.programs.sketch import Sketch, fragment
from tensorfuzz_strategies.domains import Domain

_VARIANCE = Domain(min=0.25, max=4)


def _convolved(s: Sketch, x: Any, channels: int, groups: int = 1) -> Any:
    """With the padding that keeps the size of the image."""
    kernel, bias = s.pick(1, 3), s.weight(channels) if s.pick(False, True) else None
    weight = s.weight(channels, x.shape[1] // groups, kernel, kernel)
    return x.conv2d(weight, bias, padding=(kernel // 2,) * 2, groups=groups)


def _normed(s: Sketch, x: Any) -> Any:
    count = x.shape[1]
    statistics = {"mean": s.weight(count), "variance": s.weight(count, domain=_VARIANCE)}
    return x.batch_norm(s.weight(count), s.weight(count), **statistics)


@fragment
def convolution_with_batch_norm(s: Sketch) -> Any:
    return activated(s, _normed(s, _convolved(s, s.first(4), s.side())))


@fragment
def convolution_with_scale(s: Sketch) -> Any:
    y = _convolved(s, s.first(4), s.side())
    return y * s.scale(y.shape[1], 1, 1) + s.scale(y.shape[1], 1, 1)


@fragment
def residual_block(s: Sketch) -> Any:
    x = s.first(4)
    y = _convolved(s, activated(s, _convolved(s, x, s.side())), x.shape[1])
    return (y.update("add", x) if s.pick(False, True) else y + x).relu()


@fragment
def two_branches(s: Sketch) -> Any:
    x, channels = s.first(4), s.side()
    return activated(s, _convolved(s, x, channels) + _convolved(s, x, channels))


@fragment
def convolution_with_pool(s: Sketch) -> Any:
    y = activated(s, _convolved(s, s.first(4), s.side()))
    return s.call(s.pick("max_pool2d", "avg_pool2d"), y, (2, 2), (s.pick(2, 1),) * 2)


@fragment
def separable_convolution(s: Sketch) -> Any:
    x = s.first(4)
    return _convolved(s, _convolved(s, x, x.shape[1], groups=x.shape[1]).relu6(), s.side())


@fragment
def squeeze_and_excite(s: Sketch) -> Any:
    x = s.first(4)
    return x * _convolved(s, x.mean((2, 3), True), x.shape[1]).sigmoid()


@fragment
def padded_convolution(s: Sketch) -> Any:
    x = s.first(4)
    x = x.pad(((0, 0), (0, 0), (1, s.pick(1, 0)), (1, 1)), value=s.pick(0.0, 0.0, 1.0))
    if s.pick(False, True):
        return s.call(s.pick("max_pool2d", "avg_pool2d"), x, (2, 2), (1, 1))
    return x.conv2d(s.weight(s.side(), x.shape[1], 2, 2), stride=(s.pick(1, 2),) * 2)


@fragment
def transposed_convolution(s: Sketch) -> Any:
    x = s.first(4)
    return activated(s, x.conv_transpose2d(s.weight(x.shape[1], s.side(), 2, 2), stride=(2, 2)))


@fragment
def patch_embedding(s: Sketch) -> Any:
    tokens = _convolved(s, s.first(4), s.side()).flatten(2, 3).swapaxes(1, 2)
    return (tokens + s.scale(*tokens.shape[1:])).layer_norm()


@fragment
def channel_shuffle(s: Sketch) -> Any:
    y = _convolved(s, s.first(4), 2 * s.side())
    return y.reshape((y.shape[0], 2, -1, *y.shape[2:])).swapaxes(1, 2).reshape(y.shape)


@fragment
def channels_last_convolution(s: Sketch) -> Any:
    y = _convolved(s, s.first(4).permute_dims((0, 3, 1, 2)), s.side())
    return activated(s, y.permute_dims((0, 2, 3, 1)) + s.scale(y.shape[1]))
