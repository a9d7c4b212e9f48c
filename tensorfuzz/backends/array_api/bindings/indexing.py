from typing import Any

import numpy as np

from tensorfuzz.backends.axis_bindings import KEY, VECTOR_OF_INDICES
from tensorfuzz.backends.binding import Accepts, Lacks, Undefined, bind
from tensorfuzz.model.arguments import BAD_INDEX


def _leaves_its_axis(a: Any) -> bool:
    parts = [part for part in a.key if part is not None]
    if "..." in parts:
        at = parts.index("...")
        parts[at : at + 1] = [0] * (a.x.ndim - len(parts) + 1)
    for side, part in zip(a.x.shape, parts):
        if isinstance(part, tuple):
            start, stop, step = part
            low, high = (-side, side) if (step or 1) > 0 else (-side - 1, max(side - 1, 0))
            if not (-side <= (start or 0) <= side and low <= (stop or 0) <= high):
                return True
    return len(parts) < a.x.ndim


_CLIPPING = Undefined(
    "The standard does not ask that slices be clipped.",
    _leaves_its_axis,
    source="Array API standard, Slice Syntax and Multi-axis Indexing",
)
_UNCHECKED = Accepts("The standard does not ask for a check of the bounds.", BAD_INDEX)

BINDINGS = {
    "where": bind(
        "xp.where(condition, x, y)",
        Lacks(
            "two Python scalars",
            lambda a: np.isscalar(a.x) and np.isscalar(a.y),
            source="Array API standard, where, Notes",
        ),
    ),
    "getitem": bind(
        f"x[{KEY}]", _CLIPPING, _UNCHECKED.citing("Array API standard, Single-axis Indexing")
    ),
    "setitem": bind(
        f"assigned(xp.asarray(x, copy=True), {KEY}, values)",
        _CLIPPING,
        Lacks(
            "a new axis in the key of an assignment",
            lambda a: None in a.key,
            source="Array API standard, __setitem__, key",
        ),
    ),
    "take": bind(
        "xp.take(x, indices, axis=axis)",
        VECTOR_OF_INDICES.citing("Array API standard, take, indices"),
        _UNCHECKED.citing("Array API standard, take, Notes"),
    ),
    "take_along_axis": bind(
        "xp.take_along_axis(x, indices, axis=axis)",
        _UNCHECKED.citing("Array API standard, take_along_axis, Notes"),
    ),
    "gather_nd": bind(
        "x[xp.unstack(indices, axis=-1)]",
        Lacks(
            "indices for only some dims",
            lambda a: a.indices.shape[-1] < a.x.ndim,
            source="Array API standard, Integer Array Indexing",
        ),
        _UNCHECKED.citing("Array API standard, Integer Array Indexing"),
    ),
    "masked_select": bind("x[mask]"),
}
