"""Norms of vectors and matrices, and the distances built on them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.formulas import held, uses
from tensorfuzz.ops.layers import BATCH_SHAPES, FILLED_SHAPES, FLAGS, ORDINARY, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import ANY
from tensorfuzz_strategies.numerics import INEXACT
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
        unit = held(np.where(np.isfinite(extreme) & (extreme > 0), extreme, 1))
        unit = 1 if uses("powers without scaling") else unit
        result = unit * np.sum((sizes / unit) ** ord, axis, keepdims=True) ** (1 / ord)
    return result if keepdims else np.squeeze(result, axis)


@op(
    "vector_norm",
    vector_norm,
    dtypes=INEXACT,
    returns="real",
    # A count has no derivative.
    defined=lambda a: a.ord != 0 or a.derivative is None,
    # For a negative order, one 0 makes the norm 0, at a kink.
    smooth=lambda a: not -math.inf < a.ord < 0 or bool(np.all(a.x)),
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
