"""Checking custom C++ ops for Paddle. Needs a C++ compiler and setuptools."""

from pathlib import Path

import numpy as np
import paddle
import pytest
from hypothesis import settings
from paddle.utils import cpp_extension

import tensorfuzz


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    return cpp_extension.load(
        "example_kernels",
        [str(Path(__file__).with_name("paddle_kernels.cc"))],
        extra_cxx_cflags=["-O0", "-g0"],
        build_directory=str(tmp_path_factory.mktemp("build")),
    )


def relu_squared(x):
    return np.maximum(x, 0) ** 2


def check(fn, reference, **options):
    few = settings(max_examples=20)
    tensorfuzz.check(
        fn, reference, "(...,n)->(...,n)", corpus=False, seed=0, settings=few, **options
    )


def test_the_correct_op_passes(ops):
    check(ops.relu_squared, relu_squared, target="paddle", dtypes=["float32", "float16"])


def test_it_passes_between_other_ops_in_a_static_graph(ops):
    check(
        lambda x: paddle.sin(ops.relu_squared(x * 0.5)),
        lambda x: np.sin(relu_squared(x * 0.5)),
        target="paddle:static",
        max_abs=4,
    )


def test_a_forgotten_upstream_gradient_is_caught(ops):
    with pytest.raises(tensorfuzz.Failure) as caught:
        check(ops.forgets_upstream, relu_squared, target="paddle")
    assert caught.value.finding.kind == "gradient"
