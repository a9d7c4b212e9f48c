"""Making JAX's keys."""

from collections.abc import Callable

import jax


def four_draws(seed: int, draw: Callable) -> tuple:
    """Draws from two keys of one split, the first again, and one from another seed."""
    keys = [jax.random.split(jax.random.key(one)) for one in (seed, seed, seed + 1)]
    return draw(keys[0][0]), draw(keys[0][1]), draw(keys[1][0]), draw(keys[2][0])
