from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name, "y") for name in ("logical_and", "logical_or", "logical_xor")},
    "logical_not": native("logical_not"),
    # Only the operators offer these.
    "bitwise_and": bind("x & y"),
    "bitwise_or": bind("x | y"),
    "bitwise_xor": bind("x ^ y"),
    "bitwise_invert": bind("~x"),
}
