"""A seeded slice of the two benchmarks that any change to the judge must keep."""

import importlib

import pytest

from benchmarks import planted
from tests.support import sample

pytestmark = pytest.mark.needs("torch")


@pytest.mark.parametrize("number", range(59))
@pytest.mark.sampled(5)
def test_a_labelled_kernel_fails_only_if_it_is_buggy(hasty, number):
    score = importlib.import_module("benchmarks.score")
    assert len(score.KERNELS) == 59
    kernel = score.KERNELS[number]
    raised, _ = score.attempt("check", kernel, seed=0)
    assert (raised is not None) == kernel.buggy, (kernel.name, raised)
    assert not kernel.buggy or (len(raised.finding.calls) > 1) == kernel.stateful


def test_planted_errors_are_wrong(job):
    ops = ["exp", "sqrt", "sum", "linear", "softmax", "layer_norm", "logsumexp", "conv1d", "fft"]
    ops = sample(ops, 3)
    score = planted.measure(job, ops, seed=0, share=0.4)
    assert score.planted["all"].total() > 50 * len(ops)
    assert score.alarms == []
    assert score.share_wrong() >= 0.95
    assert min(map(score.share_wrong, ["float16", "bfloat16", "float32", "float64"])) >= 0.9
