"""The normalisations. Channels lie in dim 1, and variances are biased."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.families.norms import vector_norm
from tensorfuzz.ops.formulas import also, computed, held, rounding_of, untraced, uses
from tensorfuzz.ops.layers import (
    BATCH_SIZES,
    CHANNELS,
    FILLED_SHAPES,
    FLAGS,
    optional,
    per_channel,
    require,
)
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import Shape
from tensorfuzz_strategies.shapes import axes, shapes

_EPSILONS = st.sampled_from([1e-5, 1e-5, 2.0**-10, 2.0**-20, 0.5])
_SPACES = shapes(min_dims=1, max_dims=3, min_side=1, max_elements=300)


def _mean(x: Any, axes: tuple[int, ...]) -> Any:
    return np.sum(x, axes, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


@also("squares without scaling", lambda y, x, axes, eps: y * (_mean(x * x, axes) + eps) ** -0.5)
def _scaled_down(y: Any, x: Any, axes: tuple[int, ...], eps: float) -> Any:
    """y / sqrt(mean(x**2) + eps), without a square that could overflow."""
    size = np.max(np.abs(x), axes, keepdims=True, initial=1)
    size = held(np.where(np.isfinite(size), size, 1))
    return y / size / np.sqrt(_mean(np.square(x / size), axes) + eps / size / size)


def standardize(x: Any, axes: tuple[int, ...], eps: float) -> Any:
    centred = x - _mean(x, axes)
    # A kernel may take the variance in a way that an error in this mean does not inflate.
    is_plain = uses("the variance about the rounded mean")
    result = _scaled_down(
        centred, centred if is_plain else centred - _mean(centred, axes), axes, eps
    )
    if uses("x * scale - mean * scale"):
        products = untraced(x) / np.sqrt(np.var(untraced(x), axes, keepdims=True) + eps)
        return result + rounding_of(lambda: computed(products))
    return result


def _affine(x: Any, weight: Any, bias: Any) -> Any:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _channel_affine(x: Any, weight: Any, bias: Any) -> Any:
    return _affine(x, *(None if p is None else per_channel(p, x) for p in (weight, bias)))


def _last_axes(x: Any, dims: int, *parameters: Any) -> tuple[int, ...]:
    require(dims <= x.ndim, "as many dims as it normalises")
    fits = all(p is None or p.shape == x.shape[-dims:] for p in parameters)
    require(fits, "parameters shaped like the normalised dims")
    return tuple(range(-dims, 0))


def layer_norm(x: Any, weight: Any, bias: Any, dims: int, eps: float) -> Any:
    """Over the last `dims` dims."""
    return _affine(standardize(x, _last_axes(x, dims, weight, bias), eps), weight, bias)


def rms_norm(x: Any, weight: Any, dims: int, eps: float) -> Any:
    return _affine(_scaled_down(x, x, _last_axes(x, dims, weight), eps), weight, None)


def _parameters(draw: st.DrawFn, dtype: str, shape: Shape, *names: str) -> Args:
    return {name: optional(draw, Slot(shape, dtype)) for name in names}


def _over_last_dims(name: str, reference: Any, *parameters: str) -> None:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(FILLED_SHAPES)
        dims = draw(st.integers(1, len(shape)))
        x = Slot((draw(BATCH_SIZES), *shape) if math.prod(shape) < 600 else shape, dtype)
        drawn = _parameters(draw, dtype, shape[-dims:], *parameters)
        return {"x": x, **drawn, "dims": dims, "eps": draw(_EPSILONS)}

    def misfit(draw: st.DrawFn, dtype: str) -> Args:
        drawn = {key: Slot((3,), dtype) for key in parameters}
        return {"x": Slot((2, 4), dtype), **drawn, "dims": 1, "eps": 1e-5}

    define(
        name,
        reference,
        arguments,
        invalid={"weights of another shape": misfit},
    )


_over_last_dims("layer_norm", layer_norm, "weight", "bias")
_over_last_dims("rms_norm", rms_norm, "weight")


def _features(draw: st.DrawFn, dtype: str, shape: Shape) -> Args:
    drawn = _parameters(draw, dtype, shape[1:2], "weight", "bias")
    return {"x": Slot(shape, dtype), **drawn, "eps": draw(_EPSILONS)}


def _several_values(draw: st.DrawFn) -> Shape:
    """Spatial dims with more than one element, since frameworks refuse statistics of one."""
    space = draw(_SPACES)
    return space if math.prod(space) > 1 else (*space[:-1], 2)


def group_norm(x: Any, weight: Any, bias: Any, groups: int, eps: float) -> Any:
    require(x.ndim >= 3 and x.shape[1] % groups == 0, "channels that divide into the groups")
    length = math.prod(x.shape[1:]) // groups
    require(length > 1, "several values in a group")
    grouped = standardize(x.reshape(len(x), groups, length), (2,), eps)
    return _channel_affine(grouped.reshape(x.shape), weight, bias)


def _uneven_groups(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((2, 3, 4), dtype), "weight": None, "bias": None, "eps": 1e-5, "groups": 2}


@op(
    "group_norm",
    group_norm,
    invalid={"channels that do not divide into the groups": _uneven_groups},
)
def _group_norm(draw: st.DrawFn, dtype: str) -> Args:
    groups, each = (draw(st.sampled_from([1, 2, 3, 4])) for _ in range(2))
    shape = (draw(BATCH_SIZES), groups * each, *_several_values(draw))
    return _features(draw, dtype, shape) | {"groups": groups}


def instance_norm(x: Any, weight: Any, bias: Any, eps: float) -> Any:
    return group_norm(x, weight, bias, x.shape[1], eps)


@op(
    "instance_norm",
    instance_norm,
)
def _instance_norm(draw: st.DrawFn, dtype: str) -> Args:
    return _features(draw, dtype, (draw(BATCH_SIZES), draw(CHANNELS), *_several_values(draw)))


def batch_norm(x: Any, weight: Any, bias: Any, mean: Any, variance: Any, eps: float) -> Any:
    """With the given statistics, or as in training with the batch's own if they are None."""
    if mean is None:
        require(x.ndim >= 2 and x.size > x.shape[1], "several values in a channel")
        return _channel_affine(standardize(x, (0, *range(2, x.ndim)), eps), weight, bias)
    scaled = (x - per_channel(mean, x)) / np.sqrt(per_channel(variance, x) + eps)
    return _channel_affine(scaled, weight, bias)


