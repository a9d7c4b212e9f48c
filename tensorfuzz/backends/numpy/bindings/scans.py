from tensorfuzz.backends.axis_bindings import Calls

call = Calls("np", method=False)
_TOTAL = "axis=axis, dtype=dtype_of(dtype), include_initial=include_initial"
_ENDS = '{name: end for name, end in [("prepend", prepend), ("append", append)] if end is not None}'

BINDINGS = {
    "cumulative_sum": call("cumulative_sum", _TOTAL, out=True),
    "cumulative_prod": call("cumulative_prod", _TOTAL, out=True),
    "cummax": call("maximum.accumulate", "axis", out=True),
    "cummin": call("minimum.accumulate", "axis", out=True),
    "logcumsumexp": call("logaddexp.accumulate", "axis", out=True),
    "diff": call("diff", f"n, axis, **{_ENDS}"),
    "trapezoid": call("trapezoid", "dx=dx, axis=axis"),
}
