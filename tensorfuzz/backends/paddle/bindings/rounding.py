from tensorfuzz.backends.binding import Convention, Lacks
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

_FLOAT_EXPONENT = Convention(
    "the exponent has the dtype of x", returns=("same", "same"), source="paddle.frexp, Returns"
)
_NO_HALF = Lacks("its docs allow only float32 and float64", lambda a: a.x.itemsize == 2)

BINDINGS = {
    **{name: native(name, has_out=True) for name in ("floor", "ceil", "round", "frac")},
    "trunc": native("trunc"),
    "around": native("round", "decimals", has_out=True),
    "signbit": native("signbit", inplace=None),
    "copysign": native("copysign", "y"),
    "nextafter": native("nextafter", "y", inplace=None),
    "ldexp": native("ldexp", "y", _NO_HALF.citing("paddle.ldexp, x")),
    "nan_to_num": native(
        "nan_to_num", "nan, posinf, neginf", _NO_HALF.citing("paddle.nan_to_num, x")
    ),
    "frexp": native("frexp", "", _FLOAT_EXPONENT, inplace=None),
}