@op(
    "batch_norm",
    batch_norm,
    no_gradient=("mean", "variance"),
)
def _batch_norm(draw: st.DrawFn, dtype: str) -> Args:
    channels, space = draw(CHANNELS), draw(_SPACES) if draw(FLAGS) else ()
    args = _features(draw, dtype, (draw(st.sampled_from([2, 3, 4, 9])), channels, *space))
    if draw(FLAGS):
        return args | {"mean": None, "variance": None}
    variance = Slot((channels,), dtype, Domain(min=0))
    return args | {"mean": Slot((channels,), dtype), "variance": variance}


def normalize(x: Any, p: float, axis: int, eps: float) -> Any:
    return x / np.maximum(vector_norm(x, axis, True, p), eps)


@op("normalize", normalize)
def _normalize(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(FILLED_SHAPES)
    return {
        "x": Slot(shape, dtype),
        "p": draw(st.sampled_from([2.0, 2.0, 2.0, 1.0, 3.0])),
        "axis": draw(axes(len(shape))),
        "eps": draw(st.sampled_from([1e-12, 2.0**-10, 0.5])),
    }


def local_response_norm(x: Any, size: int, alpha: float, beta: float, k: float) -> Any:
    """`alpha` scales the mean square over a window of channels, which may hang over the ends."""
    require(x.ndim >= 3, "spatial dims")
    margins = [(0, 0), (size // 2, (size - 1) // 2), *[(0, 0)] * (x.ndim - 2)]
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(x * x, margins), size, 1)
    return x / (k + alpha / size * np.sum(squares, -1)) ** beta


@op("local_response_norm", local_response_norm)
def _local_response_norm(draw: st.DrawFn, dtype: str) -> Args:
    space = draw(st.sampled_from([(1, 1), (2, 3), (5, 4), (1, 9), (3,), (17,), (2, 1, 3)]))
    return {
        "x": Slot((draw(BATCH_SIZES), draw(CHANNELS), *space), dtype),
        "size": draw(st.sampled_from([1, 3, 3, 5, 5, 2, 4])),
        "alpha": draw(st.sampled_from([1.0, 1e-4, 0.25])),
        "beta": draw(st.sampled_from([0.75, 0.5, 1.0])),
        "k": draw(st.sampled_from([1.0, 2.0])),
    }
