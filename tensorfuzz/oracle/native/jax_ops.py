"""What kind of step each of JAX's primitives is, and the common ones in NumPy."""

from __future__ import annotations

import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy.special

from tensorfuzz.oracle.native.tape import Kind
from tensorfuzz.oracle.rules.sums import in_rows
from tensorfuzz_strategies.numerics import Array

_NAMES = {
    Kind.MOVE: """
        abs broadcast_in_dim clamp concatenate conj copy copy_p dynamic_slice dynamic_update_slice
        gather imag max min neg pad real reshape rev scatter select_n sign slice split squeeze
        stop_gradient transpose bitcast_convert_type
    """,
    Kind.SELECT: "argmax argmin cummax cummin reduce_max reduce_min reduce_window_max sort top_k",
    Kind.PRODUCT: "div iota mul reduce_precision rsqrt sqrt square",
    Kind.POINTWISE: """
        acos add add_any asin atan atan2 cbrt cos cosh digamma erf erf_inv exp exp2 integer_pow
        lgamma log pow rem sin sub tan
    """,
    Kind.NEAR_ONE: "acosh asinh atanh erfc expm1 log1p logistic sinh tanh",
    Kind.SUM: "conv_general_dilated cumsum dot_general reduce_sum reduce_window_sum",
    Kind.SCATTER: "scatter-add",
    Kind.JUMP: "ceil floor round",
}
KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def _elementwise(function: Callable[..., Any], *operands: Array, **params: Any) -> Any:
    return function(*operands)


def _reduction(function: Callable[..., Any], x: Array, axes: Sequence[int], **params: Any) -> Any:
    return function(x, tuple(axes))


def _broadcast(x: Array, shape: Sequence[int], broadcast_dimensions: Any, **params: Any) -> Array:
    sides = dict(zip(broadcast_dimensions, x.shape))
    return np.broadcast_to(x.reshape([sides.get(axis, 1) for axis in range(len(shape))]), shape)


def _dot(a: Array, b: Array, dimension_numbers: Any, **params: Any) -> Any:
    (inner, batch), letters = dimension_numbers, string.ascii_letters
    left, right = list(letters[: a.ndim]), list(letters[a.ndim : a.ndim + b.ndim])
    for mine, theirs in (*zip(*inner), *zip(*batch)):
        right[theirs] = left[mine]
    result = [left[axis] for axis in batch[0]]
    result += [letter for letter in left + right if (letter in left) != (letter in right)]
    return np.einsum(f"{''.join(left)},{''.join(right)}->{''.join(result)}", a, b, optimize=True)


def _reshape(x: Array, new_sizes: Sequence[int], dimensions: Any, **params: Any) -> Array:
    return (x if dimensions is None else x.transpose(dimensions)).reshape(new_sizes)


def _slice(x: Array, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


_SAME_NAMES = "abs add ceil cos exp exp2 expm1 floor log log1p sign sin sqrt square tanh"
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SAME_NAMES.split()},
    **dict.fromkeys(("convert_element_type", "copy", "copy_p", "stop_gradient"), np.asarray),
    "add_any": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "max": np.maximum,
    "min": np.minimum,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "is_finite": np.isfinite,
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
    "logistic": scipy.special.expit,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "select_n": lambda which, *choices: np.choose(which.astype(int), choices),
}
# JAX compiles a kernel for each primitive and shape, which would take most of a check's time.
IN_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: partial(_elementwise, function) for name, function in _UFUNCS.items()},
    "reduce_sum": partial(_reduction, np.sum),
    "reduce_max": partial(_reduction, np.max),
    "reduce_min": partial(_reduction, np.min),
    "broadcast_in_dim": _broadcast,
    "dot_general": _dot,
    "reshape": _reshape,
    "slice": _slice,
    "integer_pow": lambda x, y: x**y,
    "squeeze": lambda x, dimensions: x.squeeze(tuple(dimensions)),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "concatenate": lambda *parts, dimension: np.concatenate(parts, dimension),
}


def rows_of(name: str, params: Mapping[str, Any]) -> Callable[..., Sequence[Array]] | None:
    """For `Step.rows`."""
    if name == "dot_general":
        axes = params["dimension_numbers"][0]
    elif name in ("reduce_sum", "cumsum"):
        axes = [params["axes"] if name == "reduce_sum" else [params["axis"]]]
    else:
        return None
    return lambda *operands: [in_rows(x, tuple(own)) for x, own in zip(operands, axes)]
