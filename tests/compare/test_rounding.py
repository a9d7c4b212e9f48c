"""A reference's own dtypes are the contract."""

import numpy as np
import pytest
from hypothesis import strategies as st

import tensorfuzz

torch = pytest.importorskip("torch")
from benchmarks import fused_kernels as kernels  # noqa: E402

F, randn = torch.nn.functional, torch.randn
# Each formula with the shapes of its floats, and its other arguments.
USUAL = {
    "rms_norm": (kernels.rms_norm, [(4, 4096), (4096,)], []),
    "swiglu": (kernels.swiglu, [(4, 256), (4, 256)], []),
    "rotary": (kernels.rotary, [(4, 64)], [torch.arange(7997, 8001)]),
    "attention": (kernels.causal_attention, [(2, 2, 24, 16)] * 3, []),
    "cross_entropy": (kernels.cross_entropy, [(3, 500)], [torch.tensor([7, -100, 499])]),
}


@pytest.mark.parametrize("name", USUAL)
@pytest.mark.sampled(5)
def test_a_usual_formula_in_half_precision(compare, failure, hasty, name):
    formula, shapes, others = USUAL[name]
    example, half = (*(randn(shape).bfloat16() for shape in shapes), *others), ["half"]
    compare(kernels.in_float32(formula), formula, example, dtypes=half)
    off = kernels.in_float32(lambda *inputs: formula(*inputs) * 1.03)
    assert failure(off, formula, example, gradients=False).finding.kind == "value"


def test_a_kernel_may_not_round_more_than_its_reference(compare, failure):
    def each_step(a, b):
        return a * a - b * b

    example = randn(8).bfloat16(), randn(8).bfloat16()
    compare(each_step, each_step, example)
    assert failure(each_step, kernels.in_float32(each_step), example).finding.severity == "wrong"
    compare(each_step, kernels.in_float32(each_step), example, accumulate="bfloat16", corpus=False)


def test_a_reference_that_casts_to_float32_is_still_exact(failure):
    found = failure(lambda x: x * (1 + 1e-5), lambda x: x.float().double(), (randn(4).double(),))
    evidence = found.finding.mismatch.evidence
    assert evidence.expected == found.finding.case.tensors["x"].values.flat[evidence.indices[0]]


@pytest.mark.parametrize("kind", ["reverse", "forward", "second"])
def test_derivatives_are_the_frameworks_own(compare, failure, kind):
    def reference(x):
        return x.sin() * x

    compare(lambda x: x * torch.sin(x), reference, (randn(5),), gradients=[kind])
    found = failure(lambda x: x.sin() * x.detach(), reference, (randn(5),), gradients=[kind])
    assert found.finding.kind == "gradient"


def test_any_of_tied_maxima_may_take_the_gradient_or_the_index(compare):
    def last(x):
        values, indices = x.flip(-1).max(-1)
        return values, x.shape[-1] - 1 - indices

    compare(last, lambda x: (x.amax(-1), x.argmax(-1)), (randn(3, 9).bfloat16(),))


def test_rounding_may_decide_between_computed_candidates(compare):
    def router(x):
        return (x / 1e4).softmax(-1).topk(2).values

    compare(kernels.in_float32(router), router, (randn(5, 8).bfloat16(),))


@pytest.mark.parametrize("name", ["quantise_float8", "scaled_matmul_float8"])
@pytest.mark.sampled(2)
def test_float8(compare, failure, hasty, name):
    right, wrong = (kernel for kernel in kernels.FUSED if kernel.name.startswith(name))
    compare(*right.build())
    assert failure(*wrong.build()).finding.kind == "value"


def test_a_reference_that_leaves_its_framework_is_opaque(compare, failure, notes):
    def through_numpy(x):
        return torch.from_numpy(x.detach().numpy() ** 2)

    compare(torch.square, through_numpy, (randn(5),))
    assert "cannot be followed, as it calls numpy()" in notes()
    assert failure(lambda x: x * x * 1.01, through_numpy, (randn(5),)).finding.kind == "value"


