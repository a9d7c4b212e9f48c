"""Whatever the strategies draw keeps to what was asked for."""

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tensorfuzz import strategies as tf
from tensorfuzz_strategies.layouts import with_layout
from tensorfuzz_strategies.numerics import edge_masks

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@seeded
@given(tf.broadcast_shapes(3, max_elements=500))
def test_shapes_broadcast(drawn):
    assert np.broadcast_shapes(*drawn.input_shapes) == drawn.result_shape
    assert np.prod(drawn.result_shape) <= 500


@seeded
@given(
    tf.signature_shapes(
        "(...,m,k),(k,3),(n)->(...,m,3)", dims={"k": tf.Dim(multiple_of=8, max=100), "n": [2, 6]}
    )
)
def test_signature_shapes_keep_their_rules(drawn):
    left, right, (n,) = drawn.input_shapes
    assert left[:-2] == drawn.batch
    assert right == (left[-1], 3)
    assert left[-1] in range(8, 101, 8)
    assert left[-2] >= 1
    assert n in (2, 6)


@seeded
@given(tf.tensors(dtype=tf.dtypes("floating"), shape=tf.shapes(max_elements=99), max_abs=1e4))
def test_max_abs_means_ordinary_values(x):
    wide = x.astype(float)
    assert (np.abs(wide) <= 1e4).all()
    assert not any(mask.any() for mask in edge_masks(wide, x.dtype.name).values())


@seeded
@given(st.data(), tf.dtypes("floating", "signed"))
def test_open_ends_of_a_domain_survive_rounding(data, dtype):
    domain = tf.Domain(min=0, max=2.7, exclude_min=True, exclude_max=True, edges=False)
    x = data.draw(tf.tensors(dtype=dtype, shape=(20,), domain=domain)).astype(float)
    assert ((x > 0) & (x < 2.7)).all()


@seeded
@given(tf.recipes("float32"), tf.shapes(max_elements=200), tf.layouts())
def test_recipes_repeat_and_layouts_keep_values(recipe, shape, layout):
    values = recipe.fill(shape, "float32")
    assert values.tobytes() == with_layout(recipe.fill(shape, np.float32), layout).tobytes()


def test_tensors_shrink_to_a_plain_vector():
    x = find(tf.tensors(), lambda x: x.size > 2, settings=seeded)
    assert (x.shape, x.dtype) == ((3,), np.float32)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tf.dtypes("flaot32"), "Did you mean float32"),
        (lambda: tf.layouts("transpose"), "Did you mean transposed"),
        (lambda: tf.shapes(min_dims=3, max_dims=2), "max_dims=2 is below"),
        (lambda: tf.shapes(min_side=-1), "at least 0"),
        (lambda: tf.signature_shapes("(n),(n)"), "is not a signature"),
        (lambda: tf.signature_shapes("(n)->(...)"), "no input does"),
        (lambda: tf.signature_shapes("(n)->(n)", dims={"m": 2}), "Unknown dim 'm'"),
        (lambda: tf.Dim(multiple_of=8, max=7), "No size satisfies"),
        (lambda: tf.Domain(min=2, max=1), "No value lies between"),
        (lambda: tf.axes(0), "has no axis"),
        (lambda: tf.devices([]), "no device"),
    ],
)
def test_bad_arguments_are_refused_at_once(make, message):
    with pytest.raises(InvalidArgument, match=message):
        make()
