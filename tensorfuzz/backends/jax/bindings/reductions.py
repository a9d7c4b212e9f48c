from tensorfuzz.backends.axis_bindings import Calls

call = Calls("jnp")
_ON = "axis=axis, keepdims=keepdims"
_METHODS = (
    "sum",
    "prod",
    "mean",
    "var",
    "std",
    "max",
    "min",
    "ptp",
    "all",
    "any",
    "argmax",
    "argmin",
)
_MORE = {
    "": "mean nanmean max min nanmax nanmin ptp all any argmax argmin median nanmedian",
    ", dtype=dtype_of(dtype)": "sum prod nansum nanprod",
    ", ddof=correction": "var std nanvar nanstd",
    ", q=q, method=method": "quantile nanquantile",
}

BINDINGS = {
    **{
        name: call(name, _ON + more, method=name in _METHODS)
        for more, names in _MORE.items()
        for name in names.split()
    },
    "count_nonzero": call("count_nonzero", _ON, method=False),
    "logsumexp": Calls("jax.nn")("logsumexp", _ON, method=False),
}
