"""Running torch.optim over a sequence of gradients."""

from functools import partial

import torch

from tensorfuzz.backends.torch_like.runtime import call_optimizer

optimize = partial(call_optimizer, torch.nn.Parameter)
