from tensorfuzz.backends.binding import Undefined, bind
from tensorfuzz.backends.elementwise_notes import power_overflows
from tensorfuzz.backends.jax.bindings.elementwise_forms import SAME_RANK, each, operators

_SIX_BITS = Undefined(
    "it reads six bits of an integer exponent on purpose, since a larger one overflows",
    lambda a: power_overflows(a) & (abs(a.y) >= 64),
)

BINDINGS = {
    "abs": bind("jnp.abs(x)", operator="abs(x)"),
    "negative": bind("jnp.negative(x)", operator="-x"),
    "positive": bind("jnp.positive(x)", operator="+x"),
    **each("jnp", "x", "sign", "reciprocal", "square", "sqrt", "cbrt"),
    "rsqrt": bind("lax.rsqrt(x)"),
    **operators(add="+", subtract="-", multiply="*", divide="/"),
    "pow": operators(pow="**")["pow"].noting(_SIX_BITS),
    **operators(floor_divide="//", remainder="%"),
    "trunc_divide": bind("lax.div(x, y)", SAME_RANK),
    **each("jnp", "x, y", "fmod", "hypot"),
}
