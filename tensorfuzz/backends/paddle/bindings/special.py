from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

BINDINGS = {
    "erf": native("erf", inplace="paddle.erf_(x)"),
    **{name: native(name) for name in ("erfinv", "gammaln", "digamma", "i0", "sinc")},
    **{name: native(name, inplace=None) for name in ("i0e", "i1", "i1e")},
    "polygamma": native("polygamma", "n"),
    "multigammaln": native("multigammaln", "p"),
    **{name: native(name, "y") for name in ("gammainc", "gammaincc")},
    "logit": native("logit", "eps"),
}
