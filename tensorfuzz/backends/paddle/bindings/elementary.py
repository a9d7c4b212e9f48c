from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name, has_out=True) for name in ("exp", "log", "log2", "log10", "log1p")},
    **{name: native(name, has_out=True) for name in ("sin", "cos", "acos")},
    **{name: native(name, has_out=True) for name in ("sinh", "cosh", "tanh", "acosh", "atanh")},
    **{name: native(name) for name in ("tan", "asin", "atan", "asinh")},
    "expm1": native("expm1", has_out=True, inplace="paddle.expm1_(x)"),
    **{name: native(name, inplace=None) for name in ("deg2rad", "rad2deg")},
    **{name: native(name, "y", inplace=None) for name in ("logaddexp", "atan2")},
}
