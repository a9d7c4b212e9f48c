"""LU and general eigenvalue factorisations, least squares, and what is built on factors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops import matrices
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.families.linalg import (
    is_invertible,
    linalg_op,
    linear_system,
    not_square,
    oblong_matrices,
    other_rows,
    solved,
    square_matrices,
)
from tensorfuzz.ops.families.norms import matrix_norm
from tensorfuzz.ops.formulas import untraced, uses
from tensorfuzz.ops.layers import BATCH_SHAPES, FLAGS, ORDINARY, require
from tensorfuzz.ops.matrices import adjoint, is_well_conditioned
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import widen

_SIDES = st.sampled_from([2, 1, 2, 3, 3, 4, 5, 9, 17])


def lu(x: Any) -> tuple:
    """P, L and U with x = P @ L @ U, by elimination with partial pivoting."""
    rows, columns = np.arange(x.shape[-2]), np.arange(x.shape[-1])
    order, side = np.broadcast_to(rows, x.shape[:-1]), min(x.shape[-2:])
    for k in range(side):
        best = k + np.argmax(np.abs(untraced(x)[..., k:, k]), -1)[..., None]
        swap = np.where(rows == k, best, np.where(rows == best, k, rows))
        x, order = np.take_along_axis(x, swap[..., None], -2), np.take_along_axis(order, swap, -1)
        pivot = x[..., k : k + 1, k : k + 1]
        factors = x[..., k : k + 1] / np.where(untraced(pivot) == 0, 1, pivot)
        eliminated = np.where(columns == k, factors, x - factors * x[..., k : k + 1, :])
        x = np.where((rows[:, None] > k) & (columns >= k), eliminated, x)
    lower = np.tril(x[..., :side], -1) + np.eye(len(rows), side)
    return (order[..., None, :] == rows[:, None]).astype(x.dtype), lower, np.triu(x[..., :side, :])


def lu_properties(outputs: Any, **_: Any) -> Any:
    """The product, and whether the factors have their forms. Pivoting keeps L small."""
    p, lower, upper = outputs
    is_permutation = np.isin(p, (0, 1)).all() and (p.sum(-1) * p.sum(-2) == 1).all()
    # LAPACK compares complex pivots by the sum of their parts' sizes.
    is_pivoted = not (np.abs(lower) > (1.42 if np.iscomplexobj(lower) else 1.001)).any()
    forms = np.array([is_permutation, is_pivoted, not np.tril(upper, -1).any()])
    return p @ lower @ upper, np.triu(lower), forms


def _has_clear_pivots(a: Any) -> bool:
    square = a.x[..., : a.x.shape[-2]]
    closest = np.abs(np.tril(lu(widen(a.x))[1], -1)).max(initial=0)
    return closest < (0.7 if a.x.dtype.kind == "c" else 0.99) and is_well_conditioned(square)


linalg_op("lu", lu, oblong_matrices(), observe=lu_properties, smooth=_has_clear_pivots, cost=4)
linalg_op(
    "lu_solve",
    lambda x, y, adjoint: solved(matrices.adjoint(x) if adjoint else x, y),
    lambda draw, dtype: linear_system(matrices.INVERTIBLE, draw, dtype) | {"adjoint": draw(FLAGS)},
    defined=is_invertible,
    invalid=other_rows(adjoint=False),
)


def lstsq(x: Any, y: Any) -> Any:
    """For a matrix of full rank. If it is wide, the solution of least norm."""
    require(x.ndim > 1 and x.shape[:-1] == y.shape[:-1], "a right-hand side for each row")
    if not uses("the normal equations"):
        return np.linalg.pinv(x) @ y
    if x.shape[-2] < x.shape[-1]:
        return adjoint(x) @ solved(x @ adjoint(x), y)
    return solved(adjoint(x) @ x, adjoint(x) @ y)


def _equations(draw: st.DrawFn, dtype: str) -> Args:
    rows = (*draw(BATCH_SHAPES), draw(_SIDES))
    return {
        "x": Slot((*rows, draw(_SIDES)), dtype, ORDINARY),
        "y": Slot((*rows, pick(draw, 1, 2, 3, 9)), dtype, ORDINARY),
    }


linalg_op("lstsq", lstsq, _equations, defined=is_invertible, invalid=other_rows())


def _unit(x: Any) -> Any:
    """The largest entry of each matrix, or 1 for a matrix of zeros."""
    largest = np.abs(x).max((-2, -1), keepdims=True, initial=0)
    return np.where(largest > 0, largest, 1)


def _eig(x: Any) -> tuple:
    # Some builds of LAPACK scale a huge or tiny matrix, and forget to scale its values back.
    power = np.frexp(_unit(untraced(x)))[1] - 1
    if not (is_extreme := np.abs(power) > 400).any():
        return tuple(part.astype(complex) for part in np.linalg.eig(x))
    unit = np.where(is_extreme, 2.0 ** np.clip(power, -1000, 1000), 1)
    values, vectors = _eig(x / unit)
    return values * unit[..., 0], vectors


def eigvals_properties(outputs: Any, x: Any) -> Any:
    """1 plus each value's backward error, and 1 plus the errors of the first two power sums.

    Unlike the values, these are well conditioned and have no order. The sums show a missing value.
    """
    values, x = outputs[0] / _unit(x)[..., 0], x / _unit(x)
    shifted = x[..., None, :, :] - np.nan_to_num(values)[..., None, None] * np.eye(x.shape[-1])
    distances = np.linalg.svd(shifted, compute_uv=False)[..., -1:]
    sums = [(values**k).sum(-1) - np.trace(y, 0, -2, -1) for k, y in ((1, x), (2, x @ x))]
    return 1 + distances.max((-2, -1), initial=0), 1 + np.stack(sums, -1) / max(x.shape[-1], 1)


def eig_properties(outputs: Any, x: Any) -> Any:
    """Those of the values, 1 plus the largest residual of a pair, and the vectors' lengths."""
    values, vectors = outputs
    residuals = np.abs(x @ vectors - vectors * values[..., None, :]) / _unit(x)
    largest = residuals.max((-2, -1), initial=0)
    return *eigvals_properties(outputs, x), 1 + largest, np.linalg.norm(vectors, axis=-2)


