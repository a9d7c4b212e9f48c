from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import floor_of_quotient
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, each

BINDINGS = {
    "abs": bind("tf.abs(x)", operator="abs(x)"),
    "negative": bind("tf.negative(x)", operator="-x"),
    **each("tf.math", "x", "sign", "reciprocal", "square", "sqrt", "rsqrt"),
    **each(NUMPY, "x", "positive", "cbrt"),
    "add": bind("tf.add(x, y)", operator="x + y"),
    "subtract": bind("tf.subtract(x, y)", operator="x - y"),
    "multiply": bind("tf.multiply(x, y)", operator="x * y"),
    "divide": bind("tf.divide(x, y)", operator="x / y"),
    "pow": bind("tf.pow(x, y)", operator="x ** y"),
    "floor_divide": bind(
        "tf.math.floordiv(x, y)",
        *floor_of_quotient("tf.math.floordiv, description"),
        operator="x // y",
    ),
    "trunc_divide": bind("tf.truncatediv(x, y)"),
    "remainder": bind("tf.math.floormod(x, y)", operator="x % y"),
    "fmod": bind("tf.truncatemod(x, y)"),
    **each(NUMPY, "x, y", "hypot"),
}
