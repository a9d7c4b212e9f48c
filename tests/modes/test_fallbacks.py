"""A case counts only if it really ran in its mode."""

import pytest

from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.workers.runner import encode
from tests.modes.planted import harness_for, product, tensor, verdicts, wrong_in_graph
from tests.support import on

SOT = {"full_graph": False}


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        on("torch:compile", "torch.compiler.set_stance('force_eager' if {} else 'default')"),
        on("tensorflow:function", "tf.config.run_functions_eagerly({})"),
        on("paddle:to_static", "paddle.jit.enable_to_static(not {})"),
    ],
)
def test_a_framework_that_is_told_to_run_eagerly_gets_no_credit(job, name, switch):
    harness = harness_for(job, name, "y * x")

    def set_eager(value):
        source = f"def op():\n    {switch.format(value)}\n    return ()\n"
        harness.graphs.eager.run([encode(Case.of("", {}), source, False)], 60)

    set_eager(True)
    try:
        (verdict,) = verdicts(harness, [product()])
    finally:
        set_eager(False)
    assert isinstance(verdict, Unsupported)
    assert "eagerly" in verdict.reason


@pytest.mark.parametrize(
    ("name", "call", "options"),
    [
        on("torch:compile", "torch._dynamo.graph_break()", {}),
        on("paddle:to_static", "sot.psdb.breakgraph()", SOT),
        on("paddle:to_static", "sot.psdb.fallback()", SOT),
        on("torch:jit", "bool(x.sum() > 0)", {}),
        on("jax:jit", "bool(x.sum() > 0)", {}),
        on("mlx:compile", "bool(x.sum() > 0)", {}),
    ],
)
def test_code_that_a_tracer_gives_up_on_is_unsupported(job, name, call, options):
    harness = harness_for(job, name, f"({call}, x * y)[1]")
    assert isinstance(verdicts(harness, [product(options=options)])[0], Unsupported)


@pytest.mark.needs("torch")
def test_torch_compiles_past_its_limit_of_eight_recompilations(job):
    # A view needs no kernel, which keeps this quick.
    source = "def op(x):\n    return (x[: 1 + torch.compiler.is_compiling()],)\n"
    runner = harness_for(job, "torch:compile").runner
    for side in range(2, 13):
        (outcome,) = runner.run([encode(Case.of("", {"x": tensor(side)}), source, False)])
        assert outcome.outputs[0].values.shape == (2,)


@pytest.mark.needs("paddle")
def test_sot_translates_small_graphs_past_its_cache_of_twenty(job):
    harness = harness_for(job, "paddle:to_static", wrong_in_graph("paddle"))
    cases = [product(shape=(1,) * (n % 4) + (n,), options=SOT) for n in range(1, 24)]
    assert all(isinstance(verdict, Mismatch) for verdict in verdicts(harness, cases))


@pytest.mark.needs("paddle")
def test_sot_silently_runs_empty_tensors_eagerly_so_they_do_not_count(job):
    cases = [product(shape=(0, 3), options=SOT), product(shape=(1, 3), options=SOT)]
    empty, full = verdicts(harness_for(job, "paddle:to_static"), cases)
    assert "SOT ran it eagerly" in empty.reason
    assert full == Passed()
