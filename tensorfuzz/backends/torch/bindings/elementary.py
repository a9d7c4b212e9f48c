from tensorfuzz.backends.elementwise_notes import VECTOR_OVERFLOW
from tensorfuzz.backends.torch.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    **{name: native(name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: native(name) for name in ("tanh", "asinh", "acosh", "atanh", "deg2rad", "rad2deg")},
    **{name: native(name, "", VECTOR_OVERFLOW) for name in ("sinh", "cosh")},
    **{name: native(name, "y", inplace=None) for name in ("logaddexp", "logaddexp2")},
    "atan2": native("atan2", "y"),
}
