from tensorfuzz.backends.elementwise_notes import TENSOR_BOUNDS
from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {
    "equal": native("eq", "y", operator="x == y"),
    "not_equal": native("ne", "y", operator="x != y"),
    "less": native("lt", "y", operator="x < y"),
    "less_equal": native("le", "y", operator="x <= y"),
    "greater": native("gt", "y", operator="x > y"),
    "greater_equal": native("ge", "y", operator="x >= y"),
    "isnan": native("isnan"),
    "isinf": native("isinf"),
    "isfinite": native("isfinite", method=None),
    "maximum": native("maximum", "y"),
    "minimum": native("minimum", "y"),
    "isclose": native("isclose", "y, rtol=rtol, atol=atol, equal_nan=equal_nan"),
    "clip": native("clamp", "low, high", TENSOR_BOUNDS.citing("oneflow.clamp, min and max")),
}
