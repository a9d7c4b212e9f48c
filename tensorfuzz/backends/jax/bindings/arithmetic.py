from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.jax.bindings.elementwise_forms import (
    SAME_RANK,
    WRAPS,
    each,
    operators,
    wrapping,
)

BINDINGS = {
    "abs": bind("jnp.abs(x)", operator="abs(x)"),
    "negative": bind("jnp.negative(x)", operator="-x"),
    "positive": bind("jnp.positive(x)", operator="+x"),
    **each("jnp", "x", "sign", "reciprocal", "square", "sqrt", "cbrt"),
    "rsqrt": bind("lax.rsqrt(x)"),
    **operators(add="+", subtract="-", multiply="*", divide="/", pow="**"),
    **operators(WRAPS, floor_divide="//", remainder="%"),
    "trunc_divide": bind("lax.div(x, y)", SAME_RANK.citing("jax.lax.div, Args")),
    **wrapping("fmod"),
    **each("jnp", "x, y", "hypot"),
}
