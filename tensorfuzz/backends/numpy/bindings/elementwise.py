from tensorfuzz.backends.binding import Binding, bind
from tensorfuzz.backends.elementwise_notes import COMPARISONS, NO_INTEGERS


def _ufunc(name: str, arguments: str, **forms: str) -> Binding:
    call = f"np.{name}({arguments}"
    usual = {"out": f"{call}, out=out)", "inplace": f"{call}, out=x)"}
    return bind(f"{call})", **usual | forms)


def _each(arguments: str, *names: str) -> dict[str, Binding]:
    return {name: _ufunc(_UFUNCS.get(name, name), arguments) for name in names}


def _operators(**symbols: str) -> dict[str, Binding]:
    return {
        name: _ufunc(_UFUNCS.get(name, name), "x, y", operator=f"x {symbol} y")
        for name, symbol in symbols.items()
    }


# The names that NumPy had before version 2, and still has.
_UFUNCS = {
    **{name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "atan2")},
    **{name: f"arc{name[1:]}" for name in ("asinh", "acosh", "atanh")},
    "pow": "power",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
}

BINDINGS = {
    "abs": _ufunc("abs", "x", operator="abs(x)"),
    "negative": _ufunc("negative", "x", operator="-x"),
    "positive": _ufunc("positive", "x", operator="+x"),
    "bitwise_invert": _ufunc("invert", "x", operator="~x"),
    **_operators(add="+", subtract="-", multiply="*", divide="/", pow="**"),
    **_operators(floor_divide="//", remainder="%", **COMPARISONS),
    **_operators(bitwise_and="&", bitwise_or="|", bitwise_xor="^"),
    **_operators(bitwise_left_shift="<<", bitwise_right_shift=">>"),
    **_each("x", "sign", "reciprocal", "square", "sqrt", "cbrt", "conj", "logical_not"),
    **_each("x", "isnan", "isinf", "isfinite", "isposinf", "isneginf", "signbit"),
    **_each("x", "floor", "ceil", "trunc"),
    **_each("x", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"),
    **_each("x", "sin", "cos", "tan", "asin", "acos", "atan", "deg2rad", "rad2deg"),
    **_each("x", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    **_each("x, y", "fmod", "hypot", "atan2", "logaddexp", "logaddexp2", "gcd", "lcm"),
    **_each("x, y", "maximum", "minimum", "fmax", "fmin"),
    "heaviside": _ufunc("heaviside", "x, y").noting(
        NO_INTEGERS.citing("numpy.heaviside.types, which lists only floats")
    ),
    **_each("x, y", "copysign", "nextafter", "ldexp", "logical_and", "logical_or", "logical_xor"),
    "round": _ufunc("round", "x", method="x.round()"),
    "around": _ufunc("around", "x, decimals", method="x.round(decimals)"),
    "clip": _ufunc("clip", "x, low, high", method="x.clip(low, high)"),
    **{name: bind(f"np.{name}(x)") for name in ("isreal", "angle", "frexp", "i0", "sinc")},
    **{name: bind(f"np.{name}(x)", method=f"x.{name}") for name in ("real", "imag")},
    "isclose": bind("np.isclose(x, y, rtol, atol, equal_nan)"),
    "nan_to_num": bind("np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)"),
}
