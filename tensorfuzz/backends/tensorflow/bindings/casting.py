from tensorfuzz.backends.binding import bind

# TensorFlow refuses to mix dtypes, unless a switch for the whole process is thrown.
BINDINGS = {"astype": bind("tf.cast(x, dtype_of(dtype))")}
