from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.backends.jax.bindings.elementwise_forms import each
from tensorfuzz.model.limit import Limit, off_by

# The first term that it leaves out is 105 / x**8.
_SERIES = Limit(
    "three terms of an asymptotic series",
    lambda a: a.x <= -20,
    off_by(105 / 20**8),
    source="jax.scipy.special.log_ndtr, series_order",
)

BINDINGS = {
    **each("jsp.special", "x", "erf", "erfc", "erfcx", "erfinv", "ndtr", "ndtri"),
    "log_ndtr": bind("jsp.special.log_ndtr(x)", _SERIES),
    **each("jsp.special", "x", "i0", "i0e", "i1", "i1e", "gammaln", "digamma", "entr"),
    **each("jsp.special", "x, y", "gammainc", "gammaincc", "zeta", "xlogy", "xlog1py"),
    "polygamma": bind("jsp.special.polygamma(n, x)"),
    "multigammaln": bind("jsp.special.multigammaln(x, p)"),
    "logit": bind(
        "jsp.special.logit(x)", only(eps=None, source="jax.scipy.special.logit, signature")
    ),
    "sinc": bind("jnp.sinc(x)"),
}
