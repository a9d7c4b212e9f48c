"""What rounding explains is never `wrong`, and an excuse covers no more than it explains."""

import time
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Origin
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.case import Case, Derivative, Tensor
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.strategies import Recipe
from tensorfuzz_strategies.numerics import cast
from tests.modes.planted import harness_for, search
from tests.oracle.harness import grade

pytestmark = pytest.mark.needs("torch")


def tensor(values, dtype="float32"):
    return Tensor(np.array(values, dtype))


@pytest.fixture
def judged(job):
    """The grade of one call on PyTorch, or on a `source` in its place that keeps its notes."""

    def run(op, args, source=None, derivative=None, wrt="x"):
        backend, target = get_backend("torch"), Target("torch")
        binding = backend.ops[op] if source is None else bind(source, *backend.ops[op].notes)
        harness = Harness(catalogue()[op], binding, backend, target, job.worker(target))
        seeds = (tensor(1),) if derivative not in (None, "forward") else ()
        case = Case.of(op, args, derivative=derivative and Derivative(derivative, (wrt,), seeds))
        return grade(harness.run([harness.generator.revise(case)])[0])

    return run


def test_an_overflow_limit_excuses_no_finite_error(judged):
    x = {"x": tensor([89.0] * 64)}
    assert judged("sinh", x, "(x.exp() - (-x).exp()) / 2") == "imprecise value"
    assert judged("sinh", x, "torch.full_like(x, 1e38)") == "wrong value"


def test_alpha_times_a_python_scalar_is_rounded(judged):
    args = {"x": tensor([0.007]), "y": 0.07009507445571134, "alpha": 0.1}
    assert judged("subtract_scaled", args, "x - alpha * y") == "pass"
    assert judged("subtract_scaled", args, "x - alpha * y + 1e-7") == "wrong value"


def test_many_windows_may_give_a_tie_to_the_same_element(job):
    x, upstream = tensor(np.ones((2, 6, 1, 2, 1))), tensor(np.ones((2, 6, 4, 5, 5)))
    args = {"x": x, "output_size": (4, 5, 5), "data_format": "channels_first"}
    derivative = Derivative("reverse", ("x",), (upstream,))
    case = Case.of("adaptive_max_pool3d", args, derivative=derivative)
    harness = job.harness(case.op, Target("torch"))
    assert grade(harness.run([harness.generator.revise(case)])[0]) == "pass"


def test_an_overflow_of_partial_products_excuses_no_finite_error(judged):
    x = tensor([2.0**30] * 5 + [2.0**-30])
    args = {"x": x, "axis": None, "keepdims": False, "dtype": None}
    assert judged("prod", args, "x[:5].prod() * x[5]") == "imprecise value"
    assert judged("prod", args, "x[1:].prod()") == "wrong value"


@pytest.mark.parametrize(
    ("op", "args"),
    [
        ("vector_norm", {"axis": None, "keepdims": False, "ord": 2}),
        ("cosine_similarity", {"y": tensor([1, 2]), "axis": 0, "eps": 1e-8}),
    ],
)
def test_a_norm_has_no_second_derivative_at_0(judged, op, args):
    assert judged(op, {"x": tensor([0, 0]), **args}, derivative="second") == "inconclusive"


def test_a_nan_from_a_norm_at_0_inside_a_smooth_op_is_not_wrong(judged):
    args = {"x": tensor([0]), "p": 2.0, "axis": 0, "eps": 2.0**-3}
    assert judged("normalize", args, derivative="second") == "inconclusive"
    assert judged("normalize", args, "x * 8 + x - x.detach()", "reverse") == "wrong gradient"


def test_a_smooth_op_has_a_second_derivative_at_0(judged):
    assert judged("sinc", {"x": tensor(0)}, derivative="second") == "wrong gradient"
    assert judged("det", {"x": tensor([[1]])}, derivative="second") == "pass"
    assert (
        judged("det", {"x": tensor([[1]])}, derivative="reverse_over_forward") == "wrong gradient"
    )


def test_a_limit_of_the_gradient_excuses_no_output(judged):
    args = {"x": tensor([2, 2]), "axis": None, "keepdims": False, "correction": 0}
    assert judged("std", args, "x.std(correction=0) + 1", "reverse") == "wrong value"


def test_a_limit_in_the_tail_excuses_no_large_error(judged):
    assert judged("mish", {"x": tensor([-20])}, "F.mish(x) - 1") == "wrong value"


def test_only_a_pixel_on_a_border_may_be_either_neighbour(judged):
    x = Tensor(np.arange(14, dtype="float32").reshape(1, 1, 14))
    args = {
        "x": x,
        "size": (23,),
        "mode": "nearest-exact",
        "align_corners": None,
        "scale_factor": None,
    }
    source = "x[..., (2 * torch.arange(23) + 1) * 14 // 46 - (torch.arange(23) == {}).long()]"
    assert judged("interpolate", args, source.format(11)) == "imprecise value"
    assert judged("interpolate", args, source.format(12)) == "wrong value"


