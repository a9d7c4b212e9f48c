"""Calling Paddle's layers with given tensors as their parameters, so that gradients reach those."""

from typing import Any

import paddle


@paddle.jit.not_to_static
def new_layer(kind: Any, *arguments: Any, **options: Any) -> Any:
    """A layer made in dynamic mode, as a user's is, even while a static graph is being built."""
    with paddle.base.dygraph.guard():
        return kind(*arguments, **options)


@paddle.jit.not_to_static
def _replace_parameters(layer: Any, pairs: list) -> None:
    given = {id(old): new for old, new in pairs if new is not None}
    for part in layer.sublayers(include_self=True):
        for name, old in list(part._parameters.items()):
            if id(old) in given:
                del part._parameters[name]
                vars(part)[name] = given[id(old)]
    # The fused recurrent kernel reads its weights from this list.
    if hasattr(layer, "_all_weights"):
        layer._all_weights = [given.get(id(old), old) for old in layer._all_weights]


@paddle.jit.not_to_static
def _recurrent_pairs(layer: Any, weights: tuple) -> list:
    cells = [part for part in layer.sublayers() if isinstance(part, paddle.nn.RNNCellBase)]
    names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_ho")
    return [
        (getattr(cell, name), tensor.T if name == "weight_ho" else tensor)
        for name, tensors in zip(names, weights)
        for cell, tensor in zip(cells, tensors or ())
    ]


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
    bias = None if weights[2] else False
    layer = new_layer(
        kind,
        weights[0][0].shape[1],
        hidden_size,
        num_layers,
        direction="bidirect" if bidirectional else "forward",
        time_major=not batch_first,
        bias_ih_attr=bias,
        bias_hh_attr=bias,
        **options,
    )
    _replace_parameters(layer, _recurrent_pairs(layer, weights))
    _set_training(layer, training)
    output, final = layer(x, state[0] if state[0] is None or len(state) == 1 else state)
    return (output, *final) if len(state) > 1 else (output, final)


@paddle.jit.not_to_static
def _set_training(layer: Any, training: bool) -> None:
    # `eval()` would also switch the whole process out of training.
    for part in layer.sublayers(include_self=True):
        part.training = training
