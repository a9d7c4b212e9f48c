"""Calling OneFlow's layers with given tensors as parameters, so that gradients reach those."""

from functools import partial
from typing import Any

import oneflow as flow

from tensorfuzz.backends.oneflow.runtime.derivatives import reverse
from tensorfuzz.backends.torch_like.runtime import (
    call_batch_norm,
    call_conv,
    call_embedding,
    call_layer_norm,
    call_linear,
    call_recurrent,
)


def call_layer(layer: Any, *inputs: Any, training: bool = True, **parameters: Any) -> Any:
    # An instance attribute hides the parameter or buffer of the same name.
    vars(layer).update({name: tensor for name, tensor in parameters.items() if tensor is not None})
    return layer.train(training)(*inputs)


run_linear = partial(call_linear, call_layer, flow.nn)
run_conv = partial(call_conv, call_layer, flow.nn)
run_layer_norm = partial(call_layer_norm, call_layer, flow.nn)
run_batch_norm = partial(call_batch_norm, call_layer, flow.nn)
run_embedding = partial(call_embedding, call_layer, flow.nn)
run_recurrent = partial(call_recurrent, call_layer)


def run_dropout(layer: Any, x: Any, upstream: Any, training: bool, seed: int) -> tuple:
    flow.manual_seed(seed)
    outputs, gradients = reverse(lambda x: (layer.train(training)(x),), [x], [0], [upstream])
    return outputs[0], gradients[0]
