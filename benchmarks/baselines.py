"""How kernels get tested without tensorfuzz. Each function raises AssertionError on a failure."""

import hypothesis
import hypothesis.extra.numpy as hnp
import numpy as np
import torch
from hypothesis import strategies as st

from benchmarks.kernels import OPS

# Loosened from assert_close's defaults, as far as people do to get correct kernels through.
TOLERANCE = {"float64": 1e-7, "float32": 1e-3, "float16": 1e-2, "bfloat16": 4e-2}


def _assert_close(got, expected, dtype, scale=1.0):
    tolerance, expected = TOLERANCE[dtype], torch.as_tensor(expected).to(getattr(torch, dtype))
    torch.testing.assert_close(got, expected, rtol=tolerance, atol=tolerance * scale)


def _reference(kernel, inputs):
    return np.asarray(kernel.reference(*(tensor.detach().double().numpy() for tensor in inputs)))


def fixed_shapes(kernel, seed):
    """`randn` at three shapes with `assert_close`, and `gradcheck` in float64."""
    torch.manual_seed(seed)
    op = OPS[kernel.op]

    def randn(batch, size, dtype):
        shapes = op.shapes(batch, dict.fromkeys(op.core_dims, size))[:-1]
        return [torch.randn(shape).to(getattr(torch, dtype)) for shape in shapes]

    for dtype in kernel.dtypes:
        for batch, size in (((2,), 8), ((4, 3), 37), ((8,), 128)):
            inputs = randn(batch, size, dtype)
            _assert_close(kernel.fn(*inputs), _reference(kernel, inputs), dtype)
    inputs = [tensor.requires_grad_() for tensor in randn((2,), 5, "float64")]
    assert torch.autograd.gradcheck(kernel.fn, inputs, raise_exception=False)


def hand_written(kernel, seed):
    """200 examples of `hypothesis.extra.numpy`, with gradients against stock PyTorch in float64."""
    op = OPS[kernel.op]
    sizes = st.integers(1, 8) | st.sampled_from([16, 31, 33, 65, 129])

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=200,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def test(data):
        dtype = data.draw(st.sampled_from(kernel.dtypes))
        batch = data.draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=4))
        *shapes, result = op.shapes(batch, {dim: data.draw(sizes) for dim in op.core_dims})

        def tensor(shape, limit):
            elements = st.floats(-limit, limit, width=32, allow_subnormal=False)
            values = data.draw(hnp.arrays(np.float32, shape, elements=elements))
            drawn = torch.from_numpy(values).to(getattr(torch, dtype))
            transposed = drawn.dim() > 1 and data.draw(st.booleans())
            return drawn.mT.contiguous().mT if transposed else drawn

        limit = data.draw(st.sampled_from([1, 10, 100, 10_000]))
        inputs = [tensor(shape, limit).requires_grad_() for shape in shapes]
        upstream, expected = tensor(result, 1), _reference(kernel, inputs)
        output = kernel.fn(*inputs)
        _assert_close(output, expected, dtype, max(1.0, np.abs(expected).max(initial=0)))
        exact = [tensor.detach().double().requires_grad_() for tensor in inputs]
        rights = torch.autograd.grad(op.native(*exact), exact, upstream.double())
        for got, right in zip(torch.autograd.grad(output, inputs, upstream), rights):
            _assert_close(got, right, dtype, max(1.0, np.abs(right.numpy()).max(initial=0)))

    test()
