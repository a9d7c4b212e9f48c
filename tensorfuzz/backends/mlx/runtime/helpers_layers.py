"""Calling the layers of `mlx.nn` with given parameters. MLX has its channels last."""

from typing import Any

import mlx.core as mx
import mlx.nn as nn


def channels_last(x: Any) -> Any:
    return mx.moveaxis(x, 1, -1)


def channels_first(x: Any) -> Any:
    return mx.moveaxis(x, -1, 1)


def holding(layer: Any, **parameters: Any) -> Any:
    """The layer, with those of the parameters that are not None."""
    return layer.update({name: value for name, value in parameters.items() if value is not None})


def transposed_weight(weight: Any, groups: int) -> Any:
    """From (inputs, outputs / groups, *kernel) to (outputs, *kernel, inputs / groups)."""
    return mx.flatten(mx.moveaxis(mx.unflatten(weight, 0, (groups, -1)), 1, -1), 0, 1)


def run_conv(x: Any, weight: Any, bias: Any, groups: int, **options: Any) -> Any:
    dims = len(options["stride"])
    options["kernel_size"] = weight.shape[2:]
    if dims == 1:
        options = {name: value[0] for name, value in options.items()}
    options |= {"groups": groups} if groups > 1 else {}
    kind = (nn.Conv1d, nn.Conv2d, nn.Conv3d)[dims - 1]
    layer = kind(weight.shape[1] * groups, weight.shape[0], bias=bias is not None, **options)
    return channels_first(holding(layer, weight=channels_last(weight), bias=bias)(channels_last(x)))


def run_batch_norm(
    x: Any, weight: Any, bias: Any, mean: Any, variance: Any, training: bool, **options: Any
) -> tuple:
    """The output, and the running statistics if there are any."""
    tracks = mean is not None
    layer = nn.BatchNorm(
        x.shape[1], affine=weight is not None, track_running_stats=tracks, **options
    )
    holding(layer, weight=weight, bias=bias, running_mean=mean, running_var=variance)
    y = channels_first(layer.train(training)(channels_last(x)))
    statistics = (layer.running_mean, layer.running_var) if tracks else ()
    return y, *map(mx.stop_gradient, statistics)


def run_dropout(x: Any, upstream: Any, p: float, training: bool, seed: int) -> tuple:
    mx.random.seed(seed)
    (y,), (gradient,) = mx.vjp(nn.Dropout(p).train(training), [x], [upstream])
    return y, gradient


def run_recurrent(layer: Any, x: Any, states: tuple, weights: tuple, batch_first: bool) -> tuple:
    """One layer in one direction, from weights that are laid out as in PyTorch."""
    w_ih, w_hh, b_ih, b_hh = (weight and weight[0] for weight in weights)
    if isinstance(layer, nn.GRU):
        holding(layer, Wx=w_ih, Wh=w_hh)
        if b_ih is not None:
            # Only the new gate has a bias of its own for the hidden state.
            size = layer.hidden_size
            holding(layer, b=b_ih + mx.pad(b_hh[:-size], (0, size)), bhn=b_hh[-size:])
    else:
        names = ("Wxh", "Whh") if isinstance(layer, nn.RNN) else ("Wx", "Wh")
        holding(layer, **dict(zip(names, (w_ih, w_hh))), bias=None if b_ih is None else b_ih + b_hh)
    initial = (None if state is None else state[0] for state in states)
    result = layer(x if batch_first else x.swapaxes(0, 1), *initial)
    sequences = result if isinstance(result, tuple) else (result,)
    y = sequences[0] if batch_first else sequences[0].swapaxes(0, 1)
    return y, *(sequence[None, :, -1] for sequence in sequences)
