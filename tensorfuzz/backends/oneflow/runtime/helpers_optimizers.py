"""Running oneflow.optim over a sequence of gradients."""

from functools import partial

import oneflow as flow

from tensorfuzz.backends.torch_like.runtime import call_optimizer

optimize = partial(call_optimizer, flow.nn.Parameter)
