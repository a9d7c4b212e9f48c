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
_ON = "*([] if axis is None and not keepdims else [axis, keepdims])"


def _reduction(name: str, *notes: Note) -> Binding:
    return call(name, _ON, *notes)


BINDINGS = {
    "sum": _reduction("sum", NO_DTYPE.citing("oneflow.sum, signature")),
    "prod": _reduction("prod", NO_DTYPE.citing("oneflow.prod, signature")),
    "nansum": call("nansum", f"{_ON}, dtype=dtype_of(dtype)"),
    **{name: _reduction(name) for name in ("mean", "all", "any")},
    "max": call("amax", "axis, keepdims"),
    "min": call("amin", "axis, keepdims"),
    "argmax": call(
        "argmax", "axis, keepdims", NO_KEEPDIMS_OF_ALL.citing("oneflow.argmax, keepdim")
    ),
    "argmin": call(
        "argmin", "axis, keepdims", NO_KEEPDIMS_OF_ALL.citing("oneflow.argmin, keepdim")
    ),
    "logsumexp": call("logsumexp", f"{ALL_AXES} if axis is None else axis, keepdims"),
    "var": call(
        "var", "axis, bool(correction), keepdims", NO_CORRECTION.citing("oneflow.var, unbiased")
    ),
    "std": call(
        "std", "axis, bool(correction), keepdims", NO_CORRECTION.citing("oneflow.std, unbiased")
    ),
    "median": bind(
        "flow.median(x) if axis is None else flow.median(x, axis, keepdims)[0]",
        ONE_AXIS.citing("oneflow.median, dim"),
        NO_KEEPDIMS_OF_ALL.citing("oneflow.median, signature"),
        Convention(
            "Of two middle values it takes the lower.", lower_median, source="oneflow.median, Note"
        ),
        method="x.median() if axis is None else x.median(axis, keepdims)[0]",
    ),
}
