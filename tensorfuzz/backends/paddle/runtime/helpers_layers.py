"""Calling Paddle's layers with given tensors as their parameters, so that gradients reach those."""

from typing import Any

import paddle
from paddle.base.dygraph.base import to_static_mode_guard

from tensorfuzz.backends.paddle.runtime.derivatives import reverse


@paddle.jit.not_to_static
def new_layer(kind: Any, arguments: tuple, options: dict, training: bool, **given: Any) -> Any:
    """`given` holds, by the name of a parameter, one tensor for each sublayer that has one."""
    # A layer is made in dynamic mode, as a user's is, even while a static graph is being built.
    with to_static_mode_guard(False), paddle.base.dygraph.guard():
        layer = kind(*arguments, **options)
    parts = layer.sublayers(include_self=True)
    owned = [(part, name, old) for part in parts for name, old in part._parameters.items()]
    new: dict[int, Any] = {}
    for name, tensors in given.items():
        olds = [old for _, own, old in owned if own == name and old is not None]
        new |= {id(old): tensor for old, tensor in zip(olds, tensors or ()) if tensor is not None}
    for part, name, old in owned:
        if old is not None:
            del part._parameters[name]
            if id(old) not in new:
                new[id(old)] = paddle.assign(old.numpy()).astype(next(iter(new.values())).dtype)
            vars(part)[name] = new[id(old)]
    # The fused recurrent kernel has its own list of the weights, and a buffer.
    if "_all_weights" in vars(layer):
        layer._all_weights = [new.get(id(old)) for old in layer._all_weights]
        if not paddle.in_dynamic_mode():
            layer._buffers.clear()
            vars(layer)["_dropout_state"] = paddle.zeros([0], "uint8")
    # `eval()` would also switch the whole process out of training.
    for part in parts:
        part.training = training
    return layer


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
    given = dict(zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_ho"), weights))
    given["weight_ho"] = [weight.T for weight in given.get("weight_ho") or ()]
    options["bias_ih_attr"] = options["bias_hh_attr"] = None if given["bias_ih"] else False
    direction = "bidirect" if bidirectional else "forward"
    arguments = (weights[0][0].shape[1], hidden_size, num_layers, direction, not batch_first)
    layer = new_layer(kind, arguments, options, training, **given)
    output, final = layer(x, state[0] if state[0] is None or len(state) == 1 else state)
    return (output, *final) if len(state) > 1 else (output, final)


def run_dropout(p: float, x: Any, upstream: Any, training: bool, seed: int) -> tuple:
    paddle.seed(seed)
    layer = new_layer(paddle.nn.Dropout, (p,), {}, training)
    outputs, gradients = reverse(lambda x: (layer(x),), [x], [0], [upstream])
    return outputs[0], gradients[0]


def _layer_with(kind: Any, arguments: tuple, weight: Any, bias: Any, **options: Any) -> Any:
    options["weight_attr"] = False if weight is None else None
    options["bias_attr"] = False if bias is None else None
    return new_layer(kind, arguments, options, True, weight=[weight], bias=[bias])


def run_linear(x: Any, weight: Any, bias: Any) -> Any:
    return _layer_with(paddle.nn.Linear, tuple(weight.shape[::-1]), weight.T, bias)(x)


def run_conv(x: Any, weight: Any, bias: Any, groups: int, **options: Any) -> Any:
    kind = (paddle.nn.Conv1D, paddle.nn.Conv2D, paddle.nn.Conv3D)[weight.ndim - 3]
    arguments = (weight.shape[1] * groups, weight.shape[0], list(weight.shape[2:]))
    return _layer_with(kind, arguments, weight, bias, groups=groups, **options)(x)


def run_layer_norm(x: Any, weight: Any, bias: Any, dims: int, eps: float) -> Any:
    shape = list(x.shape[-dims:] if weight is None else weight.shape)
    if weight is not None:
        weight, bias = weight.flatten(), bias.flatten()
    return _layer_with(paddle.nn.LayerNorm, (shape, eps), weight, bias)(x)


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
    kind = getattr(paddle.nn, f"BatchNorm{max(x.ndim - 2, 1)}D")
    attribute = False if weight is None else None
    arguments = (x.shape[1], 1 - momentum, eps, attribute, attribute)
    mean, variance = mean.contiguous().clone(), variance.contiguous().clone()
    running = {"_mean": [mean], "_variance": [variance]}
    layer = new_layer(kind, arguments, {}, training, weight=[weight], bias=[bias], **running)
    return layer(x), mean, variance


def run_embedding(weight: Any, indices: Any, padding_idx: int | None) -> Any:
    arguments = (*weight.shape, padding_idx)
    return new_layer(paddle.nn.Embedding, arguments, {}, True, weight=[weight])(indices)
