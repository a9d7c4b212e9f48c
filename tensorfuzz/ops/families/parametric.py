"""Layers that hold parameters: the functional ops again, reached through their classes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import derive, op, spec_of
from tensorfuzz.ops.families import attention, convolution, products  # noqa: F401
from tensorfuzz.ops.families.normalization import batch_norm
from tensorfuzz.ops.formulas import held
from tensorfuzz.ops.layers import CHANNELS, FLAGS, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain

_CONVOLUTIONS = st.sampled_from([spec_of(f"conv{dims}d").arguments for dims in (1, 2, 2, 3)])
_SPACES = st.sampled_from([(), (3,), (1,), (2, 3), (5, 4), (17,), (2, 1, 3)])


def _layer_norm(draw: st.DrawFn, dtype: str) -> Args:
    """A layer is affine, or it is not."""
    args = spec_of("layer_norm").arguments(draw, dtype)
    return args | {"bias": args["weight"] and replace(args["weight"])}


def _uneven_groups(draw: st.DrawFn, dtype: str) -> Args:
    tensors = {"x": Slot((1, 4, 3), dtype), "weight": Slot((3, 2, 1), dtype), "bias": None}
    return tensors | {"stride": (1,), "padding": (0,), "dilation": (1,), "groups": 2}


derive("linear_layer", "linear", cost=2)
derive("embedding_layer", "embedding", cost=2, switches={"padding_idx": None})
derive("layer_norm_layer", "layer_norm", arguments=_layer_norm, cost=2)
derive(
    "conv_layer",
    "conv2d",
    arguments=lambda draw, dtype: draw(_CONVOLUTIONS)(draw, dtype),
    invalid={**spec_of("conv2d").invalid, "filters that do not divide into groups": _uneven_groups},
    cost=2,
    switches={"groups": 1},
)


def _running(
    x: Any, mean: Any, variance: Any, training: bool, momentum: float, unbiased: bool
) -> tuple:
    """`momentum` is the share of the new batch in the running statistics."""
    if not training:
        return mean, variance
    axes, count = (0, *range(2, x.ndim)), x.size // x.shape[1]
    centre = np.sum(x, axes, keepdims=True) / count
    spread = np.sum((x - centre) ** 2, axes) / (count - unbiased)
    return (
        (1 - momentum) * mean + momentum * centre.reshape(mean.shape),
        (1 - momentum) * variance + momentum * spread,
    )


def _batch_norm_layer(
    x: Any,
    weight: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    training: bool,
    momentum: float,
    eps: float,
    unbiased: bool = True,
) -> tuple:
    """The output, then the running mean and variance as the call leaves them, as constants."""
    require(mean.shape == variance.shape == x.shape[1:2], "statistics for each channel")
    centre, spread = (None, None) if training else (mean, variance)
    output = batch_norm(x, weight, bias, centre, spread, eps)
    return output, *_running(held(x), mean, variance, training, momentum, unbiased)


@op(
    "batch_norm_layer",
    _batch_norm_layer,
    no_gradient=("mean", "variance"),
    # The statistics are updated in place, which a graph only does to variables of its own.
    eager_only=True,
    cost=2,
)
def _batch_norm(draw: st.DrawFn, dtype: str) -> Args:
    channels = (draw(CHANNELS),)
    affine = not draw(FLAGS)
    return {
        "x": Slot((draw(st.sampled_from([2, 3, 4, 9])), *channels, *draw(_SPACES)), dtype),
        "weight": Slot(channels, dtype) if affine else None,
        "bias": Slot(channels, dtype) if affine else None,
        "mean": Slot(channels, dtype),
        "variance": Slot(channels, dtype, Domain(min=0)),
        "training": not draw(FLAGS),
        "momentum": draw(st.sampled_from([0.125, 0.5, 2.0**-7, 0.875])),
        "eps": draw(st.sampled_from([2.0**-16, 2.0**-10, 0.5])),
    }
