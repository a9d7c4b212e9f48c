from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import COMPARISONS, NO_INTEGERS
from tensorfuzz.backends.jax.bindings.elementwise_forms import WRAPS, each, operators, wrapping

BINDINGS = {
    **operators(WRAPS, **COMPARISONS),
    **each("jnp", "x", "isnan", "isinf", "isfinite", "isreal", "isposinf", "isneginf"),
    **wrapping("maximum", "minimum", "fmax", "fmin"),
    "heaviside": bind("jnp.heaviside(x, y)", NO_INTEGERS.citing("jax.numpy.heaviside, Returns")),
    **each("jnp", "x, y, rtol, atol, equal_nan", "isclose"),
    "clip": bind("jnp.clip(x, low, high)", WRAPS, method="x.clip(low, high)"),
}
