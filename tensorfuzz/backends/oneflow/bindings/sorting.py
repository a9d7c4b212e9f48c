from tensorfuzz.backends.axis_bindings import NO_STABLE, Calls, returning
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("flow")
_INT32 = "Indices are int32 by default."

BINDINGS = {
    "sort": call("sort", "axis, descending", then="[0]"),
    "argsort": call("argsort", "axis, descending", NO_STABLE, returning(_INT32, "int32")),
    "topk": call("topk", "k, axis, largest"),
    "searchsorted": bind(
        'flow.searchsorted(x, values, right=side == "right")',
        Lacks("0-d values", lambda a: a.values.ndim == 0),
    ),
    "nonzero": call("nonzero", "as_tuple=True"),
    "argwhere": call("argwhere", "", returning(_INT32, "int32")),
    "unique_values": call("unique"),
    "unique_counts": call("unique", "return_counts=True", returning(_INT32, "same", "int32")),
    "unique_inverse": call("unique", "return_inverse=True", returning(_INT32, "same", "int32")),
    "bincount": bind(
        "flow.bincount(indices, weights, minlength)", method="indices.bincount(weights, minlength)"
    ),
}
