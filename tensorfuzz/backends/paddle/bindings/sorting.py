from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("paddle")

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
    **{
        name: call("unique", flags, Lacks("an inverse that is not flat", lambda a: a.x.ndim != 1))
        for name, flags in {
            "unique_inverse": "return_inverse=True",
            "unique_all": "return_index=True, return_inverse=True, return_counts=True",
        }.items()
    },
    "unique_consecutive": call("unique_consecutive", "return_inverse=True, return_counts=True"),
    "isin": call("isin", "y, invert=invert"),
    "bincount": bind(
        "paddle.bincount(indices, weights, minlength)",
        method="indices.bincount(weights, minlength)",
    ),
}
