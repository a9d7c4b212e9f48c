"""Domains of matrices on which factorisations and solvers are well posed.

Each transform leaves alone what already has its property, as the shrinker needs.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import widen

# Beyond this a single-precision answer has too few digits to be judged.
_WORST_CONDITION = 1e3


def adjoint(x: Any) -> Any:
    return np.conj(np.swapaxes(x, -1, -2))


def hermitian_part(x: Any) -> Any:
    return (x + adjoint(x)) / 2


def is_hermitian(x: Any) -> bool:
    return bool(np.array_equal(x, adjoint(x)))


def relative_spectrum(x: Any) -> Any:
    """Singular values as shares of each matrix's largest."""
    values = np.linalg.svd(widen(x), compute_uv=False)
    return values / np.where(values[..., :1] > 0, values[..., :1], 1)


def is_well_conditioned(x: Any) -> bool:
    return bool((relative_spectrum(x) * _WORST_CONDITION > 1).all())


def is_positive_definite(x: Any) -> bool:
    if not (is_hermitian(x) and is_well_conditioned(x)):
        return False
    return bool((np.linalg.eigvalsh(widen(x)) > 0).all())


def _dominant(x: Any) -> Any:
    """With a positive diagonal that outweighs the rest of each row."""
    heaviest = np.abs(x).sum(-1).max(-1, initial=0)[..., None, None]
    return x + np.eye(x.shape[-1]) * np.where(heaviest > 0, 1.25 * heaviest, 1)


def _hermitian(x: Any) -> Any:
    # Adding 0 turns the negative zeros of a conjugate positive.
    return np.tril(x, -1) + adjoint(np.tril(x, -1)) + np.eye(x.shape[-1]) * x.real + 0.0


def _positive_definite(x: Any) -> Any:
    x = _hermitian(x)
    return x if is_positive_definite(x) else _dominant(x)


def _invertible(x: Any) -> Any:
    return x if is_well_conditioned(x) else _dominant(x)


def _with_positive_diagonal(x: Any) -> Any:
    return _invertible(np.where(np.eye(x.shape[-1], dtype=bool), np.abs(x.real), x))


def _with_repeated_rows(x: Any) -> Any:
    """Exactly rank-deficient: the last rows repeat the first."""
    rows = x.shape[-2]
    return x[..., np.arange(rows) % max(min(x.shape[-2:]) // 2, 1), :]


def _squares(transform: Any) -> Domain:
    """The shrinker also asks about slices that are not square. The reference refuses those."""

    def if_square(x: Any) -> Any:
        return transform(x) if x.ndim > 1 and x.shape[-1] == x.shape[-2] else x

    return Domain(edges=False, transform=if_square)


HERMITIAN = _squares(_hermitian)
POSITIVE_DEFINITE = _squares(_positive_definite)
INVERTIBLE = _squares(_invertible)
LOWER = _squares(lambda x: _invertible(np.tril(x)))
UPPER = _squares(lambda x: _invertible(np.triu(x)))
LOWER_FACTOR = _squares(lambda x: _with_positive_diagonal(np.tril(x)))
UPPER_FACTOR = _squares(lambda x: _with_positive_diagonal(np.triu(x)))
LOW_RANK = Domain(edges=False, transform=_with_repeated_rows)
