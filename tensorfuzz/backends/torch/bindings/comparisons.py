from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.torch.bindings.elementwise_forms import WRAPS, native

BINDINGS = {
    "equal": native("eq", "y", WRAPS, operator="x == y"),
    "not_equal": native("ne", "y", WRAPS, operator="x != y"),
    "less": native("lt", "y", WRAPS, operator="x < y"),
    "less_equal": native("le", "y", WRAPS, operator="x <= y"),
    "greater": native("gt", "y", WRAPS, operator="x > y"),
    "greater_equal": native("ge", "y", WRAPS, operator="x >= y"),
    **{
        name: bind(f"torch.{name}(x)", method=f"x.{name}()")
        for name in ("isnan", "isinf", "isfinite", "isreal")
    },
    **{name: native(name, inplace=None) for name in ("isposinf", "isneginf")},
    **{name: native(name, "y", inplace=None) for name in ("maximum", "minimum", "fmax", "fmin")},
    "isclose": native("isclose", "y, rtol, atol, equal_nan", inplace=None, out=None),
    "heaviside": native("heaviside", "y"),
    "clip": native(
        "clamp",
        "low, high",
        WRAPS,
        method="x.clamp_min(low) if high is None else x.clamp_max(high) if low is None"
        " else x.clamp(low, high)",
    ),
}
