from tensorfuzz.backends.binding import bind

BINDINGS = {
    "astype": bind(
        "np.astype(x, dtype_of(dtype))",
        method="x.astype(dtype_of(dtype))",
        out='np.copyto(out, x, casting="unsafe")',
    ),
    "type_promotion": bind(
        'np.add(x, y) if operation == "add" else np.multiply(x, y)',
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("np.zeros((), np.result_type(x, y))"),
}
