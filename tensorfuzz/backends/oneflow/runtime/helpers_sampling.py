"""Seeding OneFlow's global generator."""

from functools import partial

import oneflow as flow

from tensorfuzz.backends.seeding import seeded_draws

four_draws = partial(seeded_draws, flow.manual_seed)
