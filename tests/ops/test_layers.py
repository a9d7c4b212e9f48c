"""The references of network layers, against loops that follow the definitions."""

import math

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tensorfuzz.ops.catalogue import catalogue


def reference(name, *args, **options):
    with np.errstate(all="ignore"):
        return catalogue()[name].reference(*args, **options)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


@pytest.mark.parametrize("groups", [1, 2])
def test_convolution_matches_a_loop(groups):
    x, weight, bias = normal(2, 4, 5, 6), normal(6, 4 // groups, 2, 3), normal(6)
    got = reference("conv2d", x, weight, bias, (2, 1), (1, 2), (1, 2), groups)
    assert got.shape == (2, 6, 3, 6)
    for n, out, row, column in np.ndindex(got.shape):
        total = bias[out]
        for channel, i, j in np.ndindex(weight.shape[1:]):
            y, z = 2 * row - 1 + i, column - 2 + 2 * j
            if 0 <= y < 5 and 0 <= z < 6:
                first = out // (6 // groups) * (4 // groups)
                total += x[n, first + channel, y, z] * weight[out, channel, i, j]
        assert got[n, out, row, column] == pytest.approx(total)


def test_same_padding_puts_the_odd_zero_last():
    x, weight = np.array([[[1.0, 2, 3]]]), np.array([[[1.0, 10]]])
    assert_array_equal(reference("conv1d", x, weight, None, (1,), "same", (1,), 1), [[[21, 32, 3]]])


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("padding", [0, 1, 3])
def test_transposed_convolution_is_the_adjoint(dims, padding):
    x, weight = normal(2, 4, *[6] * dims), normal(6, 2, *[2] * dims)
    stride, margin, dilation = (2,) * dims, (padding,) * dims, (2,) * dims
    y = reference(f"conv{dims}d", x, weight, None, stride, margin, dilation, 2)
    probe = normal(*y.shape)
    back = reference(
        f"conv_transpose{dims}d", probe, weight, None, stride, margin, (1,) * dims, dilation, 2
    )
    assert np.vdot(y, probe) == pytest.approx(np.vdot(x, back))


def test_fold_is_the_adjoint_of_unfold():
    window = {"kernel_size": (2, 3), "stride": (1, 2), "padding": (1, 1), "dilation": (2, 1)}
    x = normal(2, 3, 4, 5)
    patches = reference("unfold", x, **window)
    probe = normal(*patches.shape)
    back = reference("fold", probe, (4, 5), **window)
    assert np.vdot(patches, probe) == pytest.approx(np.vdot(x, back))


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("max_pool1d", [(2,), (2,), (0,), (1,), False], [5, 4]),
        ("max_pool1d", [(2,), (2,), (0,), (1,), True], [5, 4, 3]),
        ("max_pool1d", [(2,), (1,), (0,), (2,), False], [2, 5, 3]),
        # A window that would start in the padding is dropped.
        ("max_pool1d", [(2,), (2,), (1,), (1,), True], [1, 5, 4]),
        ("avg_pool1d", [(3,), (3,), (1,), False, True], [2, 3]),
        ("avg_pool1d", [(3,), (3,), (1,), False, False], [3, 3]),
        # What hangs over the padding is never counted.
        ("avg_pool1d", [(4,), (4,), (1,), True, True], [2, 7 / 3]),
        ("adaptive_avg_pool1d", [(3,)], [3, 11 / 3, 3.5]),
        ("adaptive_max_pool1d", [(7,)], [1, 5, 5, 2, 4, 4, 3]),
        ("interpolate", [(2,), "nearest", None], [1, 2]),
        ("interpolate", [(2,), "nearest-exact", None], [5, 4]),
        ("interpolate", [(2,), "linear", False], [4, 3.75]),
        # A factor, and not the ratio of the sizes, sets the distance between results.
        ("interpolate", [None, "linear", False, (0.5,)], [3, 3]),
        ("interpolate", [(9,), "linear", True], [1, 3, 5, 3.5, 2, 3, 4, 3.5, 3]),
    ],
)
def test_windows_over_a_short_signal(name, args, expected):
    assert_allclose(reference(name, np.array([[[1.0, 5, 2, 4, 3]]]), *args), [[expected]])


