"""Kernels of liger-kernel and fla-core against PyTorch, in float32 and bfloat16.

    pip install --no-deps liger-kernel==0.8.7 fla-core==0.6.2 einops
    TRITON_INTERPRET=1 pytest benchmarks/triton_libraries.py

docs/benchmarks.md lists those that fail, and why.
"""

from functools import partial

import pytest
import torch
import torch.nn.functional as F
from fla.modules import activations
from fla.modules.norm.l2norm import l2norm
from fla.ops.utils import logsumexp_fwd, softmax_fwd
from liger_kernel.ops import cross_entropy, dyt, geglu, layer_norm, rms_norm, softmax, swiglu
from liger_kernel.ops.relu_squared import LigerReLUSquaredFunction

import tensorfuzz

compare = partial(tensorfuzz.compare, corpus=False)


@pytest.fixture(params=["float32", "bfloat16"])
def randn(request):
    torch.manual_seed(0)
    return partial(torch.randn, dtype=getattr(torch, request.param))


def test_liger_softmax(randn):
    compare(softmax.LigerSoftmaxFunction.apply, lambda x: x.softmax(-1), (randn(4, 50),))


def test_liger_rms_norm(randn):
    def reference(x, w):
        return w * F.rms_norm(x.float(), w.shape, eps=1e-6).to(x.dtype)

    kernel = lambda x, w: rms_norm.LigerRMSNormFunction.apply(x, w, 1e-6)  # noqa: E731
    compare(kernel, reference, (randn(4, 50), randn(50)), mutates=["upstream"])


def test_liger_layer_norm(randn):
    compare(
        lambda x, w, b: layer_norm.LigerLayerNormFunction.apply(x, w, b, 1e-5),
        lambda x, w, b: F.layer_norm(x, w.shape, w, b),
        (randn(4, 50), randn(50), randn(50)),
    )


def test_liger_swiglu(randn):
    example = randn(4, 50), randn(4, 50)
    compare(swiglu.LigerSiLUMulFunction.apply, lambda a, b: F.silu(a) * b, example, mutates=[0, 1])


def test_liger_geglu(randn):
    kernel, example = geglu.LigerGELUMulFunction.apply, (randn(4, 50), randn(4, 50))
    compare(kernel, lambda a, b: F.gelu(a, approximate="tanh") * b, example, mutates=[0, 1])


def test_liger_relu_squared(randn):
    compare(LigerReLUSquaredFunction.apply, lambda x: x.relu().square(), (randn(4, 50),))


def test_liger_dyt(randn):
    # Its backward pass asks the GPU for its size.
    kernel, example = dyt.LigerDyTFunction.apply, (randn(4, 50), randn(1), randn(50), randn(50))
    compare(kernel, lambda x, a, g, b: g * (a * x).tanh() + b, example, gradients=False)


def test_liger_cross_entropy(randn):
    def kernel(logits, target):
        return cross_entropy.LigerCrossEntropyFunction.apply(logits, target, None)[0]

    compare(kernel, F.cross_entropy, (randn(4, 50), torch.randint(50, (4,))), mutates=[0])


def test_fla_sigmoid(randn):
    compare(activations.sigmoid, torch.sigmoid, (randn(4, 50),))


def test_fla_logsigmoid(randn):
    compare(activations.logsigmoid, F.logsigmoid, (randn(4, 50),))


def test_fla_swiglu(randn):
    compare(activations.swiglu, lambda x, y: F.silu(x) * y, (randn(4, 50), randn(4, 50)))


def test_fla_l2norm(randn):
    def reference(x):
        return (x.float() / (x.float().square().sum(-1, keepdim=True) + 1e-6).sqrt()).to(x.dtype)

    compare(l2norm, reference, (randn(4, 50),))


def test_fla_softmax(randn):
    compare(softmax_fwd, lambda x: x.float().softmax(-1), (randn(4, 50),), gradients=False)


def test_fla_logsumexp(randn):
    compare(logsumexp_fwd, lambda x: x.float().logsumexp(-1), (randn(4, 50),), gradients=False)