def _in_order_of(outputs: Any, returned: Any) -> tuple:
    """Pairs the values one to one, even if those that were returned have the wrong scale."""
    theirs, ours = returned[0][..., None], untraced(outputs[0])[..., None, :]
    gaps = np.nan_to_num(np.abs(theirs / _unit(theirs) - ours / _unit(ours)))
    order = np.zeros(gaps.shape[:-1], int)
    for k in range(gaps.shape[-1]):
        order[..., k] = np.argmin(gaps[..., k, :], -1)
        np.put_along_axis(gaps, order[..., k, None, None], np.inf, -1)
    return (np.take_along_axis(outputs[0], order, -1),)


def _has_simple_eigenvalues(a: Any) -> bool:
    values, vectors = _eig(widen(a.x))
    gaps = np.abs(values[..., None] - values[..., None, :]) / _unit(a.x) + np.eye(a.x.shape[-1])
    return bool((gaps > 1e-2).all()) and is_well_conditioned(vectors)


linalg_op(
    "eigvals",
    lambda x: _eig(x)[0],
    square_matrices(ORDINARY),
    returns="complex",
    observe=eigvals_properties,
    align=_in_order_of,
    smooth=_has_simple_eigenvalues,
    invalid=not_square(),
    cost=2,
)
linalg_op(
    "eig",
    _eig,
    square_matrices(ORDINARY),
    returns="complex",
    observe=eig_properties,
    # Each vector has any phase, and so no derivative.
    differentiable=False,
    invalid=not_square(),
    cost=2,
)


