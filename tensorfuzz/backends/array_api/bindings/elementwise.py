from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Binding, Note, Undefined, bind
from tensorfuzz.backends.elementwise_notes import (
    COMPARISONS,
    CROSSED_BOUNDS,
    is_tensor,
    scalar_out_of_range,
)


def _on_kind(kinds: str) -> Callable[[Any], bool]:
    return lambda a: any(is_tensor(value) and value.dtype.kind in kinds for value in (a.x, a.y))


_OUT_OF_RANGE = Undefined(
    "a Python integer must fit the dtype",
    scalar_out_of_range,
    source="Array API standard, Mixing arrays with Python scalars",
)
_INTEGERS = Undefined(
    "dividing integers is left to each library",
    _on_kind("iu"),
    source="Array API standard, divide, Notes",
)
_INFINITIES = Undefined(
    "either Python's result or floor(x / y) is allowed",
    lambda a: np.isinf(a.x) | np.isinf(a.y),
    source="Array API standard, floor_divide, Special cases",
)


def _unary(*names: str) -> dict[str, Binding]:
    return {name: bind(f"xp.{name}(x)") for name in names}


def _binary(*names: str) -> dict[str, Binding]:
    return {name: bind(f"xp.{name}(x, y)", _OUT_OF_RANGE) for name in names}


def _operators(*notes: Note, inplace: bool = True, **symbols: str) -> dict[str, Binding]:
    return {
        name: bind(
            f"xp.{name}(x, y)",
            _OUT_OF_RANGE,
            *notes,
            operator=f"x {symbol} y",
            inplace=f"x {symbol}= y" if inplace else None,
        )
        for name, symbol in symbols.items()
    }


BINDINGS = {
    "abs": bind("xp.abs(x)", operator="abs(x)"),
    "negative": bind("xp.negative(x)", operator="-x"),
    "positive": bind("xp.positive(x)", operator="+x"),
    "bitwise_invert": bind("xp.bitwise_invert(x)", operator="~x"),
    **_operators(add="+", subtract="-", multiply="*", pow="**", remainder="%"),
    **_operators(_INTEGERS, divide="/"),
    **_operators(_INFINITIES, floor_divide="//"),
    **_operators(inplace=False, **COMPARISONS),
    **_operators(bitwise_and="&", bitwise_or="|", bitwise_xor="^"),
    **_operators(bitwise_left_shift="<<", bitwise_right_shift=">>"),
    **_unary("sign", "reciprocal", "square", "sqrt", "real", "imag", "conj", "logical_not"),
    **_unary("isnan", "isinf", "isfinite", "signbit", "floor", "ceil", "trunc", "round"),
    **_unary("exp", "expm1", "log", "log2", "log10", "log1p"),
    **_unary("sin", "cos", "tan", "asin", "acos", "atan"),
    **_unary("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    **_binary("hypot", "atan2", "logaddexp", "maximum", "minimum", "copysign", "nextafter"),
    **_binary("logical_and", "logical_or", "logical_xor"),
    "clip": bind("xp.clip(x, low, high)", CROSSED_BOUNDS.citing("Array API standard, clip, Notes")),
}
