from tensorfuzz.backends.axis_bindings import UNIQUES, Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("np")
_ASCENDING = Lacks("a descending order", lambda a: a.descending)

BINDINGS = {
    "sort": bind(
        "np.sort(x, axis, stable=stable)",
        _ASCENDING.citing("numpy.sort, signature"),
        inplace="x.sort(axis, stable=stable)",
    ),
    "argsort": call(
        "argsort", "axis, stable=stable", _ASCENDING.citing("numpy.argsort, signature")
    ),
    "searchsorted": call("searchsorted", "values, side"),
    "nonzero": call("nonzero"),
    **{name: bind(f"np.{name}(x)") for name in ("argwhere", *UNIQUES)},
    "isin": bind("np.isin(x, y, invert=invert)"),
    "bincount": bind("np.bincount(indices, weights, minlength)"),
}
