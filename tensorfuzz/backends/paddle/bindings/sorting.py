from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("paddle")
_ALL = "return_index=True, return_inverse=True, return_counts=True"

BINDINGS = {
    "sort": call("sort", "axis, descending, stable"),
    "argsort": call("argsort", "axis, descending, stable"),
    "topk": call("topk", "k, axis, largest"),
    "kthvalue": call("kthvalue", "k, axis, keepdims"),
    "searchsorted": call("searchsorted", "values, side=side", method=False, out=True),
    "nonzero": call("nonzero", "as_tuple=True"),
    "argwhere": call("argwhere"),
    "unique_values": call("unique"),
    "unique_counts": call("unique", "return_counts=True"),
    "unique_inverse": bind(
        "shaped_inverse(x, *paddle.unique(x, return_inverse=True))",
        method="shaped_inverse(x, *x.unique(return_inverse=True))",
    ),
    "unique_all": bind(
        f"shaped_inverse(x, *paddle.unique(x, {_ALL}), place=2)",
        method=f"shaped_inverse(x, *x.unique({_ALL}), place=2)",
    ),
    "unique_consecutive": call("unique_consecutive", "return_inverse=True, return_counts=True"),
    "isin": call("isin", "y, invert=invert"),
    "bincount": bind(
        "paddle.bincount(indices, weights, minlength)",
        method="indices.bincount(weights, minlength)",
    ),
}
