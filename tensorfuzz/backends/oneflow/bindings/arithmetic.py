from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {
    "abs": native("abs", operator="abs(x)"),
    "negative": native("neg", operator="-x"),
    **{name: native(name) for name in ("sign", "reciprocal", "square", "sqrt", "rsqrt")},
    "add": native("add", "y", operator="x + y"),
    "subtract": native("sub", "y", operator="x - y"),
    "multiply": native("mul", "y", operator="x * y"),
    "divide": native("div", "y", operator="x / y"),
    "pow": native("pow", "y", operator="x ** y", inplace="x **= y"),
    "floor_divide": native("floor_divide", "y", operator="x // y"),
    "fmod": native("fmod", "y"),
    "add_scaled": native("add", "y, alpha=alpha"),
    "subtract_scaled": native("sub", "y, alpha=alpha", method=None, inplace=None),
    "addcmul": native("addcmul", "y, z, value=value"),
    "addcdiv": native("addcdiv", "y, z, value=value"),
    # Only the operator offers it.
    "remainder": bind("x % y"),
}
