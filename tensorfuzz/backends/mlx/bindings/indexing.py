import numpy as np

from tensorfuzz.backends.axis_bindings import (
    BEFORE_AXIS,
    FULL_INDICES,
    KEY,
    NO_ALPHA,
    TENSOR_KEY,
)
from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.mlx.bindings.notes import INDEXING, UNCHECKED

_SLICES = "(slice(None),) * range(x.ndim)[axis] + (indices,)"
_ELEMENTS = "x.at[along_axis(indices, axis)]"
_USED = "values[tuple(map(slice, indices.shape))]"
_ROWS = "tuple(mx.unstack(indices, axis=-1))"
_EVERYWHERE = "mx.broadcast_to(mask, x.shape)"
_REDUCERS = {"sum": "add", "prod": "multiply", "amax": "maximum"}
_REDUCE = "".join(
    f"{_ELEMENTS}.{f}({_USED}) if reduce == {r!r} else " for r, f in _REDUCERS.items()
)


def _start(size: str) -> str:
    """MLX checks no bounds, so a window that would run over the end is moved back first."""
    return f"mx.minimum(start, x.shape[axis] - {size})[None]"


def _write(subscript: str, values: str, *notes: Note) -> Binding:
    """`y[subscript] = values` on a copy of `x`."""
    return bind(f"assigned(mx.array(x), {subscript}, {values})", *notes)


BINDINGS = {
    "where": bind("mx.where(condition, x, y)"),
    "getitem": bind(f"x[{KEY}]", UNCHECKED),
    "advanced_getitem": bind(
        f"x[{TENSOR_KEY}]",
        UNCHECKED,
        Lacks("reading through a mask", lambda a: "mask" in a.key, source=INDEXING),
    ),
    "take": bind("mx.take(x, indices, axis)", UNCHECKED),
    "take_along_axis": bind("mx.take_along_axis(x, indices, axis)", UNCHECKED),
    "gather_nd": bind(f"x[{_ROWS}]", UNCHECKED),
    "dynamic_slice": bind(
        f"mx.slice(x, {_start('size')}, (axis,), (*x.shape[:axis], size, *x.shape[axis + 1 :]))"
    ),
    "dynamic_update_slice": bind(
        f"mx.slice_update(x, values, {_start('values.shape[axis]')}, (axis,))"
    ),
    "setitem": _write(KEY, "values"),
    "advanced_setitem": _write(
        # MLX takes a mask as a subscript, but not inside a tuple.
        f'mask if key == ("mask",) else {TENSOR_KEY}',
        "values",
        UNCHECKED,
        Lacks(
            "a mask beside other indices, or values that broadcast under one",
            lambda a: "mask" in a.key and (a.key != ("mask",) or np.ndim(a.values) > 0),
            source="MLX documentation, Indexing Arrays, Boolean Mask Assignment",
        ),
    ),
    "slice_scatter": _write(f"{BEFORE_AXIS} + (slice(start, stop, step),)", "values"),
    "select_scatter": _write(f"{BEFORE_AXIS} + (index,)", "values"),
    "index_fill": _write(_SLICES, "value", UNCHECKED),
    "index_put": _write(_ROWS, "values", UNCHECKED),
    "masked_fill": _write(_EVERYWHERE, "value"),
    "masked_scatter": _write(_EVERYWHERE, "values"),
    "put_along_axis": bind(
        "mx.put_along_axis(x, indices, values, axis)",
        FULL_INDICES.citing("mlx.core.put_along_axis, indices"),
        UNCHECKED,
    ),
    "index_add": bind(
        f"x.at[{_SLICES}].add(values)",
        NO_ALPHA.citing("mlx.core.array.at, the table of methods"),
        UNCHECKED,
    ),
    "scatter_add": bind(f"{_ELEMENTS}.add({_USED})", UNCHECKED),
    "scatter_nd_add": bind(f"x.at[{_ROWS}].add(values)", UNCHECKED),
    "scatter_reduce": bind(
        f"{_REDUCE}{_ELEMENTS}.minimum({_USED})",
        Lacks(
            "a mean, or leaving out the old value",
            lambda a: a.reduce == "mean" or not a.include_self,
            source="mlx.core.array.at, the table of methods",
        ),
        UNCHECKED,
    ),
}
