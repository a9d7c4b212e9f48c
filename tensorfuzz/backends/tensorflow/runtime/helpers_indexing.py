"""Arguments for TensorFlow's slicing ops."""

from typing import Any


def window_of(tensor: Any, axis: int, start: int, length: int) -> tuple[list[int], list[int]]:
    """The `begin` and `size` of a slice that cuts one axis and keeps the others."""
    begin, size = [0] * len(tensor.shape), [-1] * len(tensor.shape)
    begin[axis], size[axis] = start, length
    return begin, size
