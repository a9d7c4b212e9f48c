"""Calling torch.nn layers with given tensors as their parameters, so that gradients reach those."""

from functools import partial
from typing import Any

import torch

from tensorfuzz.backends.torch.runtime.derivatives import reverse
from tensorfuzz.backends.torch_like.runtime import (
    call_batch_norm,
    call_conv,
    call_embedding,
    call_layer_norm,
    call_linear,
    call_recurrent,
)


def call_layer(layer: Any, *inputs: Any, training: bool = True, **parameters: Any) -> Any:
    given = {name: tensor for name, tensor in parameters.items() if tensor is not None}
    return torch.func.functional_call(layer.train(training), given, inputs)


run_linear = partial(call_linear, call_layer, torch.nn, device="meta")
run_conv = partial(call_conv, call_layer, torch.nn, device="meta")
run_layer_norm = partial(call_layer_norm, call_layer, torch.nn, device="meta")
run_batch_norm = partial(call_batch_norm, call_layer, torch.nn)
run_embedding = partial(call_embedding, call_layer, torch.nn, device="meta")
run_recurrent = partial(call_recurrent, call_layer, device="meta")


def run_dropout(layer: Any, x: Any, upstream: Any, training: bool, seed: int) -> tuple:
    torch.manual_seed(seed)
    outputs, gradients = reverse(lambda x: (layer.train(training)(x),), [x], [0], [upstream])
    return outputs[0], gradients[0]
