from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, each

BINDINGS = {
    **each("tf.math", "x", "floor", "ceil", "round"),
    "trunc": bind(f"{NUMPY}.fix(x)"),
    **each(NUMPY, "x, decimals", "around"),
    **each(NUMPY, "x", "signbit"),
    **each("tf.math", "x, y", "nextafter"),
}
