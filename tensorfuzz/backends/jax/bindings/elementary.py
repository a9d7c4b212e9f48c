from tensorfuzz.backends.jax.bindings.elementwise_forms import each

BINDINGS = {
    **each("jnp", "x", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"),
    **each("jnp", "x", "sin", "cos", "tan", "asin", "acos", "atan", "deg2rad", "rad2deg"),
    **each("jnp", "x", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    **each("jnp", "x, y", "atan2", "logaddexp", "logaddexp2"),
}
