from tensorfuzz.backends.elementwise_notes import NO_INTEGERS
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, call, each

BINDINGS = {
    **each("tf.math", "x", "floor", "ceil", "round"),
    "trunc": call(NUMPY, "fix", "x").noting(
        NO_INTEGERS.citing("tf.experimental.numpy.fix, which follows numpy.fix, Returns")
    ),
    **each(NUMPY, "x, decimals", "around"),
    **each(NUMPY, "x", "signbit"),
    **each("tf.math", "x, y", "nextafter"),
}
