from tensorfuzz.backends.binding import Binding, Note, bind
from tensorfuzz.backends.elementwise_notes import SOFTPLUS_THRESHOLD
from tensorfuzz.backends.torch.bindings.elementwise_forms import native


def _layer(name: str, module: str, rest: str = "", *notes: Note, inplace: bool = False) -> Binding:
    call = f"F.{name}(x, {rest}" if rest else f"F.{name}(x"
    return bind(
        f"{call})",
        *notes,
        module=f"nn.{module}({rest})(x)",
        inplace=f"{call}, inplace=True)" if inplace else None,
    )


BINDINGS = {
    "relu": native("relu", module="nn.ReLU()(x)", out=None),
    "sigmoid": native("sigmoid", module="nn.Sigmoid()(x)"),
    "relu6": _layer("relu6", "ReLU6", inplace=True),
    "hardtanh": _layer("hardtanh", "Hardtanh", "min_val, max_val", inplace=True),
    "leaky_relu": _layer("leaky_relu", "LeakyReLU", "negative_slope", inplace=True),
    "threshold": _layer("threshold", "Threshold", "threshold, value", inplace=True),
    "hardshrink": native("hardshrink", "lambd", module="nn.Hardshrink(lambd)(x)", inplace=None),
    "softshrink": _layer("softshrink", "Softshrink", "lambd"),
    "hardsigmoid": _layer("hardsigmoid", "Hardsigmoid", inplace=True),
    "hardswish": _layer("hardswish", "Hardswish", inplace=True),
    "elu": _layer("elu", "ELU", "alpha", inplace=True),
    "celu": _layer("celu", "CELU", "alpha", inplace=True),
    "selu": _layer("selu", "SELU", inplace=True),
    "log_sigmoid": _layer("logsigmoid", "LogSigmoid"),
    "softplus": _layer(
        "softplus",
        "Softplus",
        "beta, threshold or 20.0",
        SOFTPLUS_THRESHOLD.citing("torch.nn.functional.softplus, description"),
    ),
    "softsign": _layer("softsign", "Softsign"),
    "silu": _layer("silu", "SiLU", inplace=True),
    "mish": _layer("mish", "Mish", inplace=True),
    "gelu": _layer("gelu", "GELU", "approximate='tanh' if approximate else 'none'"),
    "tanhshrink": _layer("tanhshrink", "Tanhshrink"),
}
