"""Running Keras' optimizers over a sequence of gradients."""

from typing import Any

import tensorflow as tf


def optimize(
    kind: Any,
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    **options: Any,
) -> list:
    if groups:
        # In Keras, each group of parameters takes an optimizer of its own.
        return [
            optimize(kind, [param], [sequence], lr * factor, decay, None, **options)[0]
            for param, sequence, (factor, decay) in zip(params, grads, groups)
        ]
    trained = [tf.keras.Variable(param, dtype=param.dtype.name) for param in params]
    # No decay is spelled None, except to AdamW.
    decay = weight_decay if weight_decay or kind is tf.keras.optimizers.AdamW else None
    optimizer = kind(learning_rate=lr, weight_decay=decay, **options)
    for step in range(len(grads[0])):
        optimizer.apply([sequence[step] for sequence in grads], trained)
    return [tf.convert_to_tensor(variable.value) for variable in trained]
