"""Seeding Paddle's global generator."""

from collections.abc import Callable

import paddle


def four_draws(seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    paddle.seed(seed)
    first, second = draw(), draw()
    paddle.seed(seed)
    again = draw()
    paddle.seed(seed + 1)
    return first, second, again, draw()
