import importlib
import textwrap

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import tensorfuzz
from tests.support import PYTHONS, cli, on

SAME = "(...,d)->(...,d)"


def square_with_half_its_gradient(backend):
    module = importlib.import_module(backend)
    if backend in ("torch", "paddle"):
        return lambda x: x * x.detach()
    return lambda x: x * (module.lax if backend == "jax" else module).stop_gradient(x)


@pytest.mark.parametrize("backend", [on("torch"), on("tensorflow"), on("paddle"), on("jax")])
def test_gradients_on_every_backend(check, failure, backend):
    halved, options = square_with_half_its_gradient(backend), {"target": backend, "corpus": False}
    options |= {"dims": {"d": 3}, "settings": hypothesis.settings(max_examples=12)}
    check(lambda x: x * x, np.square, "(d)->(d)", **options)
    assert failure(halved, np.square, "(d)->(d)", **options).finding.kind == "gradient"
    check(halved, np.square, "(d)->(d)", gradients=False, **options)


@pytest.mark.needs("torch")
def test_an_input_without_a_gradient(check, failure):
    def fn(x, scale):
        return x * scale.detach()

    options = {"target": "torch", "corpus": False}
    assert "dscale" in str(failure(fn, lambda x, scale: x * scale, "(d),(d)->(d)", **options))
    inputs = {"scale": tensorfuzz.Input(gradient=False)}
    check(fn, lambda x, scale: x * scale, "(d),(d)->(d)", inputs=inputs, **options)


@pytest.mark.needs("jax")
def test_jax_is_left_as_it_was(check):
    jax = importlib.import_module("jax")
    before = jax.config.jax_enable_x64
    check(lambda x: x * x, np.square, "(2)->(2)", target="jax", dtypes="float64")
    assert jax.config.jax_enable_x64 == before


@pytest.mark.needs("torch", "jax")
def test_several_imported_frameworks_ask_for_a_target(check):
    importlib.import_module("torch"), importlib.import_module("jax")
    with pytest.raises(tensorfuzz.UsageError, match="Several frameworks are imported"):
        check(np.square, np.square, SAME, target=None)


MODULE = """
    import numpy as np
    import tensorfuzz

    @tensorfuzz.op(np.square, "(...,d)->(...,d)", target="{backend}", max_abs=10)
    def my_square(x):
        return x * x + float(x.shape[-1] > 8)
"""


@pytest.mark.parametrize("backend", [on("numpy"), on("oneflow")])
@pytest.mark.sampled(2)
def test_a_registered_op_is_run_and_replayed(tmp_path, backend):
    (tmp_path / "my_ops.py").write_text(textwrap.dedent(MODULE.format(backend=backend)))
    where = ["--target", backend, *(f"--python={name}={path}" for name, path in PYTHONS.items())]
    flags = ["--op", "my_*", "--examples", 30, "--seed", 0, "--jobs", 1]
    found = cli("run", "--load", "my_ops.py", *where, *flags, cwd=tmp_path)
    assert found.returncode == 1, found.stderr
    assert f"WRONG value  my_square  {backend}" in found.stdout
    assert cli("replay", *where, cwd=tmp_path).returncode == 2
    (tmp_path / "pyproject.toml").write_text('[tool.tensorfuzz]\nload = ["my_ops"]\n')
    assert cli("replay", *where, cwd=tmp_path).returncode == 1


@pytest.mark.needs("torch")
def test_a_sigmoid_that_is_written_out_allows_the_usual_slope_and_no_other(check, failure):
    import torch

    def reference(x):
        return 1 / (1 + np.exp(-x))

    def steeper(x):
        return x.sigmoid() + 1e-5 * (x - x.detach())

    check(torch.sigmoid, reference, "(n)->(n)", target="torch", max_abs=30, corpus=False)
    found = failure(steeper, reference, "(n)->(n)", target="torch", max_abs=30).finding
    assert (found.kind, found.severity) == ("gradient", "wrong")


PLAINLY = {
    "softmax": (lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True), [730, 650]),
    "logsigmoid": (lambda x: np.log(1 / (1 + np.exp(-x))), [-400, 1]),
    "silu": (lambda x: x / (1 + np.exp(-x)), [-88.77, 1]),
    "rms_norm": (lambda x: x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6), [1, 1e15]),
    "logsumexp": (
        lambda x: np.log(np.exp(x).sum(-1, keepdims=True)) + 0 * x,
        [64.02, 55.1] + [1] * 30,
    ),
}


@pytest.mark.needs("torch")
@pytest.mark.parametrize("name", PLAINLY)
def test_pytorchs_own_op_passes_against_its_plain_formula(check, name):
    import torch

    function = {
        "softmax": lambda x: x.softmax(-1),
        "logsigmoid": torch.nn.functional.logsigmoid,
        "silu": torch.nn.functional.silu,
        "rms_norm": lambda x: torch.rms_norm(x, x.shape[-1:], eps=1e-6),
        "logsumexp": lambda x: x.logsumexp(-1, keepdim=True) + 0 * x,
    }[name]
    reference, row = PLAINLY[name]
    # Ordinary rows keep the case from being inconclusive.
    x = np.float32([row, *np.random.default_rng(0).normal(size=(3, len(row)))])
    inputs, shape = {"x": tensorfuzz.Input(strategy=st.just(x))}, f"(4,{len(row)})"
    check(
        lambda x: function(x),
        reference,
        f"{shape}->{shape}",
        target="torch",
        max_abs=None,
        inputs=inputs,
    )
