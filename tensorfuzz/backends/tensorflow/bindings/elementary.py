from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, each

BINDINGS = {
    **each("tf.math", "x", "exp", "expm1", "log", "log1p"),
    **each("tf.math", "x", "sin", "cos", "tan", "asin", "acos", "atan"),
    **each("tf.math", "x", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    **each("tf.math", "x, y", "atan2"),
    **each(NUMPY, "x", "exp2", "log2", "log10", "deg2rad", "rad2deg"),
    **each(NUMPY, "x, y", "logaddexp", "logaddexp2"),
}
