"""Drawing from a global generator. Workers run this and repro scripts quote it."""

from collections.abc import Callable


def seeded_draws(set_seed: Callable, seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    set_seed(seed)
    first, second = draw(), draw()
    set_seed(seed)
    again = draw()
    set_seed(seed + 1)
    return first, second, again, draw()
