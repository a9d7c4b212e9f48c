"""Calling torch.nn layers with given tensors as their parameters, so that gradients reach those."""

from functools import partial
from typing import Any

import torch

from tensorfuzz.backends.torch.runtime.derivatives import reverse
from tensorfuzz.backends.torch_like.runtime import call_recurrent


def call_layer(layer: Any, *inputs: Any, training: bool = True, **parameters: Any) -> Any:
    given = {name: tensor for name, tensor in parameters.items() if tensor is not None}
    return torch.func.functional_call(layer.train(training), given, inputs)


run_recurrent = partial(call_recurrent, call_layer, device="meta")


def run_dropout(layer: Any, x: Any, upstream: Any, training: bool, seed: int) -> tuple:
    torch.manual_seed(seed)
    outputs, gradients = reverse(lambda x: (layer.train(training)(x),), [x], [0], [upstream])
    return outputs[0], gradients[0]


def run_linear(x: Any, weight: Any, bias: Any) -> Any:
    outputs, inputs = map(int, weight.shape)
    layer = torch.nn.Linear(inputs, outputs, bias is not None, device="meta")
    return call_layer(layer, x, weight=weight, bias=bias)


def run_conv(x: Any, weight: Any, bias: Any, groups: int, **options: Any) -> Any:
    outputs, inputs, *kernel = map(int, weight.shape)
    kind = getattr(torch.nn, f"Conv{len(kernel)}d")
    options |= {"groups": groups, "bias": bias is not None}
    layer = kind(inputs * groups, outputs, tuple(kernel), **options, device="meta")
    return call_layer(layer, x, weight=weight, bias=bias)


def run_layer_norm(x: Any, weight: Any, bias: Any, dims: int, eps: float) -> Any:
    shape = tuple(map(int, x.shape[-dims:] if weight is None else weight.shape))
    layer = torch.nn.LayerNorm(shape, eps, weight is not None, device="meta")
    return call_layer(layer, x, weight=weight, bias=bias)


def run_batch_norm(
    x: Any, weight: Any, bias: Any, mean: Any, variance: Any, training: bool, **options: Any
) -> tuple:
    kind = getattr(torch.nn, f"BatchNorm{max(x.ndim - 2, 1)}d")
    layer = kind(x.shape[1], affine=weight is not None, **options).to(x.device)
    running = {
        "running_mean": mean.contiguous().clone(),
        "running_var": variance.contiguous().clone(),
    }
    output = call_layer(layer, x, training=training, weight=weight, bias=bias, **running)
    return output, *running.values()


def run_embedding(weight: Any, indices: Any, padding_idx: int | None) -> Any:
    layer = torch.nn.Embedding(*map(int, weight.shape), padding_idx, device="meta")
    return call_layer(layer, indices, weight=weight)
