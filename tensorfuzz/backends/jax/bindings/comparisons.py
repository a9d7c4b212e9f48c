from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import COMPARISONS
from tensorfuzz.backends.jax.bindings.elementwise_forms import each, operators

BINDINGS = {
    **operators(**COMPARISONS),
    **each("jnp", "x", "isnan", "isinf", "isfinite", "isreal", "isposinf", "isneginf"),
    **each("jnp", "x, y", "maximum", "minimum", "fmax", "fmin", "heaviside"),
    **each("jnp", "x, y, rtol, atol, equal_nan", "isclose"),
    "clip": bind("jnp.clip(x, low, high)", method="x.clip(low, high)"),
}
