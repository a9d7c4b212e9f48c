"""Making NumPy's generators."""

from collections.abc import Callable

import numpy as np


def four_draws(seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    first, same, other = (np.random.default_rng(one) for one in (seed, seed, seed + 1))
    return draw(first), draw(first), draw(same), draw(other)
