from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, each

BINDINGS = {
    **each("tf.math", "x", "erf", "erfc", "erfinv", "ndtri", "digamma"),
    **{name: bind(f"tf.math.bessel_{name}(x)") for name in ("i0", "i0e", "i1", "i1e")},
    "gammaln": bind("tf.math.lgamma(x)"),
    "polygamma": bind("tf.math.polygamma(tf.constant(n, x.dtype), x)"),
    "gammainc": bind("tf.math.igamma(x, y)"),
    "gammaincc": bind("tf.math.igammac(x, y)"),
    "zeta": bind("tf.math.zeta(x, y)"),
    **each("tf.math", "x, y", "xlogy", "xlog1py"),
    **each(NUMPY, "x", "sinc"),
}