def test_pixel_shuffle_spreads_channels_over_a_block():
    x = np.arange(8.0).reshape(1, 8, 1, 1)
    shuffled = reference("pixel_shuffle", x, 2)
    assert_array_equal(shuffled, [[[[0, 1], [2, 3]], [[4, 5], [6, 7]]]])
    assert_array_equal(reference("pixel_unshuffle", shuffled, 2), x)


def test_log_softmax_keeps_a_distant_logit():
    assert_allclose(reference("log_softmax", np.array([0.0, -100]), 0), [0, -100], atol=1e-15)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 1), (0, 1e200)])
def test_layer_norm_matches_mpmath(offset, scale):
    x = offset + scale * normal(7)
    with mpmath.workdps(50):
        centred = [mpmath.mpf(value) - mpmath.fsum(x) / 7 for value in x]
        deviation = mpmath.sqrt(mpmath.fsum(value**2 for value in centred) / 7 + 1e-5)
        expected = [float(value / deviation) for value in centred]
    assert_allclose(reference("layer_norm", x, None, None, 1, 1e-5), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "args", "axes"),
    [("group_norm", [1], (1, 2)), ("instance_norm", [], 2), ("batch_norm", [None] * 2, (0, 2))],
)
def test_each_normalisation_has_its_own_axes(name, args, axes):
    x, weight, bias = normal(3, 4, 5), normal(4), normal(4, seed=1)
    scaled = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.5)
    expected = scaled * weight[:, None] + bias[:, None]
    assert_allclose(reference(name, x, weight, bias, *args, 0.5), expected)


def test_cross_entropy_with_weights_an_ignored_target_and_smoothing():
    x, weight, target = normal(4, 3), np.array([1.0, 2, 4]), np.array([2, -100, 0, 2])
    total = 0
    for row, label in zip(x[[0, 2, 3]], target[[0, 2, 3]]):
        for c in range(3):
            share = 0.7 * (c == label) + 0.1
            total -= share * weight[c] * math.log(math.exp(row[c]) / np.exp(row).sum())
    got = reference("cross_entropy", x, target, weight, -100, "mean", 0.3)
    assert got == pytest.approx(total / 9)


def test_soft_labels_of_one_class_are_hard_labels():
    x, weight, target = normal(4, 3), np.array([1.0, 2, 4]), np.array([2, 1, 0, 2])
    soft = reference("soft_cross_entropy", x, np.eye(3)[target], weight, "none", 0.3)
    assert_allclose(soft, reference("cross_entropy", x, target, weight, -100, "none", 0.3))


@pytest.mark.parametrize(
    ("name", "x", "target", "options", "expected"),
    [
        ("huber_loss", 3, 0, {"delta": 2}, 4),
        ("smooth_l1_loss", 1, 0, {"beta": 2}, 0.25),
        ("soft_margin_loss", -1000, 1, {}, 1000),
        ("kl_div", -1, 0, {"log_target": False}, 0),
        ("binary_cross_entropy", 0, 1, {"weight": None}, 100),
        (
            "binary_cross_entropy_with_logits",
            math.log(3),
            0.25,
            {"weight": None, "pos_weight": np.array([2.0])},
            -0.5 * math.log(0.75) - 0.75 * math.log(0.25),
        ),
    ],
)
def test_losses_at_one_point(name, x, target, options, expected):
    pair = {"x": np.array([x], float), "target": np.array([target], float)}
    assert reference(name, reduction="sum", **pair, **options) == pytest.approx(expected)


def test_causal_attention_with_shared_keys_matches_a_loop():
    query, key, value = normal(1, 4, 3, 2), normal(1, 2, 5, 2), normal(1, 2, 5, 3)
    got = reference("scaled_dot_product_attention", query, key, value, None, True, None)
    for head, row in np.ndindex(4, 3):
        weights = np.exp(key[0, head // 2, : row + 1] @ query[0, head, row] / math.sqrt(2))
        assert_allclose(got[0, head, row], weights @ value[0, head // 2, : row + 1] / weights.sum())
