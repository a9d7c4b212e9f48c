"""Results that frameworks get from a usual formula, at inputs where that formula is weak."""

import numpy as np
import pytest

from tensorfuzz.model.case import Case, Derivative, Tensor
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.model.target import Target
from tensorfuzz.oracle.results import judge_results
from tensorfuzz_strategies.numerics import cast

LOSS = {"weight": None, "reduction": "none"}
CALLS = {
    "y - 1 rounds to y": ("pow", "bfloat16", "x", [1], {"x": [-1], "y": [500]}),
    "no slope under a weight of 0": ("pow", "float32", "y", [0], {"x": [-3], "y": [1]}),
    "the quotient rounds up": ("fmod", "float16", "y", [1] * 46, {"x": [1], "y": [0.003893] * 46}),
    "two logarithms cancel": (
        *("binary_cross_entropy_with_logits", "float16", "target", [1]),
        {"x": [0.01], "target": [1], "pos_weight": [1], **LOSS},
    ),
    "a subnormal slope": ("rsqrt", "float16", "x", [4e4], {"x": [5e4]}),
    "a backward pass in logarithms": (
        *("logcumsumexp", "bfloat16", "x", [0.0007, 0.02]),
        {"x": [7392, 9024], "axis": 0},
    ),
}


def severities(job, backend, op, dtype, wrt, upstream, args):
    def tensor(values):
        return Tensor(cast(np.array(values, float), dtype))

    args = {name: tensor(x) if isinstance(x, list) else x for name, x in args.items()}
    case = Case.of(op, args, derivative=Derivative("reverse", (wrt,), (tensor(upstream),)))
    harness = job.harness(op, Target(backend))
    (verdict,) = harness.run([harness.generator.prepare(case)])
    assert sum(verdict.checked[:2]) > len(upstream), "the gradient was not looked at"
    return [one.severity for one in verdict.failures] if isinstance(verdict, Mismatch) else []


@pytest.mark.needs("torch")
@pytest.mark.parametrize("name", CALLS)
def test_a_usual_formula_is_not_wrong(job, name):
    assert "wrong" not in severities(job, "torch", *CALLS[name])


@pytest.mark.needs("mlx")
def test_a_score_that_overflows_excuses_the_gradient_too(job):
    args = {"query": [[[[-65504]]]], "key": [[[[-1.213], [-0.09]]]], "value": [[[[-2], [-1]]]]}
    args |= {"mask": Tensor(np.array([[[[True, False]]]])), "is_causal": False, "scale": 1.0}
    found = severities(
        job, "mlx", "scaled_dot_product_attention", "float16", "key", [[[[1]]]], args
    )
    assert found == ["imprecise", "imprecise"]


def on_numpy(job, op, x, **attributes):
    harness = job.harness(op, Target("numpy"))
    case = Case.of(op, {"x": Tensor(x.astype("complex64")), **attributes})
    return getattr(harness.run([harness.generator.prepare(case)])[0], "severity", "pass")


@pytest.mark.needs("numpy")
def test_a_prime_factor_of_an_ffts_length_is_a_plain_sum(job):
    for level in np.linspace(1, 2, 40):
        assert on_numpy(job, "irfft", np.full(192, level), n=None, axis=0, norm="ortho") == "pass"


@pytest.mark.needs("numpy")
def test_the_complex_logarithm_of_1_plus_x_is_only_imprecise(job):
    real, imaginary = np.random.default_rng(0).normal(0, 0.01, (2, 60_000))
    assert on_numpy(job, "log1p", real + 1j * imaginary) != "wrong"


@pytest.mark.needs("jax")
@pytest.mark.parametrize("x", [1.00014, 1.01, 3])
def test_the_slope_of_zeta_is_right_beside_its_pole(job, x):
    assert severities(job, "jax", "zeta", "float32", "x", [1], {"x": [x], "y": [1]}) == []


@pytest.mark.needs("torch")
def test_einsum_may_sum_an_operand_before_it_multiplies(job):
    xs = [Tensor(np.array(x, "float16")) for x in ([0.3], [[[6e4, 1], [1, 5e4]]])]
    harness = job.harness("einsum", Target("torch"))
    trial = harness.generator.prepare(Case.of("einsum", {"xs": xs, "equation": "l,ijj->il"}))
    assert harness.run([trial])[0].severity == "imprecise"


@pytest.mark.needs("numpy")
def test_a_chain_may_pass_through_the_subnormals_in_its_middle(job):
    factors = (np.ones((2, 2)), [[20], [20]], [[0.0045]], [[6.104e-05]], [[3.5, 1]])
    case = Case.of("multi_dot", {"xs": [Tensor(np.array(x, "float16")) for x in factors]})
    harness = job.harness("multi_dot", Target("numpy"))
    assert harness.run([harness.generator.prepare(case)])[0].severity == "imprecise"


def judged(job, op, args, outputs, derivative=None, derivatives=()):
    """The severity of each kind of failure, had PyTorch returned these."""
    harness = job.harness(op, Target("torch"))
    trial = harness.generator.prepare(Case.of(op, args, derivative=derivative))
    outputs, derivatives = (
        tuple(Result(np.array(x, "float16"), "float16") for x in each)
        for each in (outputs, derivatives)
    )
    verdict = judge_results(trial.expectation, trial.case, Returned(outputs, derivatives))
    return {failure.kind: failure.severity for failure in verdict.failures}


def halves(*arrays):
    return [Tensor(np.array(x, "float16")) for x in arrays]


@pytest.mark.needs("torch")
def test_an_underflow_in_a_chain_excuses_only_the_outputs_that_it_reaches(job):
    xs = halves([[200, 0], [0, 1]], [[0.001, 0], [0, 1]], [[0.001, 0], [0, 1]], [[200, 0], [0, 1]])
    assert judged(job, "multi_dot", {"xs": xs}, [[[0.04, 0], [0, 1.1]]]) == {"value": "wrong"}


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("other", "severity"), [([0.6, 0.8], "imprecise"), ([np.nan, 0.8], "wrong")]
)
def test_an_overflow_excuses_no_gradient_of_another_row(job, other, severity):
    x, upstream = halves([[3000, 4000], [3, 4]], [1, 1])
    args = {"x": x, "axis": 1, "keepdims": False, "ord": 2}
    derivative = Derivative("reverse", ("x",), (upstream,))
    found = judged(job, "vector_norm", args, [[np.inf, 5]], derivative, [[[np.nan] * 2, other]])
    assert found == {"value": "imprecise", "gradient": severity}


@pytest.mark.needs("mlx")
def test_an_overflow_spoils_a_tangent_even_where_a_hinge_drops_it(job):
    one, far = Tensor(np.ones((1, 1))), Tensor(np.full((1, 1), 1.5e121))
    args = {"x": one, "positive": one, "negative": far, "margin": 4.0, "p": 3.0, "eps": 0.0}
    derivative = Derivative("forward", ("negative",), tangents={"negative": far})
    args |= {"swap": False, "reduction": "none"}
    harness = job.harness("triplet_margin_loss", Target("mlx"))
    trial = harness.generator.prepare(Case.of("triplet_margin_loss", args, derivative=derivative))
    assert harness.run([trial])[0].severity == "imprecise"
