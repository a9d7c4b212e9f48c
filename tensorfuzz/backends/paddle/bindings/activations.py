from tensorfuzz.backends.binding import Binding, Note, bind
from tensorfuzz.backends.elementwise_notes import SOFTPLUS_THRESHOLD
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native


def _layer(name: str, module: str, rest: str = "", *notes: Note, inplace: bool = False) -> Binding:
    arguments = f"x, {rest}" if rest else "x"
    return bind(
        f"F.{name}({arguments})",
        *notes,
        module=f"nn.{module}({rest})(x)",
        inplace=f"F.{name}_({arguments})" if inplace else None,
    )


BINDINGS = {
    "relu": _layer("relu", "ReLU", inplace=True),
    "sigmoid": native("sigmoid", module="nn.Sigmoid()(x)"),
    "relu6": _layer("relu6", "ReLU6"),
    "hardtanh": _layer("hardtanh", "Hardtanh", "min_val, max_val", inplace=True),
    "leaky_relu": _layer("leaky_relu", "LeakyReLU", "negative_slope", inplace=True),
    "threshold": _layer("thresholded_relu", "ThresholdedReLU", "threshold, value", inplace=True),
    "hardshrink": _layer("hardshrink", "Hardshrink", "lambd"),
    "softshrink": _layer("softshrink", "Softshrink", "lambd"),
    # The default slope is 0.1666667, and the layer takes no other.
    "hardsigmoid": bind("F.hardsigmoid(x, slope=1 / 6)"),
    "hardswish": _layer("hardswish", "Hardswish"),
    "elu": _layer("elu", "ELU", "alpha", inplace=True),
    "celu": _layer("celu", "CELU", "alpha"),
    "selu": _layer("selu", "SELU"),
    "log_sigmoid": _layer("log_sigmoid", "LogSigmoid"),
    "softplus": _layer(
        "softplus",
        "Softplus",
        "beta, threshold or 20.0",
        SOFTPLUS_THRESHOLD.citing("paddle.nn.Softplus, threshold"),
    ),
    "softsign": _layer("softsign", "Softsign"),
    "silu": bind("F.silu(x)", module="nn.Silu()(x)", inplace="F.silu(x, inplace=True)"),
    "mish": _layer("mish", "Mish"),
    "gelu": _layer("gelu", "GELU", "approximate"),
    "tanhshrink": _layer("tanhshrink", "Tanhshrink"),
}
