"""Calling Keras' layers with given tensors as their weights, so that gradients reach those."""

import functools
from typing import Any

import tensorflow as tf

from tensorfuzz.backends.tensorflow.runtime.derivatives import reverse


@functools.lru_cache(maxsize=64)
def new_layer(kind: Any, shape: tuple, both_ways: bool = False, **options: Any) -> Any:
    """A built layer. Its own variables are never read, so they stay out of any graph."""
    with tf.init_scope():
        layer = kind(**options)
        if both_ways:
            layer = tf.keras.layers.Bidirectional(layer, dtype=options["dtype"])
        layer.build(shape)
    return layer


def call_layer(layer: Any, weights: list, x: Any, **options: Any) -> tuple:
    """The output, and the weights as the call left them. A weight that is None is left out."""
    given = [weight for weight in weights if weight is not None]
    pairs = list(zip(layer.weights, given, strict=True))
    with tf.keras.StatelessScope(pairs, initialize_variables=False) as scope:
        output = layer(x, **options)
    return output, [scope.get_current_value(variable) for variable, _ in pairs]


def _cell_weights(kind: Any, weights: tuple, cell: int) -> list:
    w_ih, w_hh, b_ih, b_hh = (tensors and tensors[cell] for tensors in weights[:4])
    kernels = [tf.transpose(w_ih), tf.transpose(w_hh)]
    if kind is not tf.keras.layers.GRU:
        return kernels if b_ih is None else [*kernels, b_ih + b_hh]
    # Keras puts the update gate before the reset gate.
    thirds = [
        tf.split(w, 3, -1) for w in kernels + ([] if b_ih is None else [tf.stack([b_ih, b_hh])])
    ]
    return [tf.concat([update, reset, new], -1) for reset, update, new in thirds]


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
    options |= {"units": hidden_size, "use_bias": bool(weights[2]), "dtype": x.dtype.name}
    options |= {"return_sequences": True, "return_state": True, "recurrent_initializer": "zeros"}
    x = x if batch_first else tf.transpose(x, [1, 0, 2])
    directions, finals = 1 + bidirectional, []
    for first in range(0, num_layers * directions, directions):
        cells = range(first, first + directions)
        layer = new_layer(kind, (None, None, weights[0][first].shape[1]), bidirectional, **options)
        given = [weight for cell in cells for weight in _cell_weights(kind, weights, cell)]
        initial = None if state[0] is None else [part[cell] for cell in cells for part in state]
        (x, *final), _ = call_layer(layer, given, x, initial_state=initial, training=training)
        finals += final
    output = x if batch_first else tf.transpose(x, [1, 0, 2])
    return output, *(tf.stack(finals[part :: len(state)]) for part in range(len(state)))


def run_dropout(layer: Any, x: Any, upstream: Any, training: bool) -> tuple:
    outputs, gradients = reverse(lambda x: (layer(x, training=training),), [x], [0], [upstream])
    # At a rate of 1 the output does not depend on x, and no gradient means zeros.
    return outputs[0], tf.zeros_like(x) if gradients[0] is None else gradients[0]


def run_linear(x: Any, weight: Any, bias: Any) -> Any:
    outputs, inputs = weight.shape
    options = {"units": outputs, "use_bias": bias is not None, "dtype": x.dtype.name}
    layer = new_layer(tf.keras.layers.Dense, (None, inputs), **options)
    return call_layer(layer, [tf.transpose(weight), bias], x)[0]


def run_conv(
    x: Any, weight: Any, bias: Any, groups: int, stride: tuple, padding: Any, dilation: tuple
) -> Any:
    outputs, inputs, *kernel = weight.shape
    space = list(range(2, 2 + len(kernel)))
    layer = new_layer(
        getattr(tf.keras.layers, f"Conv{len(kernel)}D"),
        (None, *[None] * len(kernel), inputs * groups),
        filters=outputs,
        kernel_size=tuple(kernel),
        strides=stride,
        padding="same" if padding == "same" else "valid",
        dilation_rate=dilation,
        groups=groups,
        use_bias=bias is not None,
        dtype=x.dtype.name,
    )
    x = tf.transpose(x, [0, *space, 1])
    if padding != "same":
        # Keras leaves explicit padding to a step of its own.
        x = tf.pad(x, [(margin, margin) for margin in (0, *padding, 0)])
    output, _ = call_layer(layer, [tf.transpose(weight, [*space, 1, 0]), bias], x)
    return tf.transpose(output, [0, space[-1], *range(1, space[-1])])


def run_layer_norm(x: Any, weight: Any, bias: Any, dims: int, eps: float) -> Any:
    affine, axis = weight is not None, tuple(range(-dims, 0))
    shape = (*[None] * (len(x.shape) - dims), *(weight.shape if affine else x.shape[-dims:]))
    options = {"epsilon": eps, "center": affine, "scale": affine, "dtype": x.dtype.name}
    layer = new_layer(tf.keras.layers.LayerNormalization, shape, axis=axis, **options)
    return call_layer(layer, [weight, bias], x)[0]


def run_batch_norm(
    x: Any,
    weight: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple:
    affine, shape = weight is not None, (None, x.shape[1], *[None] * (len(x.shape) - 2))
    options = {"epsilon": eps, "center": affine, "scale": affine, "dtype": x.dtype.name}
    kind = tf.keras.layers.BatchNormalization
    layer = new_layer(kind, shape, axis=1, momentum=1 - momentum, **options)
    output, after = call_layer(layer, [weight, bias, mean, variance], x, training=training)
    return output, *map(tf.stop_gradient, after[-2:])


def run_embedding(weight: Any, indices: Any) -> Any:
    options = dict(zip(("input_dim", "output_dim"), weight.shape), dtype=weight.dtype.name)
    return call_layer(new_layer(tf.keras.layers.Embedding, (None,), **options), [weight], indices)[
        0
    ]
