from tensorfuzz.backends.axis_bindings import NO_INITIAL, Calls
from tensorfuzz.backends.binding import bind

call = Calls("torch")

BINDINGS = {
    "cumulative_sum": call(
        "cumsum",
        "axis, dtype=dtype_of(dtype)",
        NO_INITIAL.citing("torch.cumsum, signature"),
        inplace=True,
        out=True,
    ),
    "cumulative_prod": call(
        "cumprod",
        "axis, dtype=dtype_of(dtype)",
        NO_INITIAL.citing("torch.cumprod, signature"),
        inplace=True,
        out=True,
    ),
    "cummax": call("cummax", "axis", then=".values"),
    "cummin": call("cummin", "axis", then=".values"),
    "logcumsumexp": call("logcumsumexp", "axis", out=True),
    "diff": call("diff", "n, axis, prepend, append", out=True),
    "trapezoid": bind("torch.trapezoid(x, dx=dx, dim=axis)"),
    "cumulative_trapezoid": bind("torch.cumulative_trapezoid(x, dx=dx, dim=axis)"),
}
