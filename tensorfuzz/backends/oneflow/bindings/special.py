from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name) for name in ("erf", "erfc", "erfinv")},
    "gammaln": native("lgamma", method=None),
}
