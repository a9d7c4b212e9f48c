from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import bind

call = Calls("torch")

_ORDER = "dim=axis, descending=descending, stable=stable"

BINDINGS = {
    "sort": call("sort", _ORDER, then=".values"),
    "argsort": call("argsort", _ORDER),
    "topk": call("topk", "k, axis, largest"),
    "kthvalue": call("kthvalue", "k, axis, keepdims"),
    "searchsorted": call("searchsorted", "values, side=side", method=False, out=True),
    "nonzero": call("nonzero", "as_tuple=True"),
    "argwhere": call("argwhere"),
    "unique_values": call("unique"),
    "unique_counts": call("unique", "return_counts=True"),
    "unique_inverse": call("unique", "return_inverse=True"),
    "unique_consecutive": call("unique_consecutive", "return_inverse=True, return_counts=True"),
    "isin": call("isin", "y, invert=invert", method=False, out=True),
    "bincount": bind(
        "torch.bincount(indices, weights, minlength)",
        method="indices.bincount(weights, minlength)",
    ),
}
