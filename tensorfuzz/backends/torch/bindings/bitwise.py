from tensorfuzz.backends.torch.bindings.elementwise_forms import WRAPS, native

BINDINGS = {
    **{name: native(name, "y") for name in ("logical_and", "logical_or", "logical_xor")},
    "logical_not": native("logical_not"),
    "bitwise_and": native("bitwise_and", "y", operator="x & y"),
    "bitwise_or": native("bitwise_or", "y", operator="x | y"),
    "bitwise_xor": native("bitwise_xor", "y", operator="x ^ y"),
    "bitwise_invert": native("bitwise_not", operator="~x"),
    "bitwise_left_shift": native("bitwise_left_shift", "y", operator="x << y"),
    "bitwise_right_shift": native("bitwise_right_shift", "y", WRAPS, operator="x >> y"),
    "gcd": native("gcd", "y"),
    "lcm": native("lcm", "y"),
}
