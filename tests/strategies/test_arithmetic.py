"""Sums and products in signatures."""

import pytest
from hypothesis import given, seed, settings
from hypothesis.errors import InvalidArgument

from tensorfuzz_strategies.signatures import Signature, signature_shapes


@seed(0)
@settings(database=None, deadline=None, max_examples=30)
@given(signature_shapes("(h*g, 2*d),(h, d),(d + 1)->(h*g)"))
def test_drawn_shapes_obey_the_arithmetic(drawn):
    (heads, twice), (groups, width), (more,) = drawn.input_shapes
    assert (heads % groups, twice, more) == (0, 2 * width, width + 1)


@pytest.mark.parametrize(
    ("text", "inputs", "outputs", "sizes"),
    [
        ("(h*g),(h)->", [(12,), (4,)], None, {"h": 4, "g": 3}),
        ("(h*g),(h)->", [(12,), (5,)], None, None),
        ("(2*d)->(d)", [(7,)], None, None),
        ("(n+1)->", [(1,)], None, None),
        ("(n),(k)->(n-k+1)", [(9,), (3,)], [(7,)], {"n": 9, "k": 3}),
        ("(n),(k)->(n-k+1)", [(9,), (3,)], [(6,)], None),
    ],
)
def test_shapes_are_solved_for_their_names(text, inputs, outputs, sizes):
    assert Signature(text).match(inputs, outputs) == sizes


@pytest.mark.parametrize("text", ["(n-1)->(n)", "(n/2)->(n)", "(2*)->()"])
def test_other_arithmetic_is_refused(text):
    with pytest.raises(InvalidArgument):
        Signature(text)
