from tensorfuzz.backends.axis_bindings import NO_STABLE, Calls, returning
from tensorfuzz.backends.binding import bind

call = Calls("flow")
_INT32 = "Indices are int32 by default."

BINDINGS = {
    "sort": call("sort", "axis, descending", then="[0]"),
    "argsort": call(
        "argsort",
        "axis, descending",
        NO_STABLE.citing("oneflow.argsort, signature"),
        returning(_INT32, "int32", source="oneflow.argsort, example"),
    ),
    "topk": call("topk", "k, axis, largest"),
    "searchsorted": bind('flow.searchsorted(x, values, right=side == "right")'),
    "nonzero": call("nonzero", "as_tuple=True"),
    "argwhere": call(
        "argwhere", "", returning(_INT32, "int32", source="oneflow.argwhere, example")
    ),
    "unique_values": call("unique"),
    "unique_counts": call(
        "unique",
        "return_counts=True",
        returning(_INT32, "same", "int32", source="oneflow.unique, example"),
    ),
    "unique_inverse": call(
        "unique",
        "return_inverse=True",
        returning(_INT32, "same", "int32", source="oneflow.unique, example"),
    ),
    "bincount": bind(
        "flow.bincount(indices, weights, minlength)", method="indices.bincount(weights, minlength)"
    ),
}
