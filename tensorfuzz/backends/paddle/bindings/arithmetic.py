from tensorfuzz.backends.elementwise_notes import floor_of_quotient
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

BINDINGS = {
    "abs": native("abs", has_out=True, operator="abs(x)"),
    "negative": native("neg", operator="-x"),
    "positive": native("positive", operator="+x", method=None, inplace=None),
    "sign": native("sign", has_out=True, inplace=None),
    **{name: native(name) for name in ("reciprocal", "square")},
    **{name: native(name, has_out=True) for name in ("sqrt", "rsqrt")},
    "add": native("add", "y", has_out=True, operator="x + y"),
    "subtract": native("subtract", "y", has_out=True, operator="x - y"),
    "add_scaled": native("add", "y, alpha=alpha", has_out=True),
    "subtract_scaled": native("subtract", "y, alpha=alpha", has_out=True),
    "multiply": native("multiply", "y", has_out=True, operator="x * y"),
    "divide": native("divide", "y", has_out=True, operator="x / y"),
    "pow": native("pow", "y", has_out=True, operator="x ** y"),
    "floor_divide": native(
        "floor_divide",
        "y",
        *floor_of_quotient("paddle.floor_divide, the equation"),
        has_out=True,
        operator="x // y",
    ),
    "trunc_divide": native("divide", "y, rounding_mode='trunc'", has_out=True),
    "remainder": native("remainder", "y", has_out=True, operator="x % y"),
    "hypot": native("hypot", "y"),
    "lerp": native("lerp", "y, weight"),
}
