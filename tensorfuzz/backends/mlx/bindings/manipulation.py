import numpy as np

from tensorfuzz.backends.axis_bindings import (
    NO_CROPPING,
    NUMPY_JOINS,
    NUMPY_MOVES,
    NUMPY_PAD,
    Calls,
)
from tensorfuzz.backends.binding import Accepts, Lacks, bind
from tensorfuzz.model.arguments import BAD_AXIS

call = Calls("mx")
_METHODS = ("reshape", "swapaxes", "squeeze", "diag")
_FUNCTIONS = "roll tile broadcast_to expand_dims flip atleast_1d atleast_2d atleast_3d tril triu"
_JOINS = ("concat", "stack", "unstack", "broadcast_arrays", "meshgrid")

BINDINGS = {
    "contiguous": bind("mx.contiguous(x)"),
    **{name: call(name, NUMPY_MOVES[name]) for name in _METHODS},
    **{name: call(name, NUMPY_MOVES[name], method=False) for name in _FUNCTIONS.split()},
    **{name: bind(f"mx.{name}({NUMPY_JOINS[name]})") for name in _JOINS},
    "permute_dims": bind("mx.permute_dims(x, axes)", method="x.transpose(axes)"),
    "matrix_transpose": bind("mx.matrix_transpose(x)", method="x.mT"),
    "flatten": call(
        "flatten",
        "start, end",
        Accepts("It clamps the axes.", BAD_AXIS, source="mlx.core.flatten, description"),
    ),
    "unflatten": bind("mx.unflatten(x, axis, sizes)"),
    "moveaxis": call(
        "moveaxis",
        "source, destination",
        Lacks(
            "several axes",
            lambda a: isinstance(a.source, tuple),
            source="mlx.core.moveaxis, source",
        ),
    ),
    "repeat": bind(
        "mx.repeat(x, repeats, axis)",
        Lacks(
            "a count for each element",
            lambda a: isinstance(a.repeats, np.ndarray),
            source="mlx.core.repeat, repeats",
        ),
    ),
    "pad": bind(
        f"mx.{NUMPY_PAD}",
        NO_CROPPING.citing("mlx.core.pad, its error message"),
        Lacks("the mode wrap", lambda a: a.mode == "wrap", source="mlx.core.pad, mode"),
    ),
    "split": call(
        "split",
        "[sum(sizes[:end]) for end in range(1, len(sizes))], axis",
        Lacks(
            "it takes the points to split at, so no sizes can misfit",
            lambda a: -a.x.ndim <= a.axis < a.x.ndim and sum(a.sizes) != a.x.shape[a.axis],
            source="mlx.core.split, indices_or_sections",
        ),
    ),
    "copy": bind("mx.array(x)"),
    "as_strided": bind("mx.as_strided(x, shape, strides)"),
    "view_dtype": call("view", "dtype_of(dtype)"),
    "diagonal": call("diagonal", "offset, axis1, axis2"),
}
