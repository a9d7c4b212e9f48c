from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import NUMPY, each

BINDINGS = {
    "logical_and": bind("tf.math.logical_and(x, y)"),
    "logical_or": bind("tf.math.logical_or(x, y)"),
    "logical_xor": bind("tf.math.logical_xor(x, y)"),
    "logical_not": bind("tf.math.logical_not(x)"),
    "bitwise_and": bind("tf.bitwise.bitwise_and(x, y)", operator="x & y"),
    "bitwise_or": bind("tf.bitwise.bitwise_or(x, y)", operator="x | y"),
    "bitwise_xor": bind("tf.bitwise.bitwise_xor(x, y)", operator="x ^ y"),
    "bitwise_invert": bind("tf.bitwise.invert(x)", operator="~x"),
    "bitwise_left_shift": bind("tf.bitwise.left_shift(x, y)"),
    "bitwise_right_shift": bind("tf.bitwise.right_shift(x, y)"),
    **each(NUMPY, "x, y", "gcd", "lcm"),
}
