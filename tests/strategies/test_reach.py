"""The strategies reach every kind of input that real bugs have needed."""

import math
import random

import numpy as np
import pytest
from hypothesis import Phase, find, settings
from hypothesis import strategies as st

from tensorfuzz import strategies as tf
from tensorfuzz_strategies.numerics import ALL

SEARCH = settings(max_examples=20_000, database=None, phases=[Phase.generate], deadline=None)


def found(strategy, condition):
    with np.errstate(all="ignore"):
        example = find(strategy, condition, settings=SEARCH, random=random.Random(0))
        return bool(condition(example))


def vectors(dtype="float32", length=5):
    return tf.tensors(dtype=dtype, shape=(length,), layout="contiguous")


def near(x, point):
    return (np.abs(np.abs(x.astype(float)) / point - 1) < 0.01).any()


@pytest.mark.parametrize("position", range(5))
@pytest.mark.parametrize("special", [np.isnan, np.isposinf, np.isneginf])
def test_a_lone_special_value_at_every_position(special, position):
    assert found(vectors(), lambda x: special(x)[position] and np.isfinite(x).sum() == 4)


VALUES = {
    "negative zero": lambda x: ((x == 0) & np.signbit(x)).any(),
    "exact zero among others": lambda x: 0 < (x == 0).sum() < x.size,
    "subnormal": lambda x: ((x != 0) & (np.abs(x) < np.finfo(x.dtype).tiny)).any(),
    "both ends of the exponents": lambda x: np.abs(x).max() > 1e30 and 0 < np.abs(x).min() < 1e-30,
    "where exp overflows": lambda x: near(x, math.log(np.finfo(x.dtype).max)),
    "where a square overflows": lambda x: near(x, math.sqrt(np.finfo(x.dtype).max)),
    "large mean, small spread": lambda x: 0 < x.astype(float).std() * 1e4 < abs(x.mean()),
    "ties": lambda x: 1 < np.unique(x).size < x.size and np.isfinite(x).all(),
    "all negative": lambda x: (x < -100).all() and np.unique(x).size == x.size,
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", VALUES)
def test_values(kind, dtype):
    assert found(vectors(dtype), VALUES[kind])


def test_quotients_just_below_an_integer():
    def just_below(pair):
        x, y = pair
        return (np.floor(x / y) > np.floor(x.astype(float) / y))[np.abs(x / y) < 100].any()

    assert found(st.tuples(vectors(length=16), vectors(length=16)), just_below)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int64", "uint8", "uint64"])
def test_integer_extremes(dtype):
    info = np.iinfo(dtype)
    assert found(vectors(dtype), lambda x: (x == info.min).any() and (x != info.min).any())
    assert found(vectors(dtype), lambda x: (x == info.max).any() and (x != info.max).any())


def test_scalars_in_and_out_of_range():
    assert found(tf.scalars("uint8"), lambda n: 1 < n < 255)
    assert found(tf.scalars("uint8"), lambda n: n > 255)
    assert found(tf.scalars("uint8"), lambda n: n < 0)
    assert found(tf.scalars("float16"), lambda x: 65504 < abs(x) < math.inf)
    assert found(tf.scalars("float32"), lambda x: isinstance(x, int))


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    assert found(tf.tensors(shape=(2,)), lambda x: x.dtype.name == dtype)


@pytest.mark.parametrize("block", [8, 16, 32, 64, 128, 256])
def test_lengths_around_vector_widths(block):
    for length in (block - 1, block, block + 1):
        assert found(tf.shapes(), lambda shape, length=length: shape[-1:] == (length,))


SHAPES = {
    "0-d": lambda shape: shape == (),
    "empty": lambda shape: len(shape) > 1 and 0 in shape,
    "size 1 inside": lambda shape: len(shape) == 3 and shape[1] == 1 < min(shape[0], shape[2]),
    "very long": lambda shape: max(shape, default=0) > 30_000,
    "two long dims": lambda shape: sum(side > 16 for side in shape) == 2,
}


@pytest.mark.parametrize("kind", SHAPES)
def test_shapes(kind):
    assert found(tf.shapes(), SHAPES[kind])


LAYOUTS = {
    "transposed": lambda x: x.strides == (4, 12),
    "sliced": lambda x: x.strides[1] == 8,
    "expanded": lambda x: 0 in x.strides,
    "padded rows": lambda x: x.strides[1] == 4 and x.strides[0] > 16,
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layouts(kind):
    assert found(tf.tensors(dtype="float32", shape=(3, 4)), LAYOUTS[kind])


def test_broadcasting_in_both_directions():
    assert found(tf.broadcast_shapes(2), lambda b: b.result_shape not in b.input_shapes)
    assert found(tf.broadcast_shapes(3), lambda b: len(set(map(len, b.input_shapes))) == 3)


def test_batches_that_are_absent_empty_or_several():
    shapes = tf.signature_shapes("(...,d),(d)->(...,d)")
    for condition in (lambda b: b == (), lambda b: 0 in b, lambda b: len(b) > 1 and min(b) > 1):
        assert found(shapes, lambda drawn, condition=condition: condition(drawn.batch))


def test_axes_and_devices():
    assert found(tf.axes(3), lambda axis: axis == -3)
    assert found(tf.axis_tuples(3), lambda axes: len(axes) == 2 and axes[0] > axes[1] >= 0)
    assert found(tf.devices(["cpu", "cuda:0"]), lambda device: device == "cuda:0")
