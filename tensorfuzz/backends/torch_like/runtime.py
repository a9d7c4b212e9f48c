"""Running layers and optimizers, in either framework. Repro scripts quote this."""

from collections.abc import Callable
from typing import Any


def call_linear(call_layer: Callable, nn: Any, x: Any, weight: Any, bias: Any, **place: Any) -> Any:
    outputs, inputs = map(int, weight.shape)
    layer = nn.Linear(inputs, outputs, bias is not None, **place)
    return call_layer(layer, x, weight=weight, bias=bias)


def call_conv(
    call_layer: Callable, nn: Any, x: Any, weight: Any, bias: Any, groups: int, **options: Any
) -> Any:
    outputs, inputs, *kernel = map(int, weight.shape)
    kind = getattr(nn, f"Conv{len(kernel)}d")
    options |= {"groups": groups, "bias": bias is not None}
    layer = kind(inputs * groups, outputs, tuple(kernel), **options)
    return call_layer(layer, x, weight=weight, bias=bias)


def call_layer_norm(
    call_layer: Callable,
    nn: Any,
    x: Any,
    weight: Any,
    bias: Any,
    dims: int,
    eps: float,
    **place: Any,
) -> Any:
    shape = tuple(map(int, x.shape[-dims:] if weight is None else weight.shape))
    layer = nn.LayerNorm(shape, eps, weight is not None, **place)
    return call_layer(layer, x, weight=weight, bias=bias)


def call_batch_norm(
    call_layer: Callable,
    nn: Any,
    x: Any,
    weight: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    training: bool,
    **options: Any,
) -> tuple:
    kind = getattr(nn, f"BatchNorm{max(x.ndim - 2, 1)}d")
    layer = kind(x.shape[1], affine=weight is not None, **options).to(x.device)
    running = {
        "running_mean": mean.contiguous().clone(),
        "running_var": variance.contiguous().clone(),
    }
    output = call_layer(layer, x, training=training, weight=weight, bias=bias, **running)
    return output, *running.values()


def call_embedding(
    call_layer: Callable, nn: Any, weight: Any, indices: Any, padding_idx: int | None, **place: Any
) -> Any:
    layer = nn.Embedding(*map(int, weight.shape), padding_idx, **place)
    return call_layer(layer, indices, weight=weight)


def call_recurrent(
    call_layer: Callable,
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
    options |= {"bidirectional": bidirectional, "batch_first": batch_first}
    layer = kind(
        int(weights[0][0].shape[1]), hidden_size, num_layers, bias=bool(weights[2]), **options
    )
    cells = [
        f"l{i}{end}" for i in range(num_layers) for end in ("", "_reverse")[: 1 + bidirectional]
    ]
    parameters = {
        f"{name}_{cell}": tensor
        for name, tensors in zip(
            ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"), weights
        )
        for cell, tensor in zip(cells, tensors or ())
    }
    initial = state[0] if state[0] is None or len(state) == 1 else state
    output, final = call_layer(layer, x, initial, training=training, **parameters)
    return (output, *final) if len(state) > 1 else (output, final)


def call_optimizer(
    parameter: Callable,
    kind: Any,
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    **options: Any,
) -> list:
    trained = [parameter(param.clone()) for param in params]
    grouped = [
        {"params": [param], "lr": lr * factor, "weight_decay": decay}
        for param, (factor, decay) in zip(trained, groups or ())
    ]
    optimizer = kind(grouped or trained, lr=lr, weight_decay=weight_decay, **options)
    for step in range(len(grads[0])):
        for param, sequence in zip(trained, grads):
            param.grad = sequence[step].clone()
        optimizer.step()
    return trained
