"""References in JAX, which are recorded, and in TensorFlow and Paddle, which are opaque."""

import importlib

import hypothesis
import numpy as np
import pytest

from tests.support import on

FEW = {"settings": hypothesis.settings(max_examples=5), "corpus": False}
VALUES = np.random.default_rng(0).standard_normal((3, 8), np.float32)


@pytest.mark.needs("jax")
@pytest.mark.nightly
def test_jax_in_bfloat16(compare, failure, hasty):
    import jax
    import jax.numpy as jnp

    def reference(x):
        return jax.nn.softmax(x) * x

    def fused(x, factor=1.0, stop=lambda x: x):
        wide = x.astype("float32")
        return (jax.nn.softmax(wide) * stop(wide) * factor).astype(x.dtype)

    example, options = (jnp.asarray(VALUES, "bfloat16"),), FEW | {"signature": "(3,8)"}
    compare(fused, reference, example, **options)
    assert failure(lambda x: fused(x, 1.2), reference, example, **options).finding.kind == "value"
    found = failure(lambda x: fused(x, stop=jax.lax.stop_gradient), reference, example, **options)
    assert found.finding.kind == "gradient"


@pytest.mark.needs("jax")
def test_a_jax_scan_is_followed(compare, notes):
    import jax
    import jax.numpy as jnp

    def running_sum(x):
        return jax.lax.scan(lambda total, row: (total + row,) * 2, jnp.zeros_like(x[0]), x)[1]

    options = FEW | {"signature": "(3,8)"}
    compare(lambda x: jnp.cumsum(x, 0), running_sum, (jnp.asarray(VALUES),), **options)
    assert "cannot be followed" not in notes()


@pytest.mark.parametrize("backend", [on("tensorflow"), on("paddle")])
@pytest.mark.sampled(2)
def test_opaque_references(compare, failure, hasty, notes, backend):
    module = importlib.import_module(backend)
    x = module.constant(VALUES) if backend == "tensorflow" else module.to_tensor(VALUES)
    stop = module.stop_gradient if backend == "tensorflow" else lambda x: x.detach()
    compare(lambda x: x * x, module.square, (x,), **FEW)
    assert 'signature="(a,b)->(a,b)"' in notes()
    assert failure(lambda x: x * stop(x), module.square, (x,), **FEW).finding.kind == "gradient"
