"""Arguments for TensorFlow's slicing ops."""

from typing import Any

import tensorflow as tf


def window_of(tensor: Any, axis: int, start: int, length: int) -> tuple[list[int], list[int]]:
    """The `begin` and `size` of a slice that cuts one axis and keeps the others."""
    begin, size = [0] * len(tensor.shape), [-1] * len(tensor.shape)
    begin[axis], size[axis] = start, length
    return begin, size


def window_updated(tensor: Any, values: Any, begin: Any) -> Any:
    end = begin + tf.shape(values)
    return tf.raw_ops.TensorStridedSliceUpdate(
        input=tensor, begin=begin, end=end, strides=tf.ones_like(begin), value=values
    )
