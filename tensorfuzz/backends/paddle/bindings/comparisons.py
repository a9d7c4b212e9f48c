import numpy as np

from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.elementwise_notes import COMPARISONS
from tensorfuzz.backends.paddle.bindings.elementwise_forms import native

_NAMES = {"less": "less_than", "greater": "greater_than"}
_SCALAR_BOUNDS = Lacks(
    "bounds with dims",
    lambda a: np.ndim(a.low) or np.ndim(a.high),
    source="paddle.clip, min and max",
)

BINDINGS = {
    **{
        name: native(_NAMES.get(name, name), "y", has_out=True, operator=f"x {symbol} y")
        for name, symbol in COMPARISONS.items()
    },
    **{
        name: native(name, inplace=None)
        for name in ("isnan", "isinf", "isfinite", "isreal", "isposinf", "isneginf")
    },
    **{name: native(name, "y", has_out=True, inplace=None) for name in ("maximum", "minimum")},
    **{name: native(name, "y", inplace=None) for name in ("fmax", "fmin", "heaviside")},
    "isclose": native("isclose", "y, rtol, atol, equal_nan", inplace=None),
    "clip": native("clip", "low, high", _SCALAR_BOUNDS, has_out=True),
}
