"""Seeding PyTorch's global generator."""

from functools import partial

import torch

from tensorfuzz.backends.seeding import seeded_draws

four_draws = partial(seeded_draws, torch.manual_seed)
