from tensorfuzz.backends.binding import bind

BINDINGS = {
    "astype": bind("jnp.astype(x, dtype_of(dtype))", method="x.astype(dtype_of(dtype))"),
    "type_promotion": bind(
        'jnp.add(x, y) if operation == "add" else jnp.multiply(x, y)',
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("jnp.zeros((), jnp.result_type(x, y))"),
}
