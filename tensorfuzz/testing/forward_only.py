"""Telling a Triton kernel that has no backward pass from one whose backward pass is wrong."""

from __future__ import annotations

from dataclasses import replace

from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.harness import Harness
from tensorfuzz.guards.triton.readiness import may_use_triton
from tensorfuzz.model.outcome import Returned

NOTE = (
    "No gradients were checked: the function launches Triton kernels and has no backward pass. "
    "With gradients=True that is a failure."
)


def is_forward_only(harness: Harness) -> bool:
    """True if the simplest call launches a Triton kernel, and gives no input a gradient."""
    harness = harness.eager or harness
    generator = harness.generator
    if harness.backend.name != "torch" or not may_use_triton():
        return False
    plan = replace(generator.usual, derivative="reverse", device=generator.devices()[0])
    trial = generator.fill(tame_filler(plan), 0)
    if trial is None or trial.case.derivative is None:
        return False
    case = trial.case.with_derivative(wrt=tuple(harness.spec.differentiable_inputs(trial.case)))
    (outcome,) = harness.execute([replace(trial, case=case)])
    if not isinstance(outcome, Returned):
        return False
    return "triton" in outcome.observed.conditions and not any(outcome.derivatives)
