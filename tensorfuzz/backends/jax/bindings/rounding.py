from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.jax.bindings.elementwise_forms import each

BINDINGS = {
    **each("jnp", "x", "floor", "ceil", "trunc", "signbit", "frexp"),
    "round": bind("jnp.round(x)", method="x.round()"),
    "around": bind("jnp.around(x, decimals)", method="x.round(decimals)"),
    **each("jnp", "x, y", "copysign", "nextafter", "ldexp"),
    **each("jnp", "x, nan=nan, posinf=posinf, neginf=neginf", "nan_to_num"),
}
