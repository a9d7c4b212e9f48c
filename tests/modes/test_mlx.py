"""MLX runs at the precision that is asked for, and a case counts as compiled only if it was."""

from contextlib import closing

import numpy as np
import pytest

from tensorfuzz.campaign.job import Job
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tensorfuzz.report.scripts.literals import tensor_source
from tensorfuzz.workers.runner import encode
from tensorfuzz_strategies.numerics import cast
from tests.modes.planted import harness_for, product, tensor, verdicts, wrong_in_graph
from tests.programs.support import call, harness_on, program, search, verdict_on
from tests.support import PYTHONS

pytestmark = pytest.mark.needs("mlx")
FUSED = "fused kernel"


def product_in(dtype):
    x, y = (Tensor(cast(tensor(5, seed=seed, dtype="float64").values, dtype)) for seed in (1, 2))
    return Case.of("multiply", {"x": x, "y": y})


@pytest.mark.parametrize("target", ["mlx", "mlx:compile"])
def test_it_keeps_each_dtype(job, target):
    cases = [product_in(dtype) for dtype in ("float64", "float16", "bfloat16", "int64")]
    assert verdicts(harness_for(job, target), cases) == [Passed()] * len(cases)


def test_float64_that_passes_through_float32_is_wrong(job):
    harness = harness_for(job, "mlx", "(x * y).astype(mx.float32).astype(x.dtype)")
    (verdict,) = verdicts(harness, [product_in("float64")])
    assert (verdict.kind, verdict.severity) == ("value", "wrong")


def test_complex128_is_unsupported_and_not_narrowed(job):
    assert verdicts(harness_for(job, "mlx"), [product_in("complex128")]) == [
        Unsupported("no complex128")
    ]


def test_an_error_that_only_evaluation_meets_belongs_to_the_call(job):
    harness = harness_for(job, "mlx", "mx.linalg.inv(0 * x[:, :2]) @ x * y")
    (verdict,) = verdicts(harness, [product()])
    assert verdict.kind in ("error", "crash")


@pytest.mark.parametrize("derivative", ["reverse", "forward", "second"])
def test_a_wrong_derivative_is_caught(job, derivative):
    right = harness_for(job, "mlx", "x * y")
    # The same values, with a slope and a curvature that are both off.
    wrong = harness_for(job, "mlx", "x * y + (x * x - mx.stop_gradient(x * x))")
    case = product(derivative=derivative)
    assert verdicts(right, [case]) == [Passed()]
    assert verdicts(wrong, [case])[0].kind == "gradient"


@pytest.mark.parametrize(
    ("op", "args"),
    [
        ("arange", {"start": 100.0, "stop": 106.25, "step": 0.1, "dtype": "float16"}),
        (
            "advanced_setitem",
            {"x": tensor(2), "key": ("mask",), "mask": Tensor(np.array([True, False]))}
            | {"indices": None, "more_indices": None, "values": 2.0},
        ),
    ],
)
def test_its_documented_rules_are_not_findings(job, op, args):
    assert verdicts(job.harness(op, Target.parse("mlx")), [Case.of(op, args)]) == [Passed()]


@pytest.mark.needs_compiler
def test_a_program_runs_as_a_fused_kernel(job):
    case = program(
        [[1, 2, 3], [4, 5, 7]], call("v0", "multiply", "x0", "x1"), call("v1", "abs", "v0")
    )
    right = harness_on(job, "mlx:compile")
    before = right.runner.rewrites[FUSED]
    assert verdict_on(right, case) == Passed()
    assert right.runner.rewrites[FUSED] == before + 1
    wrong = harness_on(job, "mlx:compile", multiply=wrong_in_graph("mlx"))
    assert isinstance(verdict_on(wrong, case), Mismatch)


@pytest.mark.needs_compiler
def test_an_activation_that_is_unfused_eagerly_is_fused_in_a_graph(job):
    harness = job.harness("silu", Target.parse("mlx:compile"))
    before = harness.runner.rewrites[FUSED]
    assert verdicts(harness, [Case.of("silu", {"x": tensor(3)})]) == [Passed()]
    assert harness.runner.rewrites[FUSED] == before + 1


def test_drawn_programs_are_judged(job):
    done = search(harness_on(job, "mlx"), 12, ops=("add", "multiply"), dtypes=("float32",))
    assert done.tally.cases
    assert not done.findings


@pytest.mark.parametrize("variable", [{"MLX_DISABLE_COMPILE": "1"}, {"PATH": ""}])
def test_it_gets_no_credit_where_it_does_not_compile(monkeypatch, variable):
    for name, value in variable.items():
        monkeypatch.setenv(name, value)
    with closing(Job(PYTHONS)) as job:
        (verdict,) = verdicts(harness_for(job, "mlx:compile"), [product()])
    assert isinstance(verdict, Unsupported)
    assert "eagerly" in verdict.reason


@pytest.mark.parametrize(
    "values", [np.array([2**64 - 1, 3], "uint64"), np.array([0.1]), np.zeros((0, 2), bool)]
)
def test_a_script_makes_the_very_tensor(job, values):
    harness = harness_for(job, "mlx")
    source = f"def op():\n    return ({tensor_source(values, harness.backend.spelling)},)\n"
    (outcome,) = harness.runner.run([encode(Case.of("", {}), source, False)], 60)
    np.testing.assert_array_equal(outcome.outputs[0].values, values, strict=True)
