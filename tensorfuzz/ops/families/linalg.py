"""Factorisations, solvers and functions of matrices. LAPACK promises nothing for NaN."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
from hypothesis import strategies as st

from tensorfuzz.model.case import SECOND_ORDER
from tensorfuzz.ops import matrices
from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.formulas import computed, rounding_of, untraced, uses
from tensorfuzz.ops.layers import BATCH_SHAPES, FLAGS, ORDINARY, SELDOM, finite, require
from tensorfuzz.ops.matrices import adjoint, hermitian_part, is_well_conditioned
from tensorfuzz.ops.partial_products import partial_products
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import COMPLEX, widen
from tensorfuzz_strategies.shapes import broadcastable_to

_SIDES = st.sampled_from([2, 2, 2, 1, 1, 3, 3, 3, 3, 4, 4, 5, 5, 8, 9, 17, 33, 0])
_COLUMNS = st.sampled_from([1, 1, 2, 3, 9])
_CUTOFFS = st.sampled_from([2.0**-10, 2.0**-10, 2.0**-4])


def linalg_op(name: str, reference: Any, arguments: Arguments, **traits: Any) -> None:
    dtypes = ("float32", "float64", *COMPLEX)
    define(name, reference, arguments, dtypes=dtypes, normwise=True, **traits)


def square_matrices(domain: Domain, **attributes: st.SearchStrategy[Any]) -> Arguments:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        side = draw(_SIDES)
        x = Slot((*draw(BATCH_SHAPES), side, side), dtype, domain)
        return {"x": x} | {name: draw(strategy) for name, strategy in attributes.items()}

    return arguments


def oblong_matrices(**attributes: st.SearchStrategy[Any]) -> Arguments:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = (*draw(BATCH_SHAPES), draw(_SIDES), draw(_SIDES))
        x = Slot(shape, dtype, ORDINARY, matrices.LOW_RANK if draw(SELDOM) else None)
        return {"x": x} | {name: draw(strategy) for name, strategy in attributes.items()}

    return arguments


def not_square(**attributes: Any) -> dict[str, Arguments]:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        return {"x": Slot(draw(st.sampled_from([(2, 3), (3, 2)])), dtype, ORDINARY), **attributes}

    return {"a matrix that is not square": arguments}


def _stays_hermitian(a: Any) -> bool:
    """A drawn tangent is symmetric where its matrix is, but never conjugate-symmetric."""
    return a.derivative != "forward" or a.x.dtype.kind != "c"


def _cholesky(x: Any, upper: bool) -> Any:
    factor = np.linalg.cholesky(hermitian_part(x))
    return adjoint(factor) if upper else factor


linalg_op(
    "cholesky",
    _cholesky,
    square_matrices(matrices.POSITIVE_DEFINITE, upper=FLAGS),
    defined=lambda a: finite(a.x) and matrices.is_positive_definite(a.x) and _stays_hermitian(a),
    invalid=not_square(upper=False),
)


def is_invertible(a: Any) -> bool:
    return finite(a.x) and is_well_conditioned(a.x)


def _growth(x: Any) -> Any:
    """The size of the terms that Gaussian elimination with partial pivoting adds to each entry."""
    lower, upper = scipy.linalg.lu(x, permute_l=True, check_finite=False)
    return np.abs(lower) @ np.abs(upper)


def _det(x: Any) -> Any:
    """NumPy takes exp of the logarithm, which costs digits far from 1, so rows are scaled first."""
    if x.size and uses("elimination with no scaling of rows"):
        x = x + rounding_of(lambda: computed(_growth(untraced(x))))
    powers = np.frexp(np.abs(x).max(-1, keepdims=True, initial=0))[1]
    total = powers.sum((-2, -1))
    scaled = np.linalg.det(x * np.exp2(-powers))
    halves = np.exp2(np.clip([total // 2, total - total // 2], None, 1023))
    if uses("the exponential of the logarithm"):
        sizes = np.abs(powers[..., 0]) * np.log(2)
        error = rounding_of(lambda: np.log(np.abs(scaled)) + computed(sizes).sum(-1))
        scaled = scaled * np.exp(error)
    return scaled * halves[0] * halves[1]


linalg_op(
    "det",
    _det,
    square_matrices(ORDINARY),
    invalid=not_square(),
    # A product of pivots is a minor, which the lengths of its rows bound (Hadamard).
    limits=partial_products(lambda a: (np.hypot.reduce(np.abs(a.x), -1), -1, None)),
)
linalg_op(
    "slogdet",
    lambda x: tuple(np.linalg.slogdet(x)),
    square_matrices(matrices.INVERTIBLE),
    returns=("same", "real"),
    defined=is_invertible,
    invalid=not_square(),
)
linalg_op(
    "inv",
    lambda x: np.linalg.inv(x),
    square_matrices(matrices.INVERTIBLE),
    defined=is_invertible,
    invalid=not_square(),
)


def _matrix_power(draw: st.DrawFn, dtype: str) -> Args:
    n = draw(st.sampled_from([2, 3, 1, 0, 4, 5, -1, -2, -3]))
    return square_matrices(matrices.INVERTIBLE if n < 0 else ORDINARY)(draw, dtype) | {"n": n}


linalg_op(
    "matrix_power",
    lambda x, n: np.linalg.matrix_power(x, n),
    _matrix_power,
    defined=lambda a: a.n >= 0 or is_invertible(a),
    invalid=not_square(n=2),
)


def expm(x: Any) -> Any:
    """Taylor's series for a matrix halved until its norm is below 1, then squared back."""
    halvings = int(np.abs(x).sum(-1).max(initial=0)).bit_length()
    halvings += 3 * uses("a shorter series and more squarings")
    result = identity = np.eye(x.shape[-1])
    for order in range(19, 0, -1):
        result = identity + x @ result / (order * 2**halvings)
    for _ in range(halvings):
        result = result @ result
    return result


