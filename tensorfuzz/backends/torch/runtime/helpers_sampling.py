"""Seeding PyTorch's global generator."""

from collections.abc import Callable

import torch


def four_draws(seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    torch.manual_seed(seed)
    first, second = draw(), draw()
    torch.manual_seed(seed)
    again = draw()
    torch.manual_seed(seed + 1)
    return first, second, again, draw()
