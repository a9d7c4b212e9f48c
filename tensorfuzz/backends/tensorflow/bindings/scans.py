from tensorfuzz.backends.axis_bindings import NO_DTYPE, NO_ENDS, NO_INITIAL
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "cumulative_sum": bind(
        "tf.math.cumsum(x, axis)",
        NO_DTYPE.citing("tf.math.cumsum, signature"),
        NO_INITIAL.citing("tf.math.cumsum, signature"),
    ),
    "cumulative_prod": bind(
        "tf.math.cumprod(x, axis)",
        NO_DTYPE.citing("tf.math.cumprod, signature"),
        NO_INITIAL.citing("tf.math.cumprod, signature"),
    ),
    "logcumsumexp": bind("tf.math.cumulative_logsumexp(x, axis)"),
    "diff": bind(
        "tf.experimental.numpy.diff(x, n, axis)",
        NO_ENDS.citing("tf.experimental.numpy.diff, signature"),
    ),
}
