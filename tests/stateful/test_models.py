"""`check` on whole models, with and without a reference."""

import numpy as np
import pytest
from hypothesis import settings

import tensorfuzz
from tensorfuzz.testing.journal import JOURNAL
from tests.support import on

W = np.random.default_rng(0).normal(size=(3, 2)).astype(np.float32)


def check(*args, examples=4, **options):
    tensorfuzz.check(
        *args, corpus=False, seed=0, settings=settings(max_examples=examples), **options
    )


def torch_model():
    import torch

    model = torch.nn.Sequential(torch.nn.Linear(3, 2, bias=False), torch.nn.ReLU(inplace=True))
    model.load_state_dict({"0.weight": torch.tensor(W.T)})
    return model, "0"


def paddle_model():
    from paddle import nn

    model = nn.Sequential(nn.Linear(3, 2, bias_attr=False), nn.ReLU())
    model[0].weight.set_value(W)
    return model, "0"


def keras_model():
    from tensorflow import keras

    dense = keras.layers.Dense(2, use_bias=False, name="dense")
    model = keras.Sequential([keras.Input((3,)), dense, keras.layers.ReLU()])
    model.set_weights([W])
    return model, "dense"


@pytest.mark.parametrize(
    ("target", "make"),
    [on("torch", torch_model), on("paddle", paddle_model), on("tensorflow", keras_model)],
)
@pytest.mark.sampled(3)
def test_an_intermediate_layer_is_checked(target, make):
    model, layer = make()
    signature, options = "(b,3)->(b,2),(b,2)", {"target": target, "max_abs": 100}
    check(model, lambda x: (np.maximum(x @ W, 0), x @ W), signature, layers=[layer], **options)
    with pytest.raises(tensorfuzz.Failure, match="output1"):
        check(model, lambda x: [np.maximum(x @ W, 0)] * 2, signature, layers=[layer], **options)
    with pytest.raises(tensorfuzz.UsageError, match="layer"):
        check(model, lambda x: (x @ W, x @ W), signature, layers=["absent"], **options)


@pytest.mark.needs("torch")
def test_nested_outputs_are_compared_with_eager():
    import torch

    torch.manual_seed(0)
    lstm = torch.nn.LSTM(3, 2).eval()
    check(
        lstm,
        None,
        "(t,b,3)->(t,b,2),(1,b,2),(1,b,2)",
        target="torch:jit",
        max_abs=4,
        dims={"t": 3, "b": [1, 2]},
    )
    assert "weaker check" in JOURNAL.records[-1]["notes"][-1]


@pytest.mark.needs("torch")
def test_a_mode_that_differs_from_eager_fails():
    import torch

    with pytest.raises(tensorfuzz.Failure, match="weaker check"):
        check(
            lambda x: x * 2 if torch.jit.is_tracing() else x * 3,
            None,
            "(n)->(n)",
            target="torch:jit",
        )


def test_eager_cannot_be_compared_with_itself():
    with pytest.raises(tensorfuzz.UsageError, match="must name one"):
        check(np.sin, None, "(n)->(n)", target="numpy")


@pytest.mark.needs("tensorflow")
def test_strings_and_a_lookup_table_reach_onnx():
    import tensorflow as tf

    pairs = tf.lookup.KeyValueTensorInitializer(["cat", "naïve", ""], np.array([5, 7, 9]))
    table, graphs = tf.lookup.StaticHashTable(pairs, default_value=-1), []
    check(
        lambda words: (table.lookup(words), tf.identity(words)),
        None,
        "(n)->(n),(n)",
        target="tensorflow:onnx",
        inputs={"words": tensorfuzz.Input(strings=["cat", "naïve", "", "unknown"])},
        validator=graphs.append,
    )
    nodes = {node.op_type for model in graphs for node in model.graph.node}
    assert "CategoryMapper" in nodes
    string = 8
    assert string in {x.type.tensor_type.elem_type for model in graphs for x in model.graph.input}


@pytest.mark.needs("tensorflow")
def test_a_wrong_string_is_caught():
    import tensorflow as tf

    def shout(words):
        return words if tf.executing_eagerly() else tf.strings.upper(words)

    words = {"words": tensorfuzz.Input(strings=["A", "b"])}
    with pytest.raises(tensorfuzz.Failure, match=r"indices into \['A', 'b'\]") as caught:
        check(shout, None, "(n)->(n)", target="tensorflow:function", inputs=words)
    assert caught.value.finding.case.tensors["words"].values.tolist() == [1]
