"""Distances between rows, covariances, and other summaries of samples."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import bad_axis, pick, shape_and_axis
from tensorfuzz.ops.families.norms import vector_norm
from tensorfuzz.ops.formulas import uses
from tensorfuzz.ops.layers import BATCH_SHAPES, SELDOM, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import INEXACT
from tensorfuzz_strategies.shapes import axes, broadcastable_to, shapes, sides

_ORDERS = st.sampled_from([2.0, 2.0, 2.0, 1.0, 3.0, math.inf, 1.5, 0.5, 0.0])
# Kernels change to a matrix product above 25 rows.
_POINTS = st.sampled_from([2, 1, 2, 3, 3, 5, 9, 26, 0])
_FEATURES = sides(min_side=1, max_side=33)


def cdist(x: Any, y: Any, p: float) -> Any:
    require(min(x.ndim, y.ndim) >= 2 and x.shape[-1] == y.shape[-1], "rows of one length")
    if p == 2 and uses("squared norms minus twice the product"):
        squares = np.sum(x * x, -1)[..., None] + np.sum(y * y, -1)[..., None, :]
        return np.sqrt(np.abs(squares - 2 * (x @ np.swapaxes(y, -1, -2))))
    return vector_norm(x[..., None, :] - y[..., None, :, :], -1, False, p)


def _is_no_count(a: Any) -> bool:
    return bool(a.p)


@op(
    "cdist",
    cdist,
    smooth=_is_no_count,
    invalid={
        MISMATCH: lambda draw, dtype: {"x": Slot((2, 3), dtype), "y": Slot((2, 4), dtype), "p": 2.0}
    },
)
def _two_sets(draw: st.DrawFn, dtype: str) -> Args:
    batch, features = draw(BATCH_SHAPES), draw(_FEATURES)
    sets = {n: Slot((*draw(broadcastable_to(batch)), draw(_POINTS), features), dtype) for n in "xy"}
    return sets | {"p": draw(_ORDERS)}


def pdist(x: Any, p: float) -> Any:
    require(x.ndim == 2, "a matrix")
    first, second = np.triu_indices(len(x), 1)
    return vector_norm(x[first] - x[second], -1, False, p)


@op("pdist", pdist, smooth=_is_no_count)
def _one_set(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((draw(_POINTS), draw(_FEATURES)), dtype), "p": draw(_ORDERS)}


def renorm(x: Any, p: float, axis: int, max_norm: float, eps: float = 0.0) -> Any:
    """Each slice along `axis` is scaled down to `max_norm`. A framework may add `eps` to a norm."""
    require(x.ndim >= 2 and -x.ndim <= axis < x.ndim, "two dims or more, and one of them")
    norms = vector_norm(x, tuple(k for k in range(x.ndim) if k != axis % x.ndim), True, p)
    is_long = norms > max_norm
    return np.where(is_long, x * (max_norm / (np.where(is_long, norms, 1) + eps)), x)


def _slices(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, min_side=1, max_elements=4100))
    return {
        "x": Slot(shape, dtype),
        "p": pick(draw, 2.0, 2.0, 1.0, 3.0),
        "axis": draw(axes(len(shape))),
        "max_norm": pick(draw, 1.0, 0.25, 8.0),
    }


define("renorm", renorm, _slices, invalid=bad_axis(_slices))


def cov(x: Any, correction: int = 1, weights: Any = None) -> Any:
    """Each row is a variable, and each column an observation, which `weights` may weigh."""
    require(x.ndim == 2 and len(x) > 1, "a matrix with several variables")
    require(weights is None or weights.shape == x.shape[1:], "a weight for each observation")
    if weights is None:
        count = x.shape[1]
        mean = np.sum(x, 1) / count if uses("a sum that is stored") else np.mean(x, 1)
        freedom = count - correction
    else:
        total = np.sum(weights)
        mean = np.sum(x * weights, 1) / total
        freedom = total - correction * np.sum(weights * weights) / total
    centred = x - mean[:, None]
    weighted = centred if weights is None else centred * weights
    products = weighted @ np.conj(centred).T
    if uses("a product of which only one factor is centred"):
        # That adds these terms, which cancel.
        products = products + weighted @ np.broadcast_to(np.conj(mean), x.shape[::-1])
    return products / freedom


def _observations(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((pick(draw, 2, 3, 5, 9), draw(sides(min_side=2, max_side=300))), dtype)}


@op("cov", cov, dtypes=INEXACT, no_gradient=("weights",), defined=lambda a: a.x.shape[-1] > 1)
def _weighted_observations(draw: st.DrawFn, dtype: str) -> Args:
    args, weights = _observations(draw, dtype), None
    if not dtype.startswith("complex") and draw(SELDOM):
        weights = Slot(args["x"].shape[1:], dtype, Domain(min=0.125, max=8, edges=False))
    return args | {"correction": pick(draw, 1, 0), "weights": weights}


def corrcoef(x: Any) -> Any:
    covariance = cov(x)
    variances = cov(x) if uses("variances that are rounded apart from the rest") else covariance
    spread = np.sqrt(np.diagonal(variances).real)
    result = covariance / spread[:, None] / spread
    if not uses("a clip to [-1, 1], which stops the gradient of what rounds past it"):
        return result
    clipped = np.clip(result.real, -1, 1)
    return clipped + 1j * np.clip(result.imag, -1, 1) if np.iscomplexobj(x) else clipped


define(
    "corrcoef",
    corrcoef,
    _observations,
    dtypes=INEXACT,
    # A constant correlates with nothing.
    defined=lambda a: (a.x != a.x[..., :1]).any(-1).all(),
    cost=4,
)


def gradient(x: Any, spacing: float, axis: int, edge_order: int) -> Any:
    """Central differences, and at both ends one-sided ones of the order `edge_order`."""
    x = np.moveaxis(x, axis, 0)
    require(len(x) > edge_order, "more samples than the order")
    if edge_order == 1:
        first, last = (x[1:2] - x[:1]) / spacing, (x[-1:] - x[-2:-1]) / spacing
    else:
        early, late = (spacing, 1) if uses("weights that hold the spacing") else (1, spacing)
        first = (-1.5 / early * x[:1] + 2 / early * x[1:2] - 0.5 / early * x[2:3]) / late
        last = (0.5 / early * x[-3:-2] - 2 / early * x[-2:-1] + 1.5 / early * x[-1:]) / late
    steps = x[2:] - x[:-2]
    inner = steps / spacing / 2 if uses("halving last") else steps / (2 * spacing)
    return np.moveaxis(np.concatenate([first, inner, last]), 0, axis)


def _samples(draw: st.DrawFn, dtype: str) -> Args:
    order = pick(draw, 1, 1, 2)
    shape, axis = shape_and_axis(draw, order + 1)
    spacing = pick(draw, 1.0, 0.5, 3.0, -2.0)
    return {"x": Slot(shape, dtype), "spacing": spacing, "axis": axis, "edge_order": order}


define("gradient", gradient, _samples, dtypes=INEXACT, invalid=bad_axis(_samples))
