from tensorfuzz.backends.axis_bindings import NO_INITIAL, Calls, returning

call = Calls("paddle")
_TOTAL = "axis, dtype=dtype_of(dtype)"

BINDINGS = {
    "cumulative_sum": call("cumsum", _TOTAL, NO_INITIAL, inplace=True, out=True),
    "cumulative_prod": call(
        "cumprod",
        _TOTAL,
        NO_INITIAL,
        returning("The result has the input's dtype.", "same"),
        inplace=True,
        out=True,
    ),
    "cummax": call("cummax", "axis", then="[0]"),
    "cummin": call("cummin", "axis", then="[0]"),
    "logcumsumexp": call("logcumsumexp", "axis"),
    "diff": call("diff", "n, axis, prepend, append", out=True),
    "trapezoid": call("trapezoid", "dx=dx, axis=axis"),
    "cumulative_trapezoid": call("cumulative_trapezoid", "dx=dx, axis=axis"),
}
