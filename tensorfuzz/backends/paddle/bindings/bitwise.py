from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

BINDINGS = {
    **{
        name: native(name, "y", has_out=True)
        for name in ("logical_and", "logical_or", "logical_xor")
    },
    "logical_not": native("logical_not", has_out=True),
    "bitwise_and": native("bitwise_and", "y", has_out=True, operator="x & y"),
    "bitwise_or": native("bitwise_or", "y", has_out=True, operator="x | y"),
    "bitwise_xor": native("bitwise_xor", "y", has_out=True, operator="x ^ y"),
    "bitwise_invert": native("bitwise_not", has_out=True, operator="~x"),
    "bitwise_left_shift": native("bitwise_left_shift", "y", has_out=True, operator="x << y"),
    "bitwise_right_shift": native("bitwise_right_shift", "y", has_out=True, operator="x >> y"),
    "gcd": native("gcd", "y"),
    "lcm": native("lcm", "y"),
}
