from tensorfuzz.backends.binding import bind

BINDINGS = {
    "astype": bind("paddle.cast(x, dtype_of(dtype))", method="x.astype(dtype_of(dtype))"),
    "type_promotion": bind('x + y if operation == "add" else x * y'),
}
