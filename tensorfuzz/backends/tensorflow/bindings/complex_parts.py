from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import ANGLE_OF_NEGATIVE_ZERO
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import each

BINDINGS = {
    **each("tf.math", "x", "real", "imag", "conj"),
    "angle": bind("tf.math.angle(x)", ANGLE_OF_NEGATIVE_ZERO.citing("tf.math.angle, description")),
    "complex": bind("tf.complex(x, y)"),
}
