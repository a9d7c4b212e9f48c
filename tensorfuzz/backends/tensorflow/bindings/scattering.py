from tensorfuzz.backends.binding import bind

BINDINGS = {
    "index_put": bind("tf.tensor_scatter_nd_update(x, indices, values)"),
    "scatter_nd_add": bind("tf.tensor_scatter_nd_add(x, indices, values)"),
    "scatter_nd": bind("tf.scatter_nd(indices, values, shape)"),
    **{
        name: bind(f"tf.math.{name}(x, indices)")
        for name in ("segment_sum", "segment_mean", "segment_max", "segment_min")
    },
}
