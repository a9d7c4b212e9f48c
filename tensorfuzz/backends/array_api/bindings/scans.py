from tensorfuzz.backends.binding import bind

_TOTAL = "x, axis=axis, dtype=dtype_of(dtype), include_initial=include_initial"

BINDINGS = {
    "cumulative_sum": bind(f"xp.cumulative_sum({_TOTAL})"),
    "cumulative_prod": bind(f"xp.cumulative_prod({_TOTAL})"),
    "diff": bind("xp.diff(x, axis=axis, n=n, prepend=prepend, append=append)"),
}
