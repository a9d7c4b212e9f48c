"""Layers in TensorFlow's terms, whose CPU kernels want channels last."""

from typing import Any

import tensorflow as tf


def channels_last(x: Any) -> Any:
    return tf.transpose(x, [0, *range(2, len(x.shape)), 1])


def channels_first(x: Any) -> Any:
    last = len(x.shape) - 1
    return tf.transpose(x, [0, last, *range(1, last)])


def window_padding(padding: Any) -> Any:
    if padding == "same":
        return "SAME"
    return [(p, p) for p in (0, *padding, 0)] if any(padding) else "VALID"


def _as_filters(weight: Any) -> Any:
    return tf.transpose(weight, [*range(2, len(weight.shape)), 1, 0])


def _with_bias(y: Any, bias: Any) -> Any:
    return channels_first(y if bias is None else tf.nn.bias_add(y, bias))


def convolve_channels_first(
    x: Any, weight: Any, bias: Any, stride: tuple, padding: Any, dilation: tuple
) -> Any:
    convolve = tf.nn.conv2d if len(stride) == 2 else tf.nn.convolution
    options = {"strides": stride, "padding": window_padding(padding), "dilations": dilation}
    return _with_bias(convolve(channels_last(x), _as_filters(weight), **options), bias)


def deconvolve_channels_first(
    x: Any, weight: Any, bias: Any, stride: tuple, padding: tuple, extra: tuple, dilation: tuple
) -> Any:
    dims = zip(x.shape[2:], weight.shape[2:], stride, padding, extra, dilation)
    space = [(n - 1) * s + d * (k - 1) + 1 - 2 * p + more for n, k, s, p, more, d in dims]
    shape = [tf.shape(x)[0], *space, weight.shape[1]]
    options = {"strides": stride, "padding": window_padding(padding), "dilations": dilation}
    y = tf.nn.conv_transpose(channels_last(x), _as_filters(weight), shape, **options)
    return _with_bias(y, bias)


def swap_channel_factors(x: Any, outer: int) -> Any:
    """Reorders the last dim from (outer, inner) to (inner, outer)."""
    shape = tf.shape(x)
    split = tf.reshape(x, [shape[0], shape[1], shape[2], outer, x.shape[3] // outer])
    return tf.reshape(tf.transpose(split, [0, 1, 2, 4, 3]), shape)


def resize_channels_first(x: Any, size: tuple, mode: str, align_corners: Any) -> Any:
    images = tf.compat.v1.image
    resize = images.resize_bilinear if mode == "bilinear" else images.resize_nearest_neighbor
    centred = mode != "nearest" and not align_corners
    y = resize(channels_last(x), size, bool(align_corners), half_pixel_centers=centred)
    return channels_first(y)


def batch_norm_channels_first(
    x: Any, mean: Any, variance: Any, weight: Any, bias: Any, eps: float
) -> Any:
    x = channels_last(x)
    if mean is None:
        mean, variance = tf.nn.moments(x, list(range(len(x.shape) - 1)))
    return channels_first(tf.nn.batch_normalization(x, mean, variance, bias, weight, eps))


def pool_with_indices(x: Any, kernel_size: tuple, stride: tuple) -> tuple:
    """TensorFlow's indices count the channels too, where others count within one plane."""
    values, indices = tf.nn.max_pool_with_argmax(channels_last(x), kernel_size, stride, "VALID")
    return channels_first(values), channels_first(indices // x.shape[1])
