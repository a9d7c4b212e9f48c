"""Seeding MLX's global generator."""

from functools import partial

import mlx.core as mx

from tensorfuzz.backends.seeding import seeded_draws

four_draws = partial(seeded_draws, mx.random.seed)
