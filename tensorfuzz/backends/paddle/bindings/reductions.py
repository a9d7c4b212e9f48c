from tensorfuzz.backends.axis_bindings import NO_CORRECTION, ONE_AXIS, Calls, returning
from tensorfuzz.backends.binding import Convention

call = Calls("paddle")
_ON = "axis=axis, keepdim=keepdims"
_DTYPE = f"{_ON}, dtype=dtype_of(dtype)"
_LISTED = "list(axis) if isinstance(axis, tuple) else axis, keepdims"
_AVERAGED = Convention(
    "The result is float32 unless the input is float64.",
    returns=lambda a: ("float64" if a.x.dtype == "float64" else "float32",),
    source="paddle.median, Returns",
)

BINDINGS = {
    "sum": call("sum", _DTYPE, out=True),
    "prod": call(
        "prod",
        _DTYPE,
        returning("The result has the input's dtype.", "same", source="paddle.prod, dtype"),
        out=True,
    ),
    "nansum": call("nansum", _DTYPE),
    **{name: call(name, _ON, out=True) for name in ("mean", "logsumexp", "all", "any")},
    **{name: call(name, _ON) for name in ("nanmean", "count_nonzero", "argmax", "argmin")},
    # Unlike `max` and `min`, these share the gradient out among ties.
    "max": call("amax", _ON, out=True),
    "min": call("amin", _ON, out=True),
    "var": call("var", f"{_ON}, correction=correction", out=True),
    "std": call(
        "std", f"{_ON}, unbiased=bool(correction)", NO_CORRECTION.citing("paddle.std, signature")
    ),
    "median": call("median", _ON, ONE_AXIS.citing("paddle.median, axis"), _AVERAGED),
    "nanmedian": call("nanmedian", _ON),
    **{name: call(name, f"q, {_LISTED}, method") for name in ("quantile", "nanquantile")},
}