def test_a_small_inaccuracy_does_not_hide_a_nan(failure):
    def kernel(x):
        return torch.where(x > 30, torch.nan, x * 1.001)

    found = failure(kernel, torch.clone, (randn(5),), gradients=False)
    assert "= nan" in str(found).splitlines()[2]


def test_a_saturated_weight_may_lose_its_slope_to_rounding_and_no_more(compare, failure):
    def by_exponentials(x, y):
        peak = torch.maximum(x, y)
        return (x - peak).exp() / ((x - peak).exp() + (y - peak).exp())

    def by_sigmoid(x, y):
        return torch.sigmoid(x - y)

    def blend(weight):
        return lambda a, x, b, y: a * weight(x, y) + b * weight(y, x)

    def steeper(x, y):
        return by_sigmoid(x, y) + 1e-4 * (x - x.detach())

    example, sizes = tuple(randn(9) for _ in range(4)), "(9),(9),(9),(9)"
    compare(blend(by_sigmoid), blend(by_exponentials), example, signature=sizes, corpus=False)
    found = failure(blend(steeper), blend(by_exponentials), example, signature=sizes).finding
    assert (found.kind, found.severity) == ("gradient", "wrong")


def test_the_modulus_of_mere_rounding_has_any_slope(compare):
    def with_other_rounding(x):
        spectrum = torch.fft.rfft(x)
        return (spectrum + 1e-9 * spectrum.detach().abs().amax(-1, keepdim=True)).abs()

    constant = st.just(np.full((1, 383), -0.07, "float32"))
    options = {"signature": "(1,383)", "inputs": {"x": tensorfuzz.Input(strategy=constant)}}
    with pytest.raises(tensorfuzz.NotChecked, match="the derivative is ill-conditioned"):
        compare(with_other_rounding, lambda x: torch.fft.rfft(x).abs(), (randn(1, 383),), **options)


def test_a_large_product_may_swallow_all_the_later_ones(compare):
    def in_order(a, b):
        return torch.from_numpy(np.cumsum((a * b).numpy(), dtype="float32")[-1:]).squeeze()

    values = np.random.default_rng(0).uniform(0.5, 1.9, 1024).astype("float32")
    values[0] = 1e4
    given = tensorfuzz.Input(strategy=st.just(values))
    options = {"signature": "(1024),(1024)", "inputs": {"a": given, "b": given}}
    compare(in_order, torch.dot, (randn(1024), randn(1024)), gradients=False, **options)


def test_an_unused_input_may_get_a_gradient_of_rounding_and_no_more(compare, failure):
    def after_the_first(x):
        return x[1:].cumsum(0)

    def leaking(share):
        return lambda x: after_the_first(x) + share * (x[0] - x[0].detach())

    example, options = (randn(33),), {"signature": "(33)", "corpus": False}
    compare(leaking(1e-12), after_the_first, example, **options)
    found = failure(leaking(1e-4), after_the_first, example, **options).finding
    assert (found.kind, found.severity) == ("gradient", "wrong")


def test_a_chain_may_take_another_order_but_a_covariance_not_one_pass(compare, failure):
    def chain(q, k, v):
        return (q @ k.T) @ v

    def covariance(x):
        return (x - x.mean(0)).T @ (x - x.mean(0))

    def in_one_pass(x):
        return x.T @ x - x.sum(0).outer(x.mean(0))

    def with_a_state(q, k, v):
        return q @ torch.from_numpy(np.cumsum((k * v).numpy(), 0, "float32")[-1])[:, None]

    k = np.random.default_rng(0).normal(9.7, 1e-2, (300, 2))
    values = {"q": [[1, -1]], "k": k, "v": np.full((300, 1), 1024.01)}
    inputs = {n: tensorfuzz.Input(strategy=st.just(np.float32(x))) for n, x in values.items()}
    example = tuple(randn(np.shape(x)) for x in values.values())
    options = {"signature": "(1,2),(300,2),(300,1)", "inputs": inputs, "gradients": False}
    compare(with_a_state, chain, example, corpus=False, **options)
    found = failure(in_one_pass, covariance, (randn(9, 3),), gradients=False).finding
    assert found.severity == "wrong"
