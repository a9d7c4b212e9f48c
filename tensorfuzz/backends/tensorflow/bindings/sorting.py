from tensorfuzz.backends.axis_bindings import returning
from tensorfuzz.backends.binding import Convention, Lacks, bind

_DIRECTION = '"DESCENDING" if descending else "ASCENDING"'
_INT32 = "Indices are int32 by default."
_VECTOR = Lacks("a tensor that is not a vector", lambda a: a.x.ndim != 1)

BINDINGS = {
    "sort": bind(f"tf.sort(x, axis, {_DIRECTION})"),
    "argsort": bind(f"tf.argsort(x, axis, {_DIRECTION}, stable)", returning(_INT32, "int32")),
    "topk": bind(
        "tf.math.top_k(x, k)",
        Lacks("the smallest elements", lambda a: not a.largest),
        Lacks("an axis other than the last", lambda a: a.axis not in (-1, a.x.ndim - 1)),
        returning(_INT32, "same", "int32"),
    ),
    "searchsorted": bind(
        "tf.searchsorted(x, values, side)",
        Lacks("values that are not a vector", lambda a: a.values.ndim != 1),
        returning(_INT32, "int32"),
    ),
    "nonzero": bind("tf.experimental.numpy.nonzero(x)"),
    "argwhere": bind("tf.where(x)"),
    "unique_values": bind("tf.unique(x).y", _VECTOR),
    "unique_inverse": bind("tf.unique(x)", _VECTOR, returning(_INT32, "same", "int32")),
    "unique_counts": bind(
        "tf.unique_with_counts(x)[::2]", _VECTOR, returning(_INT32, "same", "int32")
    ),
    "bincount": bind(
        "tf.math.bincount(indices, weights, minlength)",
        Convention(
            "Counts are int32 by default.",
            returns=lambda a: ("int32" if a.weights is None else "same",),
        ),
    ),
}
