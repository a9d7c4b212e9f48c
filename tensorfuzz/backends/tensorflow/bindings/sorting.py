from tensorfuzz.backends.axis_bindings import returning
from tensorfuzz.backends.binding import Convention, Lacks, bind

_DIRECTION = '"DESCENDING" if descending else "ASCENDING"'
_INT32 = "Indices are int32 by default."
_VECTOR = Lacks("a tensor that is not a vector", lambda a: a.x.ndim != 1)

BINDINGS = {
    "sort": bind(f"tf.sort(x, axis, {_DIRECTION})"),
    "argsort": bind(
        f"tf.argsort(x, axis, {_DIRECTION}, stable)",
        returning(_INT32, "int32", source="tf.argsort, Returns"),
    ),
    "topk": bind(
        "tf.math.top_k(x, k)",
        Lacks("the smallest elements", lambda a: not a.largest, source="tf.math.top_k, signature"),
        Lacks(
            "an axis other than the last",
            lambda a: a.axis not in (-1, a.x.ndim - 1),
            source="tf.math.top_k, signature",
        ),
        returning(_INT32, "same", "int32", source="tf.math.top_k, index_type"),
    ),
    "searchsorted": bind(
        "tf.searchsorted(x, values, side)",
        Lacks(
            "values that are not a vector",
            lambda a: a.values.ndim != 1,
            source="tf.searchsorted, Raises",
        ),
        returning(_INT32, "int32", source="tf.searchsorted, out_type"),
    ),
    "nonzero": bind("tf.experimental.numpy.nonzero(x)"),
    "argwhere": bind("tf.where(x)"),
    "unique_values": bind("tf.unique(x).y", _VECTOR.citing("tf.unique, x")),
    "unique_inverse": bind(
        "tf.unique(x)",
        _VECTOR.citing("tf.unique, x"),
        returning(_INT32, "same", "int32", source="tf.unique, out_idx"),
    ),
    "unique_counts": bind(
        "tf.unique_with_counts(x)[::2]",
        _VECTOR.citing("tf.unique_with_counts, x"),
        returning(_INT32, "same", "int32", source="tf.unique_with_counts, out_idx"),
    ),
    "bincount": bind(
        "tf.math.bincount(indices, weights, minlength)",
        Convention(
            "Counts are int32 by default.",
            returns=lambda a: ("int32" if a.weights is None else "same",),
            source="tf.math.bincount, signature",
        ),
    ),
}
