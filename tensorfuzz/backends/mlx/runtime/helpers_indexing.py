"""Subscripts, writes, and results whose size depends on the values."""

from typing import Any

import mlx.core as mx


def assigned(x: Any, subscript: Any, values: Any) -> Any:
    x[subscript] = values
    return x


def along_axis(indices: Any, axis: int) -> tuple:
    """The subscript that takes `indices` along `axis`, and every position along the others."""
    subscript = list(mx.meshgrid(*map(mx.arange, indices.shape), sparse=True, indexing="ij"))
    subscript[axis] = indices
    return tuple(subscript)


def count_unique(x: Any) -> int:
    """The `size` for which `mx.unique` neither truncates nor pads."""
    return int(mx.sum(mx.unique(x, x.size, return_counts=True)[1] > 0))
