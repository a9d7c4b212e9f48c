from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Undefined
from tensorfuzz.backends.elementwise_notes import FLOOR_OF_QUOTIENT, is_tensor
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native


def _overflows(a: Any) -> Any:
    dtype = (a.x if is_tensor(a.x) else a.y).dtype
    return dtype.kind in "iu" and np.abs(np.float_power(a.x, a.y)) > np.iinfo(dtype).max


_OVERFLOW = Undefined("a float power is cast to the integer, out of its range", _overflows)

BINDINGS = {
    "abs": native("abs", has_out=True, operator="abs(x)"),
    "negative": native("neg", operator="-x"),
    "positive": native("positive", operator="+x", method=None, inplace=None),
    "sign": native("sign", has_out=True, inplace=None),
    **{name: native(name) for name in ("reciprocal", "square")},
    **{name: native(name, has_out=True) for name in ("sqrt", "rsqrt")},
    "add": native("add", "y", has_out=True, operator="x + y"),
    "subtract": native("subtract", "y", has_out=True, operator="x - y"),
    "multiply": native("multiply", "y", has_out=True, operator="x * y"),
    "divide": native("divide", "y", has_out=True, operator="x / y"),
    "pow": native("pow", "y", _OVERFLOW, has_out=True, operator="x ** y"),
    "floor_divide": native(
        "floor_divide", "y", *FLOOR_OF_QUOTIENT, has_out=True, operator="x // y"
    ),
    "trunc_divide": native("divide", "y, rounding_mode='trunc'", has_out=True),
    "remainder": native("remainder", "y", has_out=True, operator="x % y"),
    "hypot": native("hypot", "y"),
    "lerp": native("lerp", "y, weight"),
}
