"""Seeding TensorFlow's global generator."""

from functools import partial

import tensorflow as tf

from tensorfuzz.backends.seeding import seeded_draws

four_draws = partial(seeded_draws, tf.random.set_seed)
