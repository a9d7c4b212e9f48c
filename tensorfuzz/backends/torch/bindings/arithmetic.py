from tensorfuzz.backends.torch.bindings.elementwise_forms import native

BINDINGS = {
    "abs": native("abs", operator="abs(x)"),
    "negative": native("neg", operator="-x"),
    "positive": native("positive", operator="+x", inplace=None, out=None),
    # For real numbers, sgn is sign.
    "sign": native("sgn"),
    **{name: native(name) for name in ("reciprocal", "square", "sqrt", "rsqrt")},
    "add": native("add", "y", operator="x + y"),
    "subtract": native("sub", "y", operator="x - y"),
    "multiply": native("mul", "y", operator="x * y"),
    "divide": native("div", "y", operator="x / y"),
    "pow": native("pow", "y", operator="x ** y"),
    "floor_divide": native("floor_divide", "y", operator="x // y"),
    "trunc_divide": native("div", "y, rounding_mode='trunc'"),
    "remainder": native("remainder", "y", operator="x % y"),
    "fmod": native("fmod", "y"),
    "hypot": native("hypot", "y"),
    "lerp": native("lerp", "y, weight"),
    "add_scaled": native("add", "y, alpha=alpha"),
    "subtract_scaled": native("sub", "y, alpha=alpha"),
    "addcmul": native("addcmul", "y, z, value=value"),
    "addcdiv": native("addcdiv", "y, z, value=value"),
}
