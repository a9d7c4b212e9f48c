from dataclasses import replace

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.backends.layer_notes import float32_attributes
from tensorfuzz.backends.tensorflow.bindings.elementwise_forms import each

_KERAS = "tf.keras.activations"

BINDINGS = {
    **each("tf.nn", "x", "relu", "relu6", "sigmoid", "selu", "softsign", "silu"),
    "leaky_relu": bind(
        "tf.nn.leaky_relu(x, negative_slope)",
        replace(float32_attributes("negative_slope"), source="tf.raw_ops.LeakyRelu, alpha"),
    ),
    "elu": bind("tf.nn.elu(x)", only(alpha=1.0, source="tf.nn.elu, signature")),
    "log_sigmoid": bind("tf.math.log_sigmoid(x)"),
    "softplus": bind(
        "tf.math.softplus(x)", only(beta=1.0, threshold=None, source="tf.math.softplus, signature")
    ),
    "gelu": bind("tf.nn.gelu(x, approximate)"),
    "hardtanh": bind(
        f"{_KERAS}.hard_tanh(x)",
        only(min_val=-1.0, max_val=1.0, source="tf.keras.activations.hard_tanh, signature"),
    ),
    "threshold": bind(f"{_KERAS}.threshold(x, threshold, value)"),
    "hardshrink": bind(f"{_KERAS}.hard_shrink(x, lambd)"),
    "softshrink": bind(f"{_KERAS}.soft_shrink(x, lambd)"),
    "tanhshrink": bind(f"{_KERAS}.tanh_shrink(x)"),
    "hardsigmoid": bind(f"{_KERAS}.hard_sigmoid(x)"),
    "hardswish": bind(f"{_KERAS}.hard_swish(x)"),
    "celu": bind(f"{_KERAS}.celu(x, alpha)"),
    "mish": bind(f"{_KERAS}.mish(x)"),
}
