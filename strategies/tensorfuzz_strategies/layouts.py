"""Memory layouts: the same values, reached through different strides."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from .numerics import Array, Shape
from .validation import check_names

CONTIGUOUS = "contiguous"
LAYOUTS = (CONTIGUOUS, "transposed", "sliced", "expanded", "padded", "offset", "channels_last")
# What lies between the elements of a view; a kernel that ignores strides reads it.
_GAP = 77


class View(NamedTuple):
    """`storage.transpose(axes)[slices]`, broadcast to `shape`."""

    storage: Array
    axes: tuple[int, ...]
    slices: tuple[tuple[int, int, int], ...]
    shape: Shape

    def array(self) -> Array:
        """The view as a NumPy array on the storage's memory. A broadcast one is read-only."""
        index: Any = (*(slice(*span) for span in self.slices), ...)
        array = self.storage.transpose(self.axes)[index]
        return array if array.shape == self.shape else np.broadcast_to(array, self.shape)


def layouts(*names: str) -> st.SearchStrategy[str]:
    """Names of memory layouts, shrinking towards "contiguous"; all of them if none is named."""
    return st.sampled_from(check_names("layout", names or LAYOUTS, LAYOUTS))


def repeat_along_an_axis(values: Array, choice: int) -> Array:
    """Make values fit the "expanded" layout, which has stride 0 wherever they repeat."""
    long_axes = [axis for axis, side in enumerate(values.shape) if side > 1]
    if not long_axes:
        return values
    for axis in long_axes if choice % 4 == 3 else [long_axes[choice // 4 % len(long_axes)]]:
        values = np.repeat(values.take([0], axis), values.shape[axis], axis)
    return values


def _without_repeats(values: Array) -> Array:
    for axis, side in enumerate(values.shape):
        first = values.take([0], axis) if side > 1 else values
        if side > 1 and np.repeat(first, side, axis).tobytes() == values.tobytes():
            values = first
    return values


def arrange(values: Array, layout: str) -> View | None:
    """How to reach `values` in this layout, or None where that is the same as contiguous."""
    rank, shape = values.ndim, values.shape
    if layout == CONTIGUOUS or rank == 0 or values.size == 0:
        return None
    axes = tuple(range(rank))
    if layout == "expanded":
        storage = _without_repeats(values)
        slices = tuple((0, side, 1) for side in storage.shape)
        return View(storage, axes, slices, shape) if storage.shape != shape else None
    spans = [(0, side, 1) for side in shape]
    if layout in ("transposed", "channels_last"):
        if rank < (2 if layout == "transposed" else 3):
            return None
        order = (*axes[:-2], rank - 1, rank - 2) if layout == "transposed" else (0, *axes[2:], 1)
        storage = np.array(values.transpose(order), order="C")
        return View(storage, tuple(np.argsort(order).tolist()), tuple(spans), shape)
    if layout == "sliced":
        spans[-1] = (1, 2 * shape[-1] + 1, 2)
    elif layout == "padded":
        spans[-1] = (3, shape[-1] + 3, 1)
    else:
        spans[0] = (1, shape[0] + 1, 1)
    storage = np.full([stop for _, stop, _ in spans], _GAP).astype(values.dtype)
    storage[tuple(slice(*span) for span in spans)] = values
    return View(storage, axes, tuple(spans), shape)


def with_layout(values: Array, layout: str) -> Array:
    """A NumPy array with these values and the strides of this layout."""
    view = arrange(values, layout)
    return values if view is None else view.array()
