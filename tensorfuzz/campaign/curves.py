"""Where an elementwise op goes wrong: its error in ULPs along each input of a finding."""

from __future__ import annotations

import numpy as np

from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.outcome import Returned
from tensorfuzz.model.run import Curve
from tensorfuzz.workers.runner import encode
from tensorfuzz_strategies.domains import float_limits
from tensorfuzz_strategies.numerics import FLOATING, Array, cast, float_info, widen


def error_curves(harness: Harness, finding: Finding) -> tuple[Curve, ...]:
    """One curve for each of the first two float inputs; none unless an output's value is wrong."""
    case, evidence = finding.case, finding.mismatch.evidence
    if not (harness.spec.elementwise and evidence and evidence.source == "output"):
        return ()
    if not evidence.indices or len(finding.calls) > 1:
        return ()
    try:
        arrays = np.broadcast_arrays(*(tensor.values for tensor in case.tensors.values()))
        failing = {p: a.ravel()[evidence.indices[0]] for p, a in zip(case.tensors, arrays)}
    except (ValueError, IndexError):
        return ()
    plain = case.unstaged().without_derivative()
    plain = plain.as_function() if case.form in ("inplace", "out") else plain
    paths = [p for p in harness.spec.operands(case) if case.tensors[p].dtype in FLOATING]
    with np.errstate(all="ignore"):
        curves = [_curve(harness, plain, failing, path, evidence.position) for path in paths[:2]]
    return tuple(curve for curve in curves if curve is not None)


def _sweep(dtype: str, failing: float) -> Array:
    """Both signs of the whole exponent range, closer together around 1 and the failing value."""
    info = float_info(dtype)
    exponents = np.linspace(np.log2(info.smallest), np.log2(info.max) - 0.01, 72)
    sizes = np.exp2(np.concatenate([exponents, np.linspace(-8, 8, 41)]))
    nearby = failing * np.exp2(np.linspace(-2, 2, 25))
    values = widen(cast(np.concatenate([sizes, -sizes, nearby, [0, failing]]), dtype))
    return cast(np.unique(values[np.isfinite(values)]), dtype)


def _curve(
    harness: Harness, case: Case, failing: dict[str, Array], path: str, position: int
) -> Curve | None:
    dtype = case.tensors[path].dtype
    inputs = _sweep(dtype, float(failing[path]))
    if (slot := harness.generator.simplest(dtype).slots.get(path)) is not None:
        # Beyond its domain, a reference may take hours.
        low, high = float_limits(slot.domain, dtype)
        inputs = inputs[(widen(inputs) >= low) & (widen(inputs) <= high)]
    tensors = {other: Tensor(np.full(inputs.shape, value)) for other, value in failing.items()}
    trial = harness.generator.revise(case.with_tensors(tensors | {path: Tensor(inputs)}))
    if trial is None or trial.expectation is None:
        return None
    (outcome,) = harness.runner.run(
        [encode(trial.case, harness.generator.source(trial), strided=False)]
    )
    if not isinstance(outcome, Returned) or position >= len(outcome.outputs):
        return None
    result, expected = outcome.outputs[position], trial.expectation.outputs[position]
    if result.dtype not in FLOATING or not result.values.shape == expected.shape == inputs.shape:
        return None
    errors = ulps(widen(result.values), expected, result.dtype)
    return Curve(
        path, dtype, float(failing[path]), tuple(widen(inputs).tolist()), tuple(errors.tolist())
    )


def ulps(got: Array, expected: Array, dtype: str) -> Array:
    """The error in units of the gap between numbers of `dtype` at the expected value."""
    info, rounded = float_info(dtype), widen(cast(expected, dtype))
    with np.errstate(all="ignore"):
        size = np.maximum(np.abs(expected), info.tiny)
        errors = np.abs(got - expected) / np.ldexp(info.eps, np.frexp(size)[1] - 1)
    alike = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
    return np.where(np.isfinite(got) & np.isfinite(rounded), errors, np.where(alike, 0, np.inf))
