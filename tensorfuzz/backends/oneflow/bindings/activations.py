from tensorfuzz.backends.binding import Binding, Note, bind
from tensorfuzz.backends.elementwise_notes import SOFTPLUS_THRESHOLD
from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native


def _layer(name: str, module: str, rest: str = "", *notes: Note, inplace: bool = False) -> Binding:
    call = f"F.{name}(x, {rest}" if rest else f"F.{name}(x"
    return bind(
        f"{call})",
        *notes,
        module=f"nn.{module}({rest})(x)",
        inplace=f"{call}, inplace=True)" if inplace else None,
    )


BINDINGS = {
    "relu": native("relu", module="nn.ReLU()(x)"),
    "sigmoid": native("sigmoid", module="nn.Sigmoid()(x)"),
    "relu6": _layer("relu6", "ReLU6"),
    "hardtanh": _layer("hardtanh", "Hardtanh", "min_val, max_val"),
    "leaky_relu": _layer("leaky_relu", "LeakyReLU", "negative_slope", inplace=True),
    "threshold": _layer("threshold", "Threshold", "threshold=threshold, value=value"),
    "hardshrink": _layer("hardshrink", "Hardshrink", "lambd=lambd", inplace=True),
    "softshrink": bind(
        "F.softshrink(x, alpha=lambd)",
        module="nn.Softshrink(lambd)(x)",
        inplace="F.softshrink(x, alpha=lambd, inplace=True)",
    ),
    "hardsigmoid": _layer("hardsigmoid", "Hardsigmoid", inplace=True),
    "hardswish": _layer("hardswish", "Hardswish"),
    "elu": _layer("elu", "ELU", "alpha"),
    "celu": _layer("celu", "CELU", "alpha=alpha", inplace=True),
    "selu": native("selu", module="nn.SELU()(x)"),
    "log_sigmoid": _layer("logsigmoid", "LogSigmoid"),
    "softplus": _layer(
        "softplus",
        "Softplus",
        "beta, threshold or 20.0",
        SOFTPLUS_THRESHOLD.citing("oneflow.nn.functional.softplus, description"),
    ),
    "softsign": native("softsign", module="nn.Softsign()(x)"),
    "silu": native("silu", module="nn.SiLU()(x)"),
    "mish": native("mish", module="nn.Mish()(x)"),
    "gelu": _layer("gelu", "GELU", "approximate='tanh' if approximate else 'none'"),
}
