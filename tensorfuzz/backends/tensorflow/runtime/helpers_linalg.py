"""Factorisations and Fourier transforms in TensorFlow's terms."""

from typing import Any

import tensorflow as tf


def as_u_s_vh(s: Any, u: Any, v: Any) -> tuple:
    return u, s, tf.linalg.adjoint(v)


def over_axes(name: str, x: Any, axes: Any, lengths: Any) -> Any:
    """TensorFlow transforms only the last dims, with a function for each number of them."""
    every = list(range(len(x.shape)))
    axes = every if axes is None else [every[axis] for axis in axes]
    order = [axis for axis in every if axis not in axes] + axes
    transform = getattr(tf.signal, name + ("", "2d", "3d")[len(axes) - 1])
    result = transform(tf.transpose(x, order), *([] if lengths is None else [list(lengths)]))
    return tf.transpose(result, [order.index(axis) for axis in every])


def as_p_l_u(packed: Any, order: Any) -> tuple:
    """The three matrices that `tf.linalg.lu` packs into one, and an order of rows."""
    side, upper = packed.shape[-1], tf.linalg.band_part(packed, 0, -1)
    lower = tf.linalg.set_diag(tf.linalg.band_part(packed, -1, 0), tf.ones_like(packed[..., 0]))
    return tf.cast(tf.one_hot(order, side, axis=order.ndim - 1), packed.dtype), lower, upper
