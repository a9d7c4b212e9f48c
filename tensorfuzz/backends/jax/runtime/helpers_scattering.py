"""Subscripts for JAX's indexed updates."""

from typing import Any

import numpy as np


def along_axis(indices: Any, axis: int) -> tuple:
    """The subscript that takes `indices` along `axis`, and every position along the others."""
    subscript = list(np.indices(indices.shape, sparse=True))
    subscript[axis] = indices
    return tuple(subscript)
