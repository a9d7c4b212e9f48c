"""Running JAX's optimizers over a sequence of gradients."""

from typing import Any


def optimize(
    name: str, params: list, grads: list, lr: float, groups: tuple | None, **options: Any
) -> list:
    from jax.example_libraries import optimizers

    results = []
    for param, sequence, (factor, _) in zip(params, grads, groups or [(1, 0)] * len(params)):
        start, update, read = getattr(optimizers, name)(lr * factor, **options)
        state = start(param)
        for step in range(len(sequence)):
            state = update(step, sequence[step], state)
        results.append(read(state))
    return results
