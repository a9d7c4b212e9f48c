"""The directions in which forward-mode and second derivatives are taken."""

from __future__ import annotations

import numpy as np

from tensorfuzz.model.case import Tensor
from tensorfuzz_strategies.numerics import COMPLEX, as_real, cast, widen

_rng = np.random.default_rng(0)
_FACTORS = _rng.uniform(0.5, 1, 8191) * _rng.choice([-1, 1], 8191)


def tangent_for(tensor: Tensor, salt: int) -> Tensor:
    """A tangent in proportion to each element, and of about 1 at a zero.

    Equal elements get equal tangents, so a symmetric matrix stays symmetric and a tie stays a tie.
    """
    values = as_real(widen(tensor.values))
    groups = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    tangent = _FACTORS[(groups + 997 * salt) % len(_FACTORS)] * sizes
    if tensor.dtype in COMPLEX:
        tangent = tangent[..., 0] + 1j * tangent[..., 1]
    return Tensor(cast(tangent, tensor.dtype))
