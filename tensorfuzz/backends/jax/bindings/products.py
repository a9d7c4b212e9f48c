from tensorfuzz.backends.binding import bind

_WHERE = "offset, axis1, axis2"

BINDINGS = {
    "matmul": bind("jnp.matmul(x, y)", operator="x @ y"),
    "dot": bind("jnp.dot(x, y)", method="x.dot(y)"),
    "bmm": bind("lax.batch_matmul(x, y)"),
    **{name: bind(f"jnp.{name}(x, y)") for name in ("matvec", "inner", "outer", "kron")},
    "tensordot": bind("jnp.tensordot(x, y, axes)"),
    "vecdot": bind("jnp.vecdot(x, y, axis=axis)"),
    "cross": bind("jnp.linalg.cross(x, y, axis=axis)"),
    "einsum": bind("jnp.einsum(equation, *xs)"),
    "matrix_transpose": bind("jnp.matrix_transpose(x)", method="x.mT"),
    "diagonal": bind(f"jnp.diagonal(x, {_WHERE})", method=f"x.diagonal({_WHERE})"),
    "trace": bind(f"jnp.trace(x, {_WHERE})", method=f"x.trace({_WHERE})"),
}
