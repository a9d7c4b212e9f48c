from tensorfuzz.backends.axis_bindings import (
    ALL_AXES,
    NO_CORRECTION,
    NO_DTYPE,
    NO_KEEPDIMS_OF_ALL,
    ONE_AXIS,
    Calls,
    lower_median,
)
from tensorfuzz.backends.binding import Binding, Convention, Note, bind

call = Calls("flow")
# Without an axis, these take no keepdim either.
_ON = "*([] if axis is None else [axis, keepdims])"
_NARROW_PRODUCT = Convention(
    "Unlike sum, it widens booleans alone.",
    returns=lambda a: "int64" if a.x.dtype.kind == "b" else "same",
)


def _reduction(name: str, *notes: Note) -> Binding:
    return call(name, _ON, NO_KEEPDIMS_OF_ALL, *notes)


BINDINGS = {
    "sum": _reduction("sum", NO_DTYPE),
    "prod": _reduction("prod", NO_DTYPE, _NARROW_PRODUCT),
    "nansum": call("nansum", f"{_ON}, dtype=dtype_of(dtype)", NO_KEEPDIMS_OF_ALL),
    **{name: _reduction(name) for name in ("mean", "all", "any")},
    "max": call("amax", "axis, keepdims"),
    "min": call("amin", "axis, keepdims"),
    "argmax": call("argmax", "axis, keepdims", NO_KEEPDIMS_OF_ALL),
    "argmin": call("argmin", "axis, keepdims", NO_KEEPDIMS_OF_ALL),
    "logsumexp": call("logsumexp", f"{ALL_AXES} if axis is None else axis, keepdims"),
    "var": call("var", "axis, bool(correction), keepdims", NO_CORRECTION),
    "std": call("std", "axis, bool(correction), keepdims", NO_CORRECTION),
    "median": bind(
        "flow.median(x) if axis is None else flow.median(x, axis, keepdims)[0]",
        ONE_AXIS,
        NO_KEEPDIMS_OF_ALL,
        Convention("Of two middle values it takes the lower.", lower_median),
        method="x.median() if axis is None else x.median(axis, keepdims)[0]",
    ),
}
