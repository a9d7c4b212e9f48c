from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name) for name in ("exp", "expm1", "log", "log2", "log10", "log1p")},
    **{name: native(name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: native(name) for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")},
    **{name: native(name, "y") for name in ("logaddexp", "atan2")},
}
