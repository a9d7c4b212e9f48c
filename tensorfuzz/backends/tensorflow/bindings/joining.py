from tensorfuzz.backends.binding import bind

BINDINGS = {
    "concat": bind("tf.concat(xs, axis)"),
    "stack": bind("tf.stack(xs, axis)"),
    **{name: bind(f"tf.experimental.numpy.{name}(xs)") for name in ("hstack", "vstack", "dstack")},
    "unstack": bind("tf.unstack(x, axis=axis)"),
    "split": bind("tf.split(x, sizes, axis)"),
    "broadcast_arrays": bind("tf.experimental.numpy.broadcast_arrays(*xs)"),
    "meshgrid": bind("tf.meshgrid(*xs, indexing=indexing)"),
}
