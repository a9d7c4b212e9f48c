"""The accuracy of LAPACK's geev, which balances a matrix before it looks for eigenvalues."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg import matrix_balance

from tensorfuzz.model.limit import Limit, times_the_bound
from tensorfuzz_strategies.numerics import widen


def _imbalance(a: Any) -> float:
    """The largest ratio of two of the factors that give rows and columns like norms."""
    side, ratios = a.x.shape[-1], [1.0]
    for matrix in widen(a.x).reshape(-1, side, side) if a.x.size else ():
        # Some versions of LAPACK count the diagonal in those norms, and some do not.
        for counted in (matrix, matrix * (1 - np.eye(side))):
            factors = matrix_balance(counted, separate=True)[1][0]
            ratios.append(factors.max() / factors.min())
    return max(ratios)


def balancing(source: str) -> Limit:
    """geev is stable for the balanced matrix, and scaling back grows its errors by that ratio."""
    reason = "errors that grow when a balanced matrix is scaled back"
    return Limit(reason, lambda a: _imbalance(a) > 1, times_the_bound(_imbalance), source=source)