def test_a_pole_below_the_last_digit_of_the_output_blames_no_gradient(judged):
    x, y, z = (tensor([value], "float64") for value in (1, 3e-57, 1e-34))
    args = {"x": x, "y": y, "z": z, "value": 0.1}
    assert judged("addcdiv", args, derivative="reverse", wrt="z") == "pass"


@pytest.mark.parametrize("derivative", ["forward", "reverse"])
def test_values_an_ulp_apart_may_be_sorted_as_they_are(judged, derivative):
    x = Tensor(1 + np.random.default_rng(0).permutation(12) * 2.0**-52)
    args = {"x": x, "axis": 0, "descending": False, "stable": False}
    assert judged("sort", args, derivative=derivative) == "pass"
    assert judged("sort", args, "2 * x.sort()[0] - x.sort()[0].detach()", derivative) != "pass"


def test_a_nan_is_excused_by_an_overflow_but_not_by_a_pole(judged):
    huge = tensor([[1, -2e76], [9e75, -2e76]], "float64")
    # Whether the real kernel gives NaN or infinity here depends on the processor.
    assert judged("matrix_power", {"x": huge, "n": 5}, "x * torch.nan") != "wrong value"
    args = {"x": tensor([0, 0]), "axis": 0, "keepdims": False}
    assert judged("logsumexp", args, "x.sum() * torch.nan") == "wrong value"


def test_a_scalar_out_of_range_is_a_finding_only_where_the_result_fits(job):
    def without_notes(op, source, **args):
        harness = harness_for(job, "torch", source, op)
        return grade(harness.run([harness.generator.revise(Case.of(op, args))])[0])

    assert without_notes("less", "x < y", x=tensor([100], "uint8"), y=300) == "wrong value"
    shifted = without_notes("bitwise_right_shift", "x >> y", x=6442450941, y=tensor([1], "int32"))
    assert shifted == "inconclusive"


@pytest.mark.parametrize(("y", "is_defined"), [(255, True), (256, False), (-1, False), (1e3, True)])
def test_torch_defines_no_comparison_with_an_integer_beyond_the_dtype(job, y, is_defined):
    backend, target = get_backend("torch"), Target("torch")
    harness = Harness(catalogue()["less"], backend.ops["less"], backend, target, job.worker(target))
    trial = harness.generator.revise(Case.of("less", {"x": tensor([100], "uint8"), "y": y}))
    assert (trial is not None) == is_defined


def test_the_formula_of_remainder_excuses_only_its_last_digits(judged):
    formula = "x - (x / y).floor() * y"
    for x, y, expected in [(1, 0.091, "imprecise"), (1, 0.1, "wrong"), (1e8, 3.3, "wrong")]:
        args = {"x": tensor([x]), "y": tensor([y])}
        assert judged("remainder", args, formula) == f"{expected} value"


def test_a_rounded_eps_excuses_no_other_error_of_layer_norm(judged):
    args = {"x": tensor([0, 1e-3], "float64"), "weight": None, "bias": None, "dims": 1, "eps": 1e-5}
    call = "F.layer_norm(x, (2,), eps={})".format
    assert judged("layer_norm", args, call("torch.tensor(eps).item()")) == "imprecise value"
    assert judged("layer_norm", args, call("eps * (1 + 1e-8)")) == "wrong value"


@pytest.mark.parametrize(("seconds", "findings"), [(1.2, []), (60, ["hang"])])
def test_a_large_call_that_is_only_slow_is_no_hang(job, seconds, findings):
    busy = f"any(c() > e for c in [__import__('time').process_time] for e in [c() + {seconds}] "
    busy += "for _ in iter(int, 1))"
    harness = harness_for(job, "torch", f"({busy} if x.numel() > 1500 else 0, -x)[1]", "negative")
    # The slow call is over twice the patience, and seconds short of eight times it.
    harness.mode = replace(harness.mode, patience=0.5)
    plan = replace(harness.generator.simplest("float32"), args={"x": Slot((2000,), "float32")})
    slow = Triage(harness, ["float32"], deadline=time.monotonic())
    trial = harness.generator.fill(harness.generator.filler(plan, 0), 0)
    slow.settle(plan, trial, harness.run([trial])[0], Origin(None, 0, 0, 0))
    assert [finding.kind for finding in slow.findings] == findings


def test_a_tangent_underflows_in_the_dtype_with_the_least_range(judged):
    args = {"x": Tensor(cast(np.array([7e-10]), "bfloat16")), "dtype": "float16"}
    assert judged("astype", args, derivative="forward") == "pass"


@pytest.mark.needs("tensorflow")
def test_one_part_of_a_complex_number_may_overflow_as_the_other_is_flushed(job):
    harness = job.harness("astype", Target("tensorflow"))
    case = Case.of("astype", {"x": tensor([8e93 + 7e-42j], "complex128"), "dtype": "complex64"})
    assert grade(harness.run([harness.generator.revise(case)])[0]) == "pass"


