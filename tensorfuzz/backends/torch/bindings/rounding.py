from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.torch.bindings.elementwise_forms import native

BINDINGS = {
    **{name: native(name) for name in ("floor", "ceil", "trunc", "round", "frac")},
    "around": native("round", "decimals=decimals"),
    "signbit": native("signbit", inplace=None),
    **{name: native(name, "y") for name in ("copysign", "nextafter", "ldexp")},
    "nan_to_num": native("nan_to_num", "nan, posinf, neginf"),
    "frexp": bind("torch.frexp(x)", method="x.frexp()"),
}
