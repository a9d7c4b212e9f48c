"""Running MLX's optimizers over a sequence of gradients."""

from typing import Any

import mlx.optimizers as optim


def optimize(
    kind: Any,
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    **options: Any,
) -> list:
    """Each parameter has an optimizer of its own, since MLX's have no groups."""
    results, settings = [], groups or [(1, weight_decay)] * len(params)
    for param, sequence, (factor, decay) in zip(params, grads, settings):
        decays = {"weight_decay": decay} if kind in (optim.SGD, optim.AdamW) else {}
        optimizer, tree = kind(lr * factor, **decays, **options), {"param": param}
        for gradient in sequence:
            tree = optimizer.apply_gradients({"param": gradient}, tree)
        results.append(tree["param"])
    return results