@pytest.mark.parametrize(
    ("x", "source", "expected"),
    [
        (tensor([1, 6.388989341229594e90], "float64"), "(x**3).sum() ** (1 / 3)", "imprecise"),
        (tensor([1, 6e90], "float64"), "x.max() * (1 + 1e-9)", "wrong"),
        (tensor([20] * 9, "float16"), "(x**3).sum() ** (1 / 3)", "imprecise"),
        (tensor([20] * 9, "float16"), "x.max()", "wrong"),
    ],
)
def test_the_textbook_formula_for_a_norm_is_only_imprecise(judged, x, source, expected):
    args = {"x": x, "axis": 0, "keepdims": False, "ord": 3}
    assert judged("vector_norm", args, source) == f"{expected} value"


def test_no_op_is_blamed_for_what_an_earlier_one_left_behind(job):
    spoiler = harness_for(job, "torch", "(setattr(torch, 'spoilt', 1), -x)[1]", "negative")
    spoiler.run([spoiler.generator.revise(Case.of("negative", {"x": tensor([1])}))])
    victim = harness_for(job, "torch", "x.exp() + 99 * getattr(torch, 'spoilt', 0)", "exp")
    assert (
        grade(victim.run([victim.generator.revise(Case.of("exp", {"x": tensor([1])}))])[0])
        == "wrong value"
    )
    done = search(victim, 3, ("float32",))
    assert done.findings == []
    assert done.tally.inconclusive


def test_the_pivots_of_a_determinant_may_outgrow_its_largest_entries(judged):
    signs = np.kron(*[np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]])] * 2)
    x = np.pad(signs * 70.0, (0, 1))
    assert judged("det", {"x": tensor(x)}, "x[:16, :16].det() * 0") == "imprecise value"
    assert judged("det", {"x": tensor(x / 4)}, "x[0, 0] * torch.nan") == "wrong value"


def test_ties_on_a_jump_of_the_second_derivative_may_each_take_either_side(job):
    harness = job.harness("huber_loss", Target("torch"))
    x, target = tensor([1] * 5, "float64"), tensor([3, 1.5, 2, 0, 0], "float64")
    args = {"x": x, "target": target, "delta": 1.0, "reduction": "sum"}
    case = Case.of("huber_loss", args, derivative=Derivative("second", ("x",)))
    case = case.with_derivative(upstream=(tensor(1, "float64"),), tangents={"x": x})
    assert grade(harness.run([harness.generator.revise(case)])[0]) == "pass"


def test_a_complex_result_may_have_finite_parts_and_too_large_a_modulus(judged):
    x = {"x": tensor([710 + 0.785j], "complex128")}
    assert judged("exp", x, "x.real.exp() * (x.imag * 1j).exp()") == "imprecise value"


@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("batch_norm", {"mean": None, "variance": None}),
        ("layer_norm", {"dims": 1}),
        ("group_norm", {"groups": 1}),
        ("instance_norm", {}),
    ],
)
def test_a_mean_may_be_off_by_its_rounding_where_the_variance_is_right(judged, op, options):
    x = tensor(3.3e6 + np.random.default_rng(0).normal(size=(1, 1, 720)))
    args = {"x": x, "weight": None, "bias": None, "eps": 1e-5} | options
    shifted = "(x - x.double().mean().float() - {}) / x.double().std(correction=0).float()"
    assert judged(op, args, shifted.format(16)) == "inconclusive"
    assert judged(op, args, shifted.format(1e5)) == "wrong value"


def test_a_missing_derivative_is_wrong_in_any_dtype(judged):
    x = {"x": tensor([40, 50], "float16")}
    assert judged("sqrt", x, "x.detach().sqrt()", "forward") == "wrong gradient"


def test_five_percent_in_a_half_precision_layer_is_wrong(judged):
    x, weight = (Tensor(Recipe(seed=seed).fill((4, 512), "bfloat16")) for seed in (1, 2))
    args = {"x": x, "weight": weight, "bias": None}
    assert judged("linear", args) == "pass"
    assert judged("linear", args, "F.linear(x, weight) * 1.05") == "wrong value"


def test_a_library_function_is_judged_at_its_poles(judged):
    args = {"x": tensor([-4]), "n": 1}
    assert judged("polygamma", args, "x * -2e13") == "wrong value"
    assert judged("polygamma", args, "x * -torch.inf") == "pass"


def test_a_wider_0_d_operand_may_be_rounded_first(judged):
    args = {"x": tensor(1.318, "float64"), "y": tensor([-1.32]), "operation": "add"}
    assert judged("type_promotion", args) == "pass"


def test_a_sum_may_start_from_its_bias(judged):
    x, weight = np.random.default_rng(1).normal(size=(2, 1, 400))
    args = {"x": tensor(x), "weight": tensor(weight / 400), "bias": tensor([18])}
    in_turn = "__import__('functools').reduce(torch.add, (x * weight).T, bias)[None]"
    assert judged("linear", args, in_turn) == "pass"
    assert judged("linear", args, "F.linear(x, weight, bias) * 1.00002") == "wrong value"


def test_an_infinite_slope_in_float16_is_no_derivative(job):
    harness = job.harness("asin", Target("torch"))
    weights = Derivative("reverse", ("x",), (tensor([0], "float16"),))
    case = Case.of("asin", {"x": tensor([1], "float16")}, derivative=weights)
    assert grade(harness.run([harness.generator.revise(case)])[0]) == "inconclusive"
