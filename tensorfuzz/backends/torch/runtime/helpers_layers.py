"""Calling torch.nn layers with given tensors as their parameters, so that gradients reach those."""

from typing import Any

import torch


def call_layer(layer: Any, *inputs: Any, training: bool = True, **parameters: Any) -> Any:
    given = {name: tensor for name, tensor in parameters.items() if tensor is not None}
    return torch.func.functional_call(layer.train(training), given, inputs)


def run_recurrent(
    kind: Any,
    x: Any,
    state: tuple,
    weights: tuple,
    hidden_size: int,
    num_layers: int,
    bidirectional: bool,
    batch_first: bool,
    training: bool,
    **options: Any,
) -> tuple:
    options |= {"bidirectional": bidirectional, "batch_first": batch_first, "device": "meta"}
    layer = kind(
        int(weights[0][0].shape[1]), hidden_size, num_layers, bias=bool(weights[2]), **options
    )
    cells = [f"l{i}{end}" for i in range(num_layers) for end in ("", "_reverse")[: 1 + bidirectional]]
    parameters = {
        f"{name}_{cell}": tensor
        for name, tensors in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"), weights)
        for cell, tensor in zip(cells, tensors or ())
    }
    initial = state[0] if state[0] is None or len(state) == 1 else state
    output, final = call_layer(layer, x, initial, training=training, **parameters)
    return (output, *final) if len(state) > 1 else (output, final)
