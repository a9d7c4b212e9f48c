"""How much a mismatch matters: what its inputs were, and what could explain it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from tensorfuzz.model.case import SECOND_ORDER, Case, substitute
from tensorfuzz.model.finding import Inconclusive, Mismatch, Verdict
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.precision import accumulation_dtype
from tensorfuzz.oracle.values import NON_FINITE
from tensorfuzz_strategies.numerics import (
    HALF,
    Array,
    as_real,
    cast,
    float_info,
    widen,
)

HALF_INTERMEDIATES = "half-precision intermediates"
_RANGE = "intermediates that overflow or underflow"


def _involved(
    expectation: Expectation, case: Case, mismatch: Mismatch
) -> tuple[dict[str, Array], list[Array]]:
    """The parts of the inputs and outputs that the failing element depends on."""
    arrays = {path: tensor.values for path, tensor in case.tensors.items()}
    outputs, evidence = list(expectation.outputs), mismatch.evidence
    if not (expectation.spec.elementwise and evidence and evidence.indices and outputs[0].size):
        return arrays, outputs
    shape = full = outputs[0].shape
    dtype = expectation.dtypes[0]
    if evidence.source == "derivative" and case.derivative_kind != "forward":
        tensor = case.tensors[case.wrt[evidence.position]]
        shape, dtype = tensor.shape, tensor.dtype
    pairs = evidence.source == "derivative" and "complex" in dtype
    chosen = np.zeros(shape, bool)
    chosen.flat[[index // 2 if pairs else index for index in evidence.indices]] = True
    chosen = np.broadcast_to(chosen, full)
    parts = {path: np.broadcast_to(values, full)[chosen] for path, values in arrays.items()}
    return parts, [output[chosen] for output in outputs]


def _leaves_range(sizes: list[Any], dtype: str, degree: int) -> bool:
    """Whether a product of `degree` such numbers could overflow or underflow."""
    limit = float_info(dtype).tiny ** (1 / degree)
    magnitudes = (np.abs(as_real(widen(np.asarray(values)))) for values in sizes)
    return any(((size > 1 / limit) | ((size < limit) & (size > 0))).any() for size in magnitudes)


def _formula_overflows(expectation: Expectation) -> bool:
    """Whether the reference itself loses a finite result when it runs in the case's dtype."""
    dtype = {"bfloat16": "float32"}.get(expectation.case.dtype, expectation.case.dtype)
    if dtype not in ("float16", "float32") or expectation.spec.elementwise:
        return False
    narrow = expectation.evaluate({p: cast(a, dtype) for p, a in expectation.point.items()})
    largest = float_info(dtype).max
    return any(
        (~np.isfinite(one) & (np.abs(exact) <= largest)).any() and one.dtype == dtype
        for one, exact in zip(narrow, expectation.outputs)
    )


def _result_overflows(expectation: Expectation, mismatch: Mismatch) -> bool:
    """Whether a NaN or an infinity stands where the true result is too large to hold.

    Its terms then are too, and their signs decide. A pole, as in log(0), is no such place.
    """
    evidence: Any = mismatch.evidence
    if mismatch.kind != "value" or np.isfinite(evidence.got) or np.isnan(evidence.expected):
        return False
    if np.isfinite(evidence.expected):
        return bool(np.abs(evidence.expected) > float_info(expectation.narrowest or "float64").max)
    with np.errstate(over="raise"):
        return all(np.isnan(output).all() for output in expectation.evaluate({}))


def explained(mismatch: Mismatch, reason: str) -> Mismatch:
    symptom = f"{reason}, {NON_FINITE}" if mismatch.symptom == NON_FINITE else reason
    summary = f"{mismatch.summary} Explained by {reason}."
    return replace(mismatch, severity="imprecise", summary=summary, symptom=symptom)


def may_round_in_half(expectation: Expectation) -> bool:
    """Frameworks do not promise float32 intermediates; a user's check does."""
    return expectation.spec.catalogue and expectation.narrowest in HALF


def _squares_overflow_half(expectation: Expectation) -> bool:
    """Whether inputs of a modest size are so many that their sum of squares leaves the range."""
    if expectation.spec.elementwise or not may_round_in_half(expectation):
        return False
    largest = float_info(expectation.narrowest or "float64").max
    return any(np.sum(np.abs(values) ** 2) > largest for values in expectation.point.values())


def grade(
    expectation: Expectation, case: Case, mismatch: Mismatch, in_half: Callable[[], Verdict]
) -> Verdict:
    """Lower a `wrong` number to what it deserves. `in_half` judges it with half intermediates."""
    spec, dtype, evidence = expectation.spec, expectation.narrowest, mismatch.evidence
    is_gradient = mismatch.kind == "gradient"
    rounded = bool(evidence and evidence.indices) and (is_gradient or not spec.exact)
    if rounded and mismatch.severity == "wrong" and may_round_in_half(expectation):
        again = in_half()
        if not isinstance(again, Mismatch) or again.severity == "imprecise":
            return explained(mismatch, HALF_INTERMEDIATES)
        mismatch = again
    inputs, outputs = _involved(expectation, case, mismatch)
    edges = edge_inputs(case, inputs)
    if "subnormal" in edges and expectation.contract.flushes_subnormals and case.dtype != "float16":
        return Inconclusive("the framework flushes subnormals to zero")
    if mismatch.severity == "imprecise":
        return replace(mismatch, symptom="")
    view = SimpleNamespace(**vars(case.view) | substitute(case.args, inputs))
    for limit in spec.limits if evidence and evidence.indices else ():
        if limit.excuses(view, mismatch):
            return explained(mismatch, limit.reason)
    if edges:
        return replace(mismatch, severity="edge")
    if dtype is None or not rounded:
        return mismatch

    # A textbook formula cubes its inputs, and each derivative adds to the power.
    second = is_gradient and case.derivative_kind in SECOND_ORDER
    degree = 3 + is_gradient + 2 * second
    # A factorisation squares what is left of a column once its leading digits have cancelled.
    degree += spec.normwise and spec.observe is not None
    sizes: list[Any] = [inputs[path] for path in expectation.point] + (
        outputs if is_gradient else []
    )
    # A complex result is a product, whose factors overflow a little before it does.
    sizes += outputs if "complex" in dtype and mismatch.symptom == NON_FINITE else []
    # In half precision the powers of a normalisation's eps leave the range too.
    if spec.elementwise or (mismatch.symptom == NON_FINITE and may_round_in_half(expectation)):
        sizes += [value for value in case.args.values() if isinstance(value, float)]
    # Three digits do not survive the cancellations in a second derivative.
    if may_round_in_half(expectation) and (second or _leaves_range(sizes, dtype, degree)):
        return explained(mismatch, HALF_INTERMEDIATES)
    if mismatch.symptom == NON_FINITE and _squares_overflow_half(expectation):
        return explained(mismatch, HALF_INTERMEDIATES)
    # A library function must cope with its whole range; a formula built from several need not.
    if spec.catalogue and spec.elementwise and not is_gradient and "complex" not in dtype:
        return mismatch
    if spec.catalogue and mismatch.symptom == NON_FINITE and _formula_overflows(expectation):
        return explained(mismatch, _RANGE)
    if spec.catalogue and _result_overflows(expectation, mismatch):
        return explained(mismatch, _RANGE)
    if _leaves_range(sizes, accumulation_dtype(dtype, spec.policy.accumulate), degree):
        return explained(mismatch, _RANGE) if spec.catalogue else Inconclusive(_RANGE)
    return mismatch
