from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Convention, bind
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.model.limit import Limit
from tensorfuzz_strategies.numerics import HALF, dtype_name, float_info

_ARGUMENTS = {
    **dict.fromkeys(("relu", "relu6", "log_sigmoid", "softsign", "silu", "mish", "hardswish"), "x"),
    **dict.fromkeys(("elu", "celu"), "x, alpha"),
    "softshrink": "x, lambd",
    "log_softmax": "x, axis",
}


def _selu_in_five_digits(_: Any, x: Any) -> Any:
    return 1.0507 * np.where(x > 0, x, 1.67326 * np.expm1(np.where(x > 0, 0, x)))


def _half_sum_can_stall(a: Any) -> bool:
    """Whether there are so many terms that adding one can leave the sum as it was."""
    dtype = dtype_name(a.x.dtype)
    return dtype in HALF and a.x.ndim > 0 and a.x.shape[a.axis] * float_info(dtype).eps > 2


BINDINGS = {
    **{name: bind(f"unfused(nn.{name}, {arguments})") for name, arguments in _ARGUMENTS.items()},
    "hardtanh": bind("unfused(nn.hard_tanh, x, min_val, max_val)"),
    "hardshrink": bind("unfused(nn.hard_shrink, x, lambd)"),
    "gelu": bind("unfused(nn.gelu_approx if approximate else nn.gelu, x)"),
    "leaky_relu": bind(
        "unfused(nn.leaky_relu, x, negative_slope)",
        Convention(
            "It is max(slope * x, x), also for a slope above 1.",
            lambda _, x, negative_slope: np.maximum(negative_slope * x, x),
            source="mlx.nn.leaky_relu, description",
        ),
    ),
    "selu": bind(
        "unfused(nn.selu, x)",
        Convention(
            "Its constants are 1.0507 and 1.67326.",
            _selu_in_five_digits,
            source="mlx.nn.selu, description",
        ),
    ),
    "softplus": bind(
        "unfused(nn.softplus, x)",
        only(beta=1.0, threshold=None, source="mlx.nn.softplus, signature"),
    ),
    "prelu": bind("channels_first(unfused(nn.prelu, channels_last(x), weight))"),
    "softmax": bind(
        "mx.softmax(x, axis)",
        Limit(
            "a long sum in half precision, which it makes unless `precise` is set",
            _half_sum_can_stall,
            source="mlx.core.softmax, precise",
        ),
    ),
    "glu": bind("nn.glu(x, axis)"),
}
