"""Checking custom C++ ops for PyTorch. Needs a C++ compiler and ninja."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils import cpp_extension

import tensorfuzz


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    cpp_extension.load(
        "example_kernels",
        [str(Path(__file__).with_name("torch_kernels.cc"))],
        build_directory=str(tmp_path_factory.mktemp("build")),
        is_python_module=False,
    )
    for name in ("relu_squared", "ignores_strides", "aborts"):
        torch.library.register_autograd(
            f"example::{name}",
            lambda ctx, upstream: 2 * ctx.saved_tensors[0].relu() * upstream,
            setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
        )
    return torch.ops.example


def relu_squared(x):
    return np.maximum(x, 0) ** 2


def check(op, corpus, **options):
    tensorfuzz.check(
        lambda x: op(x),
        relu_squared,
        "(...)->(...)",
        target="torch",
        corpus=corpus,
        seed=0,
        **options,
    )


def test_the_correct_kernel_passes(ops, tmp_path):
    check(ops.relu_squared, tmp_path)


def test_ignored_strides_are_caught(ops, tmp_path):
    with pytest.raises(tensorfuzz.Failure) as caught:
        check(ops.ignores_strides, tmp_path)
    assert "strided" in caught.value.finding.trigger


def test_an_abort_is_shrunk_and_saved(ops, tmp_path):
    # Without isolate=True, the abort would take pytest down with it.
    with pytest.raises(tensorfuzz.Failure, match="SIGABRT") as caught:
        check(ops.aborts, tmp_path, isolate=True)
    finding = caught.value.finding
    assert finding.kind == "crash"
    assert 9 <= finding.calls[-1].elements <= 15
    assert list(tmp_path.rglob(f"{finding.id}.json"))
