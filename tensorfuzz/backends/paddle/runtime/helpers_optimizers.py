"""Running paddle.optimizer over a sequence of gradients."""

from typing import Any

import paddle


def optimize(
    kind: Any,
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    **options: Any,
) -> list:
    trained = [paddle.create_parameter(param.shape, param.dtype) for param in params]
    for parameter, value in zip(trained, params):
        parameter.set_value(value.numpy())
    # A group's learning rate is a factor for the optimizer's own.
    grouped = [
        {"params": [param], "learning_rate": factor, "weight_decay": decay}
        for param, (factor, decay) in zip(trained, groups or ())
    ]
    optimizer = kind(lr, parameters=grouped or trained, weight_decay=weight_decay, **options)
    for step in range(len(grads[0])):
        optimizer.clear_grad(set_to_zero=False)
        for param, sequence in zip(trained, grads):
            (param * sequence[step]).sum().backward()
        optimizer.step()
    return trained