linalg_op(
    "expm",
    expm,
    # Larger entries overflow, or need so many squarings that no digits are left.
    square_matrices(Domain(min=-2, max=2, edges=False)),
    invalid=not_square(),
)


def solved(x: Any, y: Any) -> Any:
    require(y.ndim >= 2, "a matrix of right-hand sides")
    # NumPy 1 takes a right-hand side of one dim fewer for a stack of vectors.
    return np.linalg.solve(x, y[(None,) * (x.ndim - y.ndim)])


def linear_system(domain: Domain, draw: st.DrawFn, dtype: str) -> Args:
    batch, side = draw(BATCH_SHAPES), draw(_SIDES)
    left, right = (draw(broadcastable_to(batch)) for _ in range(2))
    return {
        "x": Slot((*left, side, side), dtype, domain),
        "y": Slot((*right, side, draw(_COLUMNS)), dtype, ORDINARY),
    }


def other_rows(**attributes: Any) -> dict[str, Arguments]:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        x = Slot((2, 2), dtype, matrices.LOWER)
        return {"x": x, "y": Slot((3, 1), dtype, ORDINARY), **attributes}

    return {"contracted dims that differ": arguments}


linalg_op(
    "solve",
    solved,
    partial(linear_system, matrices.INVERTIBLE),
    # Some frameworks take a right-hand side of this shape for a vector to each matrix.
    defined=lambda a: a.y.shape != a.x.shape[:-1] and is_invertible(a),
    invalid=other_rows(),
)


def _triangle(x: Any, upper: bool, unit_diagonal: bool = False) -> Any:
    triangle = np.triu(x, unit_diagonal) if upper else np.tril(x, -unit_diagonal)
    return triangle + np.eye(x.shape[-1]) if unit_diagonal else triangle


def _triangular_system(draw: st.DrawFn, dtype: str) -> Args:
    upper = draw(FLAGS)
    return linear_system(matrices.UPPER if upper else matrices.LOWER, draw, dtype) | {
        "upper": upper
    }


def _solve_triangular(draw: st.DrawFn, dtype: str) -> Args:
    args = _triangular_system(draw, dtype)
    # The other triangle, and a unit diagonal, must not be read.
    if unit := draw(SELDOM):
        args["x"] = Slot(args["x"].shape, dtype, Domain(min=-1, max=1, edges=False))
    return args | {"unit_diagonal": unit}


def _cho_solve(x: Any, y: Any, upper: bool) -> Any:
    lower = adjoint(np.triu(x)) if upper else np.tril(x)
    return solved(adjoint(lower), solved(lower, y))


linalg_op(
    "solve_triangular",
    lambda x, y, **options: solved(_triangle(x, **options), y),
    _solve_triangular,
    defined=lambda a: finite(a.x) and is_well_conditioned(_triangle(a.x, a.upper, a.unit_diagonal)),
    invalid=other_rows(upper=False, unit_diagonal=False),
)
linalg_op(
    "cho_solve",
    _cho_solve,
    _triangular_system,
    # Frameworks differ in whether the zeros of the factor get a gradient.
    no_gradient=("x",),
    # A Cholesky factor has a real diagonal.
    defined=lambda a: is_invertible(a) and not np.diagonal(a.x, 0, -2, -1).imag.any(),
    invalid=other_rows(upper=False),
)


def qr_properties(outputs: Any, **_: Any) -> Any:
    q, r = outputs
    return q @ r, np.swapaxes(q.conj(), -1, -2) @ q, np.tril(r, -1)


