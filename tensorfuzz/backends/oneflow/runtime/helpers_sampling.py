"""Seeding OneFlow's global generator."""

from collections.abc import Callable

import oneflow as flow


def four_draws(seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    flow.manual_seed(seed)
    first, second = draw(), draw()
    flow.manual_seed(seed)
    again = draw()
    flow.manual_seed(seed + 1)
    return first, second, again, draw()
