"""Seeding TensorFlow's global generator."""

from collections.abc import Callable

import tensorflow as tf


def four_draws(seed: int, draw: Callable) -> tuple:
    """Two draws in a row, the first again, and one from another seed."""
    tf.random.set_seed(seed)
    first, second = draw(), draw()
    tf.random.set_seed(seed)
    again = draw()
    tf.random.set_seed(seed + 1)
    return first, second, again, draw()