def svd_properties(outputs: Any, **_: Any) -> Any:
    u, s, vh = outputs
    product = (u[..., : s.shape[-1]] * s[..., None, :]) @ vh[..., : s.shape[-1], :]
    return product, s, np.swapaxes(u.conj(), -1, -2) @ u, vh @ np.swapaxes(vh.conj(), -1, -2)


def eigh_properties(outputs: Any, **_: Any) -> Any:
    values, vectors = outputs
    inverse = np.swapaxes(vectors.conj(), -1, -2)
    return (vectors * values[..., None, :]) @ inverse, values, inverse @ vectors


def _signs(columns: Any, others: Any) -> Any:
    """A row of the factors, 1 or -1, that turn each of the columns into the other's."""
    return np.where(np.sum(np.conj(columns) * others, -2, keepdims=True).real < 0, -1.0, 1.0)


def _qr_like(outputs: Any, returned: Any) -> tuple:
    signs = _signs(outputs[0], returned[0])
    return outputs[0] * signs, outputs[1] * adjoint(signs)


def _svd_like(outputs: Any, returned: Any) -> tuple:
    signs = _signs(outputs[0], returned[0])
    return outputs[0] * signs, outputs[1], outputs[2] * adjoint(signs)


def _qr_is_smooth(a: Any) -> bool:
    """The first columns must decide all of Q."""
    rows, columns = a.x.shape[-2:]
    return (a.mode == "reduced" or rows <= columns) and is_well_conditioned(a.x[..., :rows])


def _are_apart(a: Any, spectrum: Any) -> bool:
    """Whether each vector is settled but for its sign. A complex one has any phase."""
    least = np.abs(spectrum).max(-1, keepdims=True, initial=0) / 1e3
    return a.x.dtype.kind != "c" and bool((np.abs(np.diff(spectrum)) > least).all())


def _svd_is_smooth(a: Any) -> bool:
    is_thin = not a.full_matrices or a.x.shape[-1] == a.x.shape[-2]
    return is_thin and is_well_conditioned(a.x) and _are_apart(a, matrices.relative_spectrum(a.x))


linalg_op(
    "qr",
    lambda x, mode: tuple(np.linalg.qr(x, mode)),
    oblong_matrices(mode=st.sampled_from(["reduced", "complete"])),
    observe=qr_properties,
    align=_qr_like,
    smooth=_qr_is_smooth,
)
linalg_op(
    "svd",
    lambda x, full_matrices: tuple(np.linalg.svd(x, full_matrices)),
    oblong_matrices(full_matrices=FLAGS),
    returns=("same", "real", "same"),
    observe=svd_properties,
    align=_svd_like,
    smooth=_svd_is_smooth,
)
linalg_op(
    "svdvals", lambda x: np.linalg.svd(x, compute_uv=False), oblong_matrices(), returns="real"
)
linalg_op(
    "eigh",
    lambda x: tuple(np.linalg.eigh(hermitian_part(x))),
    square_matrices(matrices.HERMITIAN),
    returns=("real", "same"),
    observe=eigh_properties,
    align=lambda outputs, returned: (outputs[0], outputs[1] * _signs(outputs[1], returned[1])),
    smooth=lambda a: _are_apart(a, np.linalg.eigvalsh(widen(a.x))),
    defined=lambda a: matrices.is_hermitian(a.x),
    invalid=not_square(),
)
linalg_op(
    "eigvalsh",
    lambda x: np.linalg.eigvalsh(hermitian_part(x)),
    square_matrices(matrices.HERMITIAN),
    returns="real",
    defined=lambda a: matrices.is_hermitian(a.x) and _stays_hermitian(a),
    invalid=not_square(),
)


def _has_clear_rank(a: Any) -> bool:
    """No singular value is near the cutoff. Derivatives also assume that it drops nothing real."""
    spectrum = matrices.relative_spectrum(a.x)
    strict = -1.0 if a.derivative in SECOND_ORDER else 1e-12
    negligible = a.rtol / 2 if a.derivative is None else strict
    full = a.derivative is None or spectrum[..., :1].all()
    return bool(full and ((spectrum > 2 * a.rtol) | (spectrum < negligible)).all())


linalg_op(
    "pinv",
    lambda x, rtol: np.linalg.pinv(x, rtol),
    oblong_matrices(rtol=_CUTOFFS),
    defined=_has_clear_rank,
)
linalg_op(
    "matrix_rank",
    lambda x, rtol: np.sum(matrices.relative_spectrum(x) > rtol, -1),
    oblong_matrices(rtol=_CUTOFFS),
    returns="like_reference",
    exact=True,
    differentiable=False,
    defined=_has_clear_rank,
)
