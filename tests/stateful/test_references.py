"""The NumPy references of ops with state, against values worked out another way."""

import math

import numpy as np
import pytest

from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.families.dropout import dropout_properties


def descend(name, grads, **options):
    usual = {"lr": 0.5, "weight_decay": 0.0, "groups": None}
    sequence = np.array(grads, float)[:, None]
    return catalogue()[name].reference(params=[np.ones(1)], grads=[sequence], **usual | options)[0]


ADAM = {"beta1": 0.5, "beta2": 0.75, "eps": 0.0, "amsgrad": False}
RMSPROP = {"alpha": 0.75, "eps": 1.0, "momentum": 0.0, "centered": False}


@pytest.mark.parametrize(
    ("name", "grads", "options", "expected"),
    [
        ("sgd", [1, 1], {"momentum": 0.5, "nesterov": False}, 1 - 0.5 * (1 + 1.5)),
        ("sgd", [1, 1], {"momentum": 0.5, "nesterov": True}, 1 - 0.5 * (1.5 + 1.75)),
        ("sgd", [1], {"momentum": 0, "nesterov": False, "groups": ((2, 0.5),)}, 1 - 1.5),
        # With a constant gradient, each corrected step of Adam is the learning rate.
        ("adam", [3, 3, 3], ADAM, 1 - 1.5),
        ("adam", [2], ADAM | {"eps": 2.0}, 1 - 0.5 * 2 / (2 + 2)),
        ("adam", [2], ADAM | {"eps": 2.0, "eps_hat": True}, 1 - 0.5 * 2 / (2 + 4)),
        ("adam", [3], ADAM | {"weight_decay": 0.5}, 0.5),
        ("adamw", [3], ADAM | {"weight_decay": 0.5}, 0.75 - 0.5),
        ("rmsprop", [2], RMSPROP, 1 - 0.5 * 2 / (1 + 1)),
        ("rmsprop", [2], RMSPROP | {"eps_under_root": True}, 1 - 1 / math.sqrt(2)),
        ("rmsprop", [2], RMSPROP | {"centered": True}, 1 - 1 / (math.sqrt(0.75) + 1)),
        ("adagrad", [3, 4], {"eps": 0.0, "initial_accumulator_value": 0.0}, 1 - 0.5 * (1 + 0.8)),
    ],
)
def test_optimizer_rules(name, grads, options, expected):
    assert descend(name, grads, **options) == pytest.approx(expected)


def test_a_bidirectional_rnn_reads_its_input_both_ways():
    ones = [np.ones((1, 1))] * 2
    output, final = catalogue()["rnn"].reference(
        x=np.array([1.0, 2, 4]).reshape(3, 1, 1),
        w_ih=ones,
        w_hh=ones,
        b_ih=None,
        b_hh=None,
        h0=None,
        bias=False,
        hidden_size=1,
        num_layers=1,
        bidirectional=True,
        batch_first=False,
        nonlinearity="relu",
    )
    assert output[:, 0].tolist() == [[1, 7], [3, 6], [7, 4]]
    assert final.ravel().tolist() == [7, 7]


@pytest.mark.parametrize("mode", ["train", "eval"])
def test_a_step_of_the_life_cycle_follows_the_slope_of_the_loss(mode):
    rng = np.random.default_rng(0)
    shapes = {"x": (4, 2), "other": (5, 2), "weight": (2, 3), "scale": (3,), "shift": (3,)}
    args = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    predict = catalogue()["life_cycle"].reference
    trained = dict(zip(("weight", "scale", "shift"), predict(**args, steps=(mode, "optimize"))[2:]))
    for name, after in trained.items():
        step = 1e-6 * rng.normal(size=shapes[name])
        outputs = [
            predict(**args | {name: args[name] + s}, steps=(mode,))[0] for s in (step, -step)
        ]
        slope = np.mean(outputs[0] ** 2 - outputs[1] ** 2) / 2
        assert np.vdot((args[name] - after) / 0.125, step) == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize(("rate", "plausible"), [(0.5, True), (0.4, False), (0.6, False)])
def test_dropout_must_drop_at_its_rate(rate, plausible):
    x = np.ones(4096)
    y = 2.0 * (np.random.default_rng(0).random(x.size) >= rate)
    output, gradient, verdict = dropout_properties((y, y), x, x, 0.5, True, 0)
    assert (output == 2).all()
    assert (gradient == 2).all()
    assert verdict == plausible
