"""Norms of vectors and matrices, and the distances built on them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.case import SECOND_ORDER
from tensorfuzz.model.limit import Limit, gradients, overflow, times_the_bound
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.layers import BATCH_SHAPES, FILLED_SHAPES, FLAGS, ORDINARY, require
from tensorfuzz.ops.spec import Args, Predicate, Slot
from tensorfuzz_strategies.domains import ANY
from tensorfuzz_strategies.numerics import INEXACT, float_info, widen
from tensorfuzz_strategies.shapes import axes, axis_tuples, shapes, sides

_VECTOR_ORDERS = st.sampled_from([2, 2, 2, 1, 1, math.inf, -math.inf, 0, 3, 1.5, 0.5, -1])
_MATRIX_ORDERS = st.sampled_from(["fro", "fro", 1, -1, math.inf, -math.inf, 2, -2, "nuc"])
_SPECTRAL = (2, -2, "nuc")
DISTANCE_ORDERS = st.sampled_from([2.0, 2.0, 1.0, 3.0])


def vector_norm(x: Any, axis: Any, keepdims: bool, ord: float) -> Any:
    sizes = np.abs(x)
    if ord == 0:
        return np.sum(x != 0, axis, float, keepdims=keepdims)
    extreme = (np.max if ord > 0 else np.min)(sizes, axis, keepdims=True)
    if math.isinf(ord):
        result = extreme
    else:
        # Scaled by the dominant element, so that no power overflows.
        unit = np.where(np.isfinite(extreme) & (extreme > 0), extreme, 1)
        result = unit * np.sum((sizes / unit) ** ord, axis, keepdims=True) ** (1 / ord)
    return result if keepdims else np.squeeze(result, axis)


def norm_at_zero(vectors: Predicate, axis: Predicate, order: Predicate) -> Limit:
    """For an op that takes the norms of `vectors`. Each function sees the arguments."""

    def is_singular(a: Any) -> bool:
        # Below an order of 2, one zero is enough to leave no second derivative.
        any_zero = a.derivative in SECOND_ORDER and 1 < order(a) < 2
        return any((np.any if any_zero else np.all)(v == 0, axis(a)).any() for v in vectors(a))

    return Limit(
        "a norm that has no derivative at 0",
        is_singular,
        lambda a, mismatch: gradients(a, mismatch) and overflow(a, mismatch),
    )


def _powers_overflow(a: Any) -> Any:
    if a.x.dtype != np.float16 or math.isinf(a.ord):
        return False
    return np.sum(np.abs(widen(a.x)) ** a.ord, a.axis) > float_info("float16").max


_POWERS = Limit("a sum of powers that overflows float16", _powers_overflow, overflow)
_ROOT = Limit(
    "the rounding of the exponent 1 / ord, which the logarithm of the norm multiplies",
    lambda a: a.ord in (3, 1.5),
    times_the_bound(
        lambda a: np.abs(np.log(vector_norm(widen(a.x), a.axis, False, a.ord))).clip(max=745) / 16
    ),
)


@op(
    "vector_norm",
    vector_norm,
    limits=(_POWERS, _ROOT, norm_at_zero(lambda a: [a.x], lambda a: a.axis, lambda a: a.ord)),
    dtypes=INEXACT,
    returns="real",
    # A count has no derivative.
    defined=lambda a: a.ord != 0 or a.derivative is None,
    invalid={
        "an axis out of range": lambda draw, dtype: {
            "x": Slot((2, 3), dtype),
            "axis": draw(st.sampled_from([2, -3])),
            "keepdims": False,
            "ord": 2,
        }
    },
)
def _vector_norm(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(FILLED_SHAPES)
    return {
        "x": Slot(shape, dtype),
        "axis": draw(st.one_of(axes(len(shape)), st.none(), axis_tuples(len(shape)))),
        "keepdims": draw(FLAGS),
        "ord": draw(_VECTOR_ORDERS),
    }


def matrix_norm(x: Any, keepdims: bool, ord: Any) -> Any:
    if ord == "fro":
        return vector_norm(x, (-2, -1), keepdims, 2)
    if ord in _SPECTRAL:
        sizes = np.linalg.svd(x, compute_uv=False)
    else:
        sizes = np.sum(np.abs(x), -2 if abs(ord) == 1 else -1)
    result = (np.sum if ord == "nuc" else np.max if ord > 0 else np.min)(sizes, -1)
    return result[..., None, None] if keepdims else result


@op(
    "matrix_norm",
    matrix_norm,
    dtypes=("float32", "float64", "complex64", "complex128"),
    returns="real",
    normwise=True,
    defined=lambda a: a.ord not in _SPECTRAL or np.isfinite(a.x).all(),
)
def _matrix_norm(draw: st.DrawFn, dtype: str) -> Args:
    side, order = sides(min_side=1, max_side=17), draw(_MATRIX_ORDERS)
    shape = (*draw(BATCH_SHAPES), draw(side), draw(side))
    x = Slot(shape, dtype, ORDINARY if order in _SPECTRAL else ANY)
    return {"x": x, "keepdims": draw(FLAGS), "ord": order}


def cosine_similarity(x: Any, y: Any, axis: int, eps: float) -> Any:
    require(x.shape == y.shape, "operands of one shape")
    x, y = (v / np.maximum(vector_norm(v, axis, True, 2), eps) for v in (x, y))
    return np.sum(x * y, axis)


@op(
    "cosine_similarity",
    cosine_similarity,
    limits=(norm_at_zero(lambda a: [a.x, a.y], lambda a: a.axis, lambda _: 2),),
)
def _cosine_similarity(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, min_side=1, max_elements=8200))
    pair = {name: Slot(shape, dtype) for name in "xy"}
    eps = draw(st.sampled_from([1e-8, 1e-8, 2.0**-10]))
    return pair | {"axis": draw(axes(len(shape))), "eps": eps}


def pairwise_distance(x: Any, y: Any, p: float, eps: float, keepdims: bool = False) -> Any:
    require(x.ndim == 2 and x.shape == y.shape, "two matrices of one shape")
    return vector_norm(x - y + eps, -1, keepdims, p)


@op("pairwise_distance", pairwise_distance)
def _pairwise_distance(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, max_dims=2, min_side=1, max_side=300))
    return {name: Slot(shape, dtype) for name in "xy"} | {
        "p": draw(DISTANCE_ORDERS),
        "eps": draw(st.sampled_from([1e-6, 0.0, 0.25])),
        "keepdims": draw(FLAGS),
    }
