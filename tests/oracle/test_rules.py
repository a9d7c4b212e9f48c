"""The table of rules, against finite differences of every reference in the catalogue."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.model.case import Case, Derivative, Tensor, substitute
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.oracle.derivatives import has_derivative
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.reference import TracedReference
from tensorfuzz.strategies import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SPECS = [
    pytest.param(spec, dtype, id=f"{name}-{dtype}")
    for name, spec in catalogue().items()
    for dtype in ("float64", "complex128")
    if spec.differentiable and dtype in spec.dtypes and spec.returns != "bool"
]
# These hold a part of their input constant, which finite differences cannot see.
HOLDING = ("embedding", "embedding_layer", "batch_norm_layer", "fake_quantize")
# One of their slopes has no closed form, so its own derivative has only a few digits.
DIFFERENCED = ("gammainc", "gammaincc", "zeta")
STEP = 2.0**-20


def smooth_points(spec, dtype):
    """Expectations at random points, which miss every kink and tie."""
    count = 40 if spec.smooth or spec.defined else 8
    for seed, plan in enumerate(draw_plans(plans(spec, Choices([dtype])), 0, count)):
        sizes = [math.prod(slot.shape) for slot in plan.slots.values()]
        if not sizes or min(sizes) == 0 or max(sizes) > 500:
            continue
        tensors = {path: fill(s, 9 * seed + k) for k, (path, s) in enumerate(plan.slots.items())}
        case = Case.of(spec.name, substitute(plan.args, tensors))
        wrt = tuple(spec.differentiable_inputs(case))
        second = Case.of(spec.name, case.args, derivative=Derivative("reverse", wrt))
        if wrt and (spec.defined is None or np.all(spec.defined(second.view))):
            expectation = Expectation(Contract(spec, DtypeRules()), case)
            if has_derivative(expectation) and all(
                np.isfinite(y).all() for y in expectation.outputs
            ):
                yield expectation, wrt


def fill(slot, seed):
    if slot.values is not None:
        return Tensor(slot.values)
    domain = replace(slot.prefer or slot.domain, edges=False)
    return Tensor(Recipe(seed=seed).fill(slot.shape, slot.dtype, domain))


def like(values, rng):
    noise = rng.normal(size=values.shape)
    return np.asarray(
        noise + 1j * rng.normal(size=values.shape) if values.dtype.kind == "c" else noise
    )


def dot(ones, others):
    return sum(np.vdot(one, other).real for one, other in zip(ones, others) if one is not None)


def slope(function, expectation, direction):
    """A central difference, and how far one with a longer step is from it."""

    def at(step):
        moved = {p: np.asarray(expectation.point[p] + step * v) for p, v in direction.items()}
        return function(
            Expectation(expectation.contract, expectation.case, substitute(expectation.args, moved))
        )

    fine, coarse = ((at(step) - at(-step)) / (2 * step) for step in (STEP, 4 * STEP))
    return fine, abs(fine - coarse)


def agrees(exact, estimate, tolerance=1e-6):
    fine, doubt = estimate
    return abs(exact - fine) <= tolerance * (1 + abs(fine)) + 4 * doubt


def derivatives_agree(expectation, wrt, rng):
    """For reverse mode, forward mode and second order, or None where differences fail."""
    outputs, spec = expectation.outputs, expectation.spec
    tolerance = 1e-3 if spec.name in DIFFERENCED else 1e-6
    weights = [like(y, rng) if y.dtype.kind in "fc" else None for y in outputs]
    one, other = ({path: like(expectation.point[path], rng) for path in wrt} for _ in range(2))

    def exact(kind, at=expectation):
        upstream = tuple(None if w is None else Tensor(w) for w in weights)
        tangents = {path: Tensor(v) for path, v in one.items() if kind != "reverse"}
        return TracedReference(at, Derivative(kind, wrt, upstream, tangents), outputs)

    def value(at):
        return dot(weights, spec.align(at.outputs, outputs) if spec.align else at.outputs)

    first = slope(value, expectation, one)
    gradients = exact("reverse")
    # A huge output would swallow the differences of the others.
    is_swamped = abs(value(expectation)) * 2.0**-52 / STEP > 1e-7 * (1 + abs(first[0]))
    if (
        is_swamped
        or gradients.ties
        or not all(np.isfinite(x).all() for x in (first, *gradients.exact))
    ):
        return None
    second = slope(lambda at: dot(one.values(), exact("reverse", at).exact), expectation, other)
    # A step that crosses a kink shows as a jump in the gradient.
    if not second[1] < (1 + abs(second[0])) / 100:
        return None
    return [
        agrees(dot(one.values(), exact("reverse").exact), first),
        agrees(dot(weights, exact("forward").exact), first),
        agrees(dot(other.values(), exact("second").exact), second, tolerance),
    ]


@pytest.mark.parametrize(("spec", "dtype"), SPECS)
@pytest.mark.sampled(3)
def test_a_reference_is_traced_and_its_derivatives_are_those_of_finite_differences(spec, dtype):
    rng, points = np.random.default_rng(0), list(smooth_points(spec, dtype))
    # Complex eigenvectors have no derivative, and random complex factors are no Cholesky factors.
    exempt = ("svd", "eigh", "cho_solve", "cholesky_inverse")
    assert points or (spec.name in exempt and dtype == "complex128")
    for expectation, wrt in points:
        traced = TracedReference(expectation, None, ()).exact
        for got, plain in zip(traced, expectation.observed, strict=True):
            np.testing.assert_allclose(got, plain, rtol=1e-10, atol=1e-12)
        if spec.name not in HOLDING:
            assert derivatives_agree(expectation, wrt, rng) in (None, [True] * 3), expectation.args
