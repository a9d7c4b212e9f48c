from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import lacks
from tensorfuzz.backends.tensorflow.gpu_notes import unchecked_on_gpu

_LAST_AXES = "list(range(-dims, 0))"
_HEADS_LAST = ", ".join(f"tf.transpose({name}, [0, 2, 1, 3])" for name in ("query", "key", "value"))
_PLAIN = [
    lacks(name, source="tf.keras.layers.GroupNormalization, signature")
    for name in ("weight", "bias")
]


def _group_norm(groups: str) -> str:
    layer = f"GroupNormalization({groups}, 1, eps, center=False, scale=False, dtype=x.dtype.name)"
    return f"tf.keras.layers.{layer}(x)"


BINDINGS = {
    "softmax": bind(
        "tf.nn.softmax(x, axis)", module="tf.keras.layers.Softmax(axis, dtype=x.dtype.name)(x)"
    ),
    "log_softmax": bind("tf.nn.log_softmax(x, axis)"),
    "glu": bind("tf.keras.ops.glu(x, axis)"),
    "layer_norm": bind(f"tf.keras.ops.layer_normalization(x, weight, bias, {_LAST_AXES}, eps)"),
    "rms_norm": bind(f"tf.keras.ops.rms_normalization(x, weight, {_LAST_AXES}, eps)"),
    "group_norm": bind(_group_norm("groups"), *_PLAIN),
    "instance_norm": bind(_group_norm("-1"), *_PLAIN),
    "batch_norm": bind("batch_norm_channels_first(x, mean, variance, weight, bias, eps)"),
    "normalize": bind(
        "tf.math.l2_normalize(x, axis, eps**2)",
        lacks("p", 2.0, source="tf.math.l2_normalize, signature"),
    ),
    "local_response_norm": bind(
        "channels_first(tf.nn.local_response_normalization("
        "channels_last(x), size // 2, k, alpha / size, beta))",
        Lacks(
            "only images",
            lambda a: a.x.ndim != 4,
            source="tf.nn.local_response_normalization, input",
        ),
        Lacks(
            "only odd sizes",
            lambda a: a.size % 2 == 0,
            source="tf.nn.local_response_normalization, depth_radius",
        ),
    ),
    "embedding": bind(
        "tf.nn.embedding_lookup(weight, indices)",
        lacks("padding_idx", source="tf.nn.embedding_lookup, signature"),
        unchecked_on_gpu("tf.nn.embedding_lookup, Behavior Difference between CPU and GPU"),
    ),
    "scaled_dot_product_attention": bind(
        f"tf.transpose(tf.keras.ops.dot_product_attention({_HEADS_LAST}, scale=scale,"
        " is_causal=is_causal,"
        " **{'mask' if mask is None or mask.dtype == tf.bool else 'bias': mask}), [0, 2, 1, 3])"
    ),
}