def householder_product(x: Any, tau: Any) -> Any:
    """The first columns of the product of the reflectors that lie below the diagonal of `x`."""
    rows, columns = x.shape[-2:]
    require(tau.ndim and tau.shape[:-1] == x.shape[:-2], "factors for each matrix")
    require(rows >= columns >= tau.shape[-1], "a column for each factor, and no wide matrix")
    vectors = np.tril(x, -1) + np.eye(rows, columns)
    product = np.zeros_like(x) + np.eye(rows, columns)
    for k in reversed(range(tau.shape[-1])):
        vector = vectors[..., k : k + 1]
        product = product - tau[..., k, None, None] * vector * (adjoint(vector) @ product)
    return product


def _reflectors(draw: st.DrawFn, dtype: str) -> Args:
    batch, (count, columns, rows) = draw(BATCH_SHAPES), sorted(draw(_SIDES) for _ in range(3))
    # The ranges in which a QR factorisation leaves them.
    return {
        "x": Slot((*batch, rows, columns), dtype, Domain(min=-1, max=1, edges=False)),
        "tau": Slot((*batch, count), dtype, Domain(min=0, max=2, edges=False)),
    }


linalg_op("householder_product", householder_product, _reflectors, cost=8)


def _cholesky_inverse(x: Any, upper: bool) -> Any:
    lower = adjoint(np.triu(x)) if upper else np.tril(x)
    if uses("the inverse of the product"):
        return np.linalg.inv(lower @ adjoint(lower))
    inverse = np.linalg.inv(lower)
    return adjoint(inverse) @ inverse


def _factor(draw: st.DrawFn, dtype: str) -> Args:
    upper = draw(FLAGS)
    domain = matrices.UPPER_FACTOR if upper else matrices.LOWER_FACTOR
    return square_matrices(domain)(draw, dtype) | {"upper": upper}


linalg_op(
    "cholesky_inverse",
    _cholesky_inverse,
    _factor,
    defined=lambda a: is_invertible(a) and not np.tril(a.x if a.upper else adjoint(a.x), -1).any(),
    # A complex factor's diagonal must stay real.
    smooth=lambda a: a.x.dtype.kind != "c",
    invalid=not_square(upper=False),
)


def _logdet(x: Any) -> Any:
    sign, size = np.linalg.slogdet(x)
    return size + 1j * np.angle(sign) if np.iscomplexobj(x) else np.where(sign < 0, np.nan, size)


linalg_op(
    "logdet",
    _logdet,
    lambda draw, dtype: square_matrices(
        pick(draw, matrices.POSITIVE_DEFINITE, matrices.INVERTIBLE)
    )(draw, dtype),
    defined=is_invertible,
    invalid=not_square(),
)


def _condition_number(x: Any, ord: Any) -> Any:
    require(x.ndim > 1 and x.shape[-1] == x.shape[-2] > 0, "square matrices that are not empty")
    if ord in (2, -2):
        values = np.linalg.svd(x, compute_uv=False)
        return values[..., 0] / values[..., -1] if ord > 0 else values[..., -1] / values[..., 0]
    return matrix_norm(x, False, ord) * matrix_norm(np.linalg.inv(x), False, ord)


def _has_simple_extremes(a: Any) -> bool:
    """A singular value that is repeated has no derivative."""
    if a.ord not in (2, -2) or a.x.shape[-1] < 2:
        return True
    return bool((np.diff(matrices.relative_spectrum(a.x))[..., [0, -1]] < -1e-3).all())


def _measured(draw: st.DrawFn, dtype: str) -> Args:
    side = draw(_SIDES)
    x = Slot((*draw(BATCH_SHAPES), side, side), dtype, matrices.INVERTIBLE)
    return {"x": x, "ord": pick(draw, 2, 2, "fro", 1, math.inf, -2, -1, -math.inf, "nuc")}


linalg_op(
    "condition_number",
    _condition_number,
    _measured,
    returns="real",
    defined=is_invertible,
    smooth=_has_simple_extremes,
    invalid=not_square(ord=1),
)
