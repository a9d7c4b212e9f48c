from tensorfuzz.backends.binding import NoGradient, bind
from tensorfuzz.backends.torch.bindings.elementwise_forms import native, special

_ONLY_Y = NoGradient("autograd has no formula for the first argument", ("x",))

BINDINGS = {
    **{name: native(name) for name in ("erf", "erfc", "erfinv", "digamma", "i0", "sinc")},
    **{name: special(name) for name in ("erfcx", "ndtr", "ndtri", "log_ndtr", "entr")},
    **{name: special(name) for name in ("i0e", "i1", "i1e")},
    "gammaln": native("lgamma"),
    "polygamma": bind(
        "torch.polygamma(n, x)",
        method="x.polygamma(n)",
        inplace="x.polygamma_(n)",
        out="torch.polygamma(n, x, out=out)",
    ),
    "multigammaln": native("mvlgamma", "p"),
    "gammainc": native("igamma", "y", _ONLY_Y.citing("torch.special.gammainc, Note")),
    "gammaincc": native("igammac", "y", _ONLY_Y.citing("torch.special.gammaincc, Note")),
    "zeta": special("zeta", "x, y"),
    "logit": native("logit", "eps"),
    "xlogy": native("xlogy", "y"),
    "xlog1py": special("xlog1py", "x, y"),
}
