"""Running torch.optim over a sequence of gradients."""

from typing import Any

import torch


def optimize(
    kind: Any,
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    **options: Any,
) -> list:
    trained = [torch.nn.Parameter(param.clone()) for param in params]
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
