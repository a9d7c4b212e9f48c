from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.backends.jax.bindings.elementwise_forms import each

BINDINGS = {
    **each("jax.nn", "x", "relu", "relu6", "sigmoid", "log_sigmoid", "selu", "silu", "mish"),
    **each("jax.nn", "x, alpha", "elu", "celu"),
    "leaky_relu": bind("jax.nn.leaky_relu(x, negative_slope)"),
    "hardtanh": bind(
        "jax.nn.hard_tanh(x)", only(min_val=-1.0, max_val=1.0, source="jax.nn.hard_tanh, signature")
    ),
    "hardsigmoid": bind("jax.nn.hard_sigmoid(x)"),
    "hardswish": bind("jax.nn.hard_swish(x)"),
    "softplus": bind(
        "jax.nn.softplus(x)", only(beta=1.0, threshold=None, source="jax.nn.softplus, signature")
    ),
    "softsign": bind("jax.nn.soft_sign(x)"),
    "gelu": bind("jax.nn.gelu(x, approximate)"),
}
