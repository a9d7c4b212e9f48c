"""Checking FastEstimator's ModelOp with `intermediate_layers`. Run: tox -e fastestimator"""

import fastestimator as fe
import numpy as np
import pytest
import tensorflow as tf
import torch
from fastestimator.op.tensorop.model import ModelOp
from hypothesis import settings

import tensorfuzz

_rng = np.random.default_rng(0)
W1, W2 = (_rng.normal(size=shape).astype(np.float32) for shape in ((4, 3), (3, 2)))


def reference(x):
    hidden = np.tanh(x @ W1)
    return hidden @ W2, hidden


def keras_model():
    x = tf.keras.Input((4,))
    hidden = tf.keras.layers.Dense(3, "tanh", use_bias=False, name="hidden")(x)
    model = tf.keras.Model(x, tf.keras.layers.Dense(2, use_bias=False)(hidden))
    model.set_weights([W1, W2])
    return model


def torch_model():
    model = torch.nn.Sequential()
    model.add_module("first", torch.nn.Linear(4, 3, bias=False))
    model.add_module("hidden", torch.nn.Tanh())
    model.add_module("last", torch.nn.Linear(3, 2, bias=False))
    model.load_state_dict({"first.weight": torch.tensor(W1.T), "last.weight": torch.tensor(W2.T)})
    return model


def check_model_op(make_model, layer, target):
    model = fe.build(make_model, optimizer_fn=None)
    op = ModelOp(model, inputs="x", outputs=["y", "hidden"], intermediate_layers=layer)
    op.build(*(("torch", torch.device("cpu")) if target == "torch" else ("tf",)))
    tensorfuzz.check(
        lambda x: op.forward(x, {"mode": "eval", "epoch": 1}),
        reference,
        "(b,4)->(b,2),(b,3)",
        target=target,
        max_abs=100,
        corpus=False,
        seed=0,
        settings=settings(max_examples=15),
    )


@pytest.mark.parametrize(
    ("make_model", "target"),
    [
        (keras_model, "tensorflow"),
        # This mode calls the traced function twice, so a stale captured tensor would show.
        (keras_model, "tensorflow:function"),
        (torch_model, "torch"),
    ],
)
def test_outputs_and_gradients_of_an_intermediate_layer(make_model, target):
    check_model_op(make_model, "hidden", target)


def test_the_wrong_layer_is_caught():
    with pytest.raises(tensorfuzz.Failure, match="output1"):
        check_model_op(torch_model, "first", "torch")
