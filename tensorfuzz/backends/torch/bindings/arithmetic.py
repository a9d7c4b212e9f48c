from typing import Any

import numpy as np

from tensorfuzz.backends.elementwise_notes import is_tensor
from tensorfuzz.backends.torch.bindings.elementwise_forms import WRAPS, native
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit, off_by


def _rounded_product(a: Any, mismatch: Mismatch) -> bool:
    """One rounding of quotient * y, while that leaves half of the digits of y."""
    dtype = (a.x if is_tensor(a.x) else a.y).dtype
    if mismatch.kind != "value" or "float" not in dtype.name:
        return False
    # Half precision is computed in float32.
    eps = float(np.finfo(np.float64 if dtype == np.float64 else np.float32).eps)
    x, y = (float(np.max(np.abs(value))) for value in (a.x, a.y))
    return bool(off_by(min(eps * x, eps**0.5 * y))(a, mismatch))


_BY_FORMULA = Limit(
    "x - floor(x / y) * y, whose product is rounded",
    explains=_rounded_product,
    source="torch.remainder, description",
)

BINDINGS = {
    "abs": native("abs", operator="abs(x)"),
    "negative": native("neg", operator="-x"),
    "positive": native("positive", operator="+x", inplace=None, out=None),
    # For real numbers, sgn is sign.
    "sign": native("sgn"),
    **{name: native(name) for name in ("reciprocal", "square", "sqrt", "rsqrt")},
    "add": native("add", "y", operator="x + y"),
    "subtract": native("sub", "y", operator="x - y"),
    "multiply": native("mul", "y", operator="x * y"),
    "divide": native("div", "y", operator="x / y"),
    "pow": native("pow", "y", operator="x ** y"),
    "floor_divide": native("floor_divide", "y", WRAPS, operator="x // y"),
    "trunc_divide": native("div", "y, rounding_mode='trunc'", WRAPS),
    "remainder": native("remainder", "y", WRAPS, _BY_FORMULA, operator="x % y"),
    "fmod": native("fmod", "y", WRAPS),
    "hypot": native("hypot", "y"),
    "lerp": native("lerp", "y, weight"),
    "add_scaled": native("add", "y, alpha=alpha"),
    "subtract_scaled": native("sub", "y, alpha=alpha"),
    "addcmul": native("addcmul", "y, z, value=value"),
    "addcdiv": native("addcdiv", "y, z, value=value"),
}
