from tensorfuzz.backends.axis_bindings import NO_INITIAL, Calls

call = Calls("flow")

BINDINGS = {
    "cumulative_sum": call(
        "cumsum", "axis, dtype=dtype_of(dtype)", NO_INITIAL.citing("oneflow.cumsum, signature")
    ),
    "cumulative_prod": call(
        "cumprod", "axis, dtype=dtype_of(dtype)", NO_INITIAL.citing("oneflow.cumprod, signature")
    ),
}
