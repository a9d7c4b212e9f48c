from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.tensorflow.gpu_notes import unchecked_on_gpu

BINDINGS = {
    "index_put": bind(
        "tf.tensor_scatter_nd_update(x, indices, values)",
        unchecked_on_gpu("tf.tensor_scatter_nd_update, Warning"),
    ),
    "scatter_nd_add": bind(
        "tf.tensor_scatter_nd_add(x, indices, values)",
        unchecked_on_gpu("tf.tensor_scatter_nd_add, bad_indices_policy"),
    ),
    "scatter_nd": bind(
        "tf.scatter_nd(indices, values, shape)",
        unchecked_on_gpu("tf.scatter_nd, bad_indices_policy"),
    ),
    **{
        name: bind(f"tf.math.{name}(x, indices)")
        for name in ("segment_sum", "segment_mean", "segment_max", "segment_min")
    },
}
