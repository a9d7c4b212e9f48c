"""What several frameworks document alike about their elementwise ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Convention, Lacks, Undefined
from tensorfuzz.model.limit import Limit, off_by, overflow
from tensorfuzz_strategies.numerics import float_info

COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


def is_tensor(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def only(*, source: str, **fixed: Any) -> Lacks:
    """The framework's op has no such attributes, and behaves as with these values."""
    reason = " and ".join(f"{name} other than {value}" for name, value in fixed.items())
    return Lacks(
        reason, lambda a: any(getattr(a, name) != fixed[name] for name in fixed), source=source
    )


def _crossed(a: Any) -> Any:
    return a.low is not None and a.high is not None and a.low > a.high


def scalar_out_of_range(a: Any) -> bool:
    """True if all operands are integers, and a Python one does not fit the tensors' dtype."""
    operands = [getattr(a, name, None) for name in ("x", "y", "low", "high")]
    operands = [value for value in operands if value is not None]
    tensors = list(filter(is_tensor, operands))
    if not tensors or not all(map(_is_integral, operands)):
        return False
    if (dtype := np.result_type(*tensors)).kind not in "iu":
        return False
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return any(isinstance(value, int) and not low <= value <= high for value in operands)


def _is_integral(value: Any) -> bool:
    return isinstance(value, int) or (hasattr(value, "dtype") and value.dtype.kind in "biu")


def _floor_of_quotient(original: Callable[..., Any], x: Any, y: Any) -> Any:
    if _is_integral(x) and _is_integral(y):
        return original(x=x, y=y)
    return np.where(np.isinf(x) | np.isinf(y), np.floor(np.divide(x, y)), original(x=x, y=y))


def _quotient_rounds_to_integer(a: Any) -> Any:
    dtype = (a.x if is_tensor(a.x) else a.y).dtype
    quotient = np.asarray(a.x).astype(dtype) / np.asarray(a.y).astype(dtype)
    if "int" in dtype.name:
        return False
    # A compiler may multiply by the reciprocal, which rounds once more.
    return np.abs(quotient - np.rint(quotient)) <= float_info(dtype.name).eps * np.abs(quotient)


def floor_of_quotient(source: str) -> tuple[Convention, Limit]:
    """For a framework that defines floor division as floor(x / y)."""
    return (
        Convention("it is floor(x / y), also at the infinities", _floor_of_quotient, source=source),
        Limit(
            "floor(x / y), whose quotient may round up to an integer",
            _quotient_rounds_to_integer,
            off_by(1),
            source=source,
        ),
    )


# Not for sums, products and the like, where wrapping the scalar is the same as wrapping the result.
WRAPPED_SCALAR = Undefined(
    "a Python integer takes the tensor's dtype, whatever its value", scalar_out_of_range
)
CROSSED_BOUNDS = Undefined("the lower bound must not be above the upper one", _crossed)
TENSOR_BOUNDS = Lacks("bounds that are tensors", lambda a: is_tensor(a.low) or is_tensor(a.high))
NO_INTEGERS = Lacks("integers, which it turns into floats first", lambda a: a.x.dtype.kind in "iu")
SOFTPLUS_THRESHOLD = Convention(
    "by default it is the identity where beta * x > 20",
    lambda original, threshold, **args: original(threshold=threshold or 20.0, **args),
)
VECTOR_OVERFLOW = Limit(
    "vector code that overflows where exp(|x|) does",
    lambda a: np.isinf(np.exp(np.abs(a.x.real).astype(np.result_type(a.x.real, np.float32)) + 1)),
    overflow,
)
ANGLE_OF_NEGATIVE_ZERO = Convention(
    "it is 0 for every real number that is not below 0", lambda original, x: original(x=x + 0.0)
)
