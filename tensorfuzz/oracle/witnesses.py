"""Excuses. Each needs a variant of the reference that makes such an error at that very element."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tensorfuzz.model.case import FORWARD
from tensorfuzz.oracle.comparison import Comparison
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.precision import distance, finite_size
from tensorfuzz.oracle.reference import Reference
from tensorfuzz.oracle.rounding import Arithmetic
from tensorfuzz_strategies.numerics import HALF, Array, float_info, widen

TEXTBOOK = "a textbook formula"
HALF_INTERMEDIATES = "half-precision intermediates"
RANGE = "intermediates that overflow or underflow"
LOST_OUTPUT = "an output that is not finite either"
# A kernel may square or cube where its reference does not, which leaves it a part of the range.
_SHARES_OF_RANGE = (1, 2 / 3, 1 / 2)


def excuses(
    expectation: Expectation, comparison: Comparison, failed: Array, is_value: bool
) -> Iterator[tuple[str, Array]]:
    """Each excuse in turn, with those of the `failed` elements that it is the first to explain."""
    precision, policy = comparison.claim.precision, expectation.spec.policy
    textbook = replace(precision.arithmetic, textbook=True)
    reference = comparison.claim.reference()
    variants = {TEXTBOOK: textbook} if reference.formulas and expectation.spec.ulps is None else {}
    is_one_call = is_value and expectation.spec.elementwise and reference.single
    # A complex function is a formula of real ones.
    is_one_call &= not np.iscomplexobj(comparison.claim.got)
    if expectation.contract.sums_in_half and precision.steps in HALF and policy.rounds_steps:
        # Such a framework computes in half precision throughout, also inside a special function.
        unit = 2 * textbook.step
        variants[HALF_INTERMEDIATES] = replace(textbook, step=unit, addition=unit, jitter=unit)
    if not is_value and precision.steps == "float16":
        # A backward pass may multiply in any order, and so pass through the subnormals.
        in_half = variants.get(HALF_INTERMEDIATES, textbook)
        factor = 64 if expectation.spec.elementwise or reference.is_second_order else 8
        variants[HALF_INTERMEDIATES] = replace(in_half, underflow=factor * in_half.underflow)
    for reason, arithmetic in variants.items():
        explained = failed & (comparison.error <= comparison.widened(arithmetic, failed))
        yield reason, explained
        failed = failed & ~explained
    is_lenient = not policy.part_of_framework and expectation.spec.ulps is None
    if failed.any() and not is_value and is_lenient:
        explained = failed & _left_by_cancellation(comparison, reference)
        yield TEXTBOOK, explained
        failed = failed & ~explained
    if failed.any() and not is_value and precision.steps == "float16":
        explained = failed & _lost_with_the_slope(comparison, expectation)
        yield HALF_INTERMEDIATES, explained
        failed = failed & ~explained
    # A library function must cope with its whole range, and a user's with all but extreme inputs.
    if policy.part_of_framework:
        exposed = failed & (not is_one_call)
    else:
        exposed = failed & (_is_extreme(expectation, precision.steps) | _vanishes(comparison))
    if exposed.any():
        reason = HALF_INTERMEDIATES if precision.steps in HALF else RANGE
        arithmetic = variants.get(HALF_INTERMEDIATES, textbook)
        explained = _lost_to_range(comparison, exposed, arithmetic)
        yield reason, explained
        failed = failed & ~explained
    if failed.any() and (spoiled := comparison.claim.spoiled):
        yield LOST_OUTPUT, failed & spoiled() & ~np.isfinite(comparison.claim.got)


def _left_by_cancellation(comparison: Comparison, reference: Reference) -> Array:
    """Gradients in which a kernel's terms may cancel, although the reference has no such terms.

    It may add and subtract an input that the reference masks out, as in c[i] - c[j]. Where the
    reference normalises exponentials, its slope may be y * (1 - y), with y next to 1.
    The terms are about as large as an output times its weight, or as the other gradients.
    """
    claim, derivative = comparison.claim, reference.derivative
    assert derivative is not None
    outputs = reference.expectation.outputs
    if derivative.kind in FORWARD:
        tangents = (finite_size(widen(one.values)) for one in derivative.tangents.values())
        terms = [max(one.max(initial=0) for one in tangents) * claim.part(outputs)]
    else:
        terms = [widen(g.values) * y for g, y in zip(derivative.upstream, outputs) if g]
    # A broadcast input gathers the terms of many outputs.
    sizes = [finite_size(np.asarray(one)) * max(np.size(one) / claim.got.size, 1) for one in terms]
    if not (claim.elementwise and [size.shape for size in sizes] == [claim.got.shape]):
        sizes = [size.max(initial=0) for size in (*sizes, finite_size(claim.expected))]
    unit = min(claim.precision.arithmetic.addition, float_info("float32").eps)
    may_cancel = (claim.expected == 0) | reference.saturates
    return np.asarray(may_cancel & (comparison.error <= 2 * unit * np.max(sizes, 0)))


def _lost_with_the_slope(comparison: Comparison, expectation: Expectation) -> Array:
    """A kernel may round a whole slope to a float16 subnormal before a large weight scales it."""
    claim = comparison.claim
    if not expectation.spec.elementwise or claim.reference().is_second_order:
        return np.zeros((), bool)
    (slopes,) = comparison.samples(claim.precision.arithmetic.for_exact_slopes(), 1)
    info, weights = float_info("float16"), finite_size(claim.expected / slopes)
    is_near = comparison.error <= comparison.bound + info.smallest * weights
    return np.asarray(is_near & (np.abs(slopes) < info.tiny))


def _is_extreme(expectation: Expectation, dtype: str) -> bool:
    """Whether the fourth power of an input would leave the range."""
    least = float_info(dtype).tiny ** (1 / 4)
    sizes = map(finite_size, expectation.point.values())
    return any(((size > 1 / least) | ((size < least) & (size > 0))).any() for size in sizes)


def _vanishes(comparison: Comparison) -> Array:
    """Zeros for results near the bottom of the range, as x / (1 + exp(-x)) gives at -89."""
    claim = comparison.claim
    tiny = min(float_info(dtype).tiny for dtype in (claim.precision.steps, "float32"))
    return np.asarray((claim.got == 0) & (np.abs(claim.expected) < tiny ** (7 / 8)))


def _limits(dtype: str, reference: Reference) -> tuple[tuple[float, float], ...]:
    """The ranges that a variant may be held to, as their least and greatest magnitudes."""
    info = float_info(dtype)
    if dtype == "float16" and not reference.is_second_order:
        # So narrow a range has little to spare, but for the many formulas of second order.
        most = info.max * (1 + info.eps / 4)
        spare = ((info.smallest / 2, most / 4), (4 / most, most))
        # An intermediate just within the range may be rounded out of it.
        near = ((info.smallest / 2, most * (1 - 4 * info.eps)),)
        return ((info.smallest / 2, most), *(spare if reference.derivative else near))
    is_scalar = reference.expectation.spec.elementwise
    cubes = (1 / 3,) if reference.derivative and dtype != "float16" and is_scalar else ()
    limits = tuple((info.tiny**share, info.max**share) for share in (*_SHARES_OF_RANGE, *cubes))
    if reference.derivative and not reference.expectation.spec.policy.part_of_framework:
        # The slope of a root is a cube, which underflows before the square under it overflows.
        return (*limits, (info.tiny ** (1 / 2), info.max))
    return limits


def _lost_to_range(comparison: Comparison, failed: Array, arithmetic: Arithmetic) -> Array:
    """Where the variant loses an element, the target must give NaN, infinity, 0 or the same."""
    claim, bound, error = comparison.claim, comparison.bound, comparison.error
    reference, dtype = claim.reference(), claim.precision.steps
    # Without rounding, whatever a run loses is lost to the range.
    limits, less = _limits(dtype, reference), 2.0**-960
    narrow = replace(arithmetic, step=less * arithmetic.step, addition=less * arithmetic.addition)
    # An elementwise op must guard its own branches, but in float16, which overflows so early.
    literal = dtype == "float16" or not reference.expectation.spec.elementwise
    narrow = replace(narrow, jitter=0, limits=limits, literal=literal)
    count = 16 if reference.formulas else (1 + narrow.literal) * len(limits)
    explained, is_lost = np.zeros_like(failed), ~np.isfinite(claim.got)

    def by_range(variant: Arithmetic, number: int, sample: Array, alike: Array) -> Array:
        """Those of the `alike` elements that the same run does not lose without its limits."""
        if not (alike := alike & failed).any():
            return alike
        whole = reference.sample(replace(variant, limits=((0, np.inf),) * len(limits)), number)
        return alike & (distance(sample, claim.part(whole)) > bound)

    for number, sample in enumerate(comparison.samples(narrow, count)):
        loss = distance(sample, claim.expected)
        alike = distance(claim.got, sample) <= bound + error / 8
        if reference.derivative and (dtype != "float16" or number % len(limits) == 0):
            # Another backward formula loses other terms.
            alike |= np.isfinite(loss) & (error <= 2 * loss)
        # A result that merely underflows is no reason for NaN or infinity.
        underflows = (sample == 0) & (np.abs(claim.expected) < limits[number % len(limits)][0])
        alike |= (is_lost | (claim.got == 0)) & ~underflows
        explained = explained | by_range(narrow, number, sample, alike & (loss > bound))
        if (explained == failed).all():
            return explained
    # A slope may be out of range before a small upstream gradient brings it back.
    bare = replace(narrow, bare_slopes=True)
    count *= bool(reference.derivative and is_lost.any())
    for number, sample in enumerate(comparison.samples(bare, count)):
        explained = explained | by_range(bare, number, sample, is_lost & ~np.isfinite(sample))
    return explained
