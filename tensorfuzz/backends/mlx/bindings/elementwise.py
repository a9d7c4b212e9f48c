from tensorfuzz.backends.axis_bindings import Calls
from tensorfuzz.backends.binding import Binding, Note, bind
from tensorfuzz.backends.elementwise_notes import COMPARISONS, floor_of_quotient

call = Calls("mx")
_METHODS = "square sqrt rsqrt reciprocal exp log log2 log10 log1p sin cos round conj"
_FUNCTIONS = """sign expm1 tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfinv sigmoid
floor ceil trunc isnan isinf isfinite isposinf isneginf logical_not"""
_BINARY = "atan2 logaddexp maximum minimum logical_and logical_or logical_xor"


def _operators(*notes: Note, **symbols: str) -> dict[str, Binding]:
    return {
        name: bind(f"mx.{name}(x, y)", *notes, operator=f"x {symbol} y")
        for name, symbol in symbols.items()
    }


BINDINGS = {
    **{name: call(name) for name in _METHODS.split()},
    **{name: bind(f"mx.{name}(x)") for name in _FUNCTIONS.split()},
    **{name: bind(f"mx.{name}(x, y)") for name in _BINARY.split()},
    **_operators(add="+", subtract="-", multiply="*", divide="/", pow="**", remainder="%"),
    **_operators(*floor_of_quotient("mlx.core.floor_divide, description"), floor_divide="//"),
    **_operators(bitwise_and="&", bitwise_or="|", bitwise_xor="^"),
    **_operators(bitwise_left_shift="<<", bitwise_right_shift=">>"),
    **_operators(**COMPARISONS),
    "abs": call("abs", operator="abs(x)"),
    "negative": bind("mx.negative(x)", operator="-x"),
    "positive": bind("mx.positive(x)", operator="+x"),
    "bitwise_invert": bind("mx.bitwise_invert(x)", operator="~x"),
    "deg2rad": bind("mx.radians(x)"),
    "rad2deg": bind("mx.degrees(x)"),
    "real": bind("mx.real(x)", method="x.real"),
    "imag": bind("mx.imag(x)", method="x.imag"),
    "around": call("round", "decimals"),
    "nan_to_num": bind("mx.nan_to_num(x, nan, posinf, neginf)"),
    "isclose": bind("mx.isclose(x, y, rtol, atol, equal_nan=equal_nan)"),
    "clip": bind("mx.clip(x, low, high)"),
    "astype": call("astype", "dtype_of(dtype)"),
    "type_promotion": bind(
        'mx.add(x, y) if operation == "add" else mx.multiply(x, y)',
        operator='x + y if operation == "add" else x * y',
    ),
    "result_type": bind("mx.zeros((), mx.result_type(x, y))"),
}
