"""A user's own function goes through the modes as a catalogue op does."""

import hypothesis
import pytest

import tensorfuzz

pytestmark = pytest.mark.needs("torch")


def check_square(fn):
    few = hypothesis.settings(max_examples=3)
    options = {"max_abs": 100, "seed": 1, "corpus": False, "settings": few}
    tensorfuzz.check(fn, lambda x: x * x, "(n)->(n)", target="torch:jit", **options)


def test_a_right_function_passes():
    check_square(lambda x: x * x)


def test_a_function_that_is_wrong_only_when_traced_fails():
    import torch

    with pytest.raises(tensorfuzz.Failure, match="Eager is right") as caught:
        check_square(lambda x: x * x + int(torch.jit.is_tracing()))
    assert caught.value.finding.target.mode == "jit"
