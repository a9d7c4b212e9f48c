from tensorfuzz.backends.binding import NoGradient
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

_ONLY_Y = NoGradient("its backward op has no output for the first argument", ("x",))

BINDINGS = {
    "erf": native("erf", inplace="paddle.erf_(x)"),
    **{name: native(name) for name in ("erfinv", "gammaln", "digamma", "i0", "sinc")},
    **{name: native(name, inplace=None) for name in ("i0e", "i1", "i1e")},
    "polygamma": native("polygamma", "n"),
    "multigammaln": native("multigammaln", "p"),
    **{name: native(name, "y", _ONLY_Y) for name in ("gammainc", "gammaincc")},
    "logit": native("logit", "eps"),
}
