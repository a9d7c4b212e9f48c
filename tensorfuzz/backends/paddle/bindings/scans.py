from tensorfuzz.backends.axis_bindings import NO_INITIAL, Calls, returning
from tensorfuzz.backends.binding import Convention

call = Calls("paddle")
_TOTAL = "axis, dtype=dtype_of(dtype)"
_WIDENS = Convention(
    "Signed integers are summed as int64.",
    returns=lambda a: (a.dtype or ("int64" if a.x.dtype.kind == "i" else "same"),),
    source="paddle.cumsum, dtype",
)

BINDINGS = {
    "cumulative_sum": call(
        "cumsum",
        _TOTAL,
        NO_INITIAL.citing("paddle.cumsum, signature"),
        _WIDENS,
        inplace=True,
        out=True,
    ),
    "cumulative_prod": call(
        "cumprod",
        _TOTAL,
        NO_INITIAL.citing("paddle.cumprod, signature"),
        returning("The result has the input's dtype.", "same", source="paddle.cumprod, dtype"),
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
