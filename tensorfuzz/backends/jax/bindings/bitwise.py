from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.jax.bindings.elementwise_forms import WRAPS, each, operators, wrapping

BINDINGS = {
    **wrapping("logical_and", "logical_or", "logical_xor"),
    **each("jnp", "x, y", "gcd", "lcm"),
    "logical_not": bind("jnp.logical_not(x)"),
    **operators(bitwise_and="&", bitwise_or="|", bitwise_xor="^"),
    "bitwise_invert": bind("jnp.bitwise_invert(x)", operator="~x"),
    **operators(bitwise_left_shift="<<"),
    **operators(WRAPS, bitwise_right_shift=">>"),
}
