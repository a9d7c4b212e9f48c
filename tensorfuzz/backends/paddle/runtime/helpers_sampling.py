"""Seeding Paddle's global generator."""

from functools import partial

import paddle

from tensorfuzz.backends.seeding import seeded_draws

four_draws = partial(seeded_draws, paddle.seed)
