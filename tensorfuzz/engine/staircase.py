"""Noticing an untraceable reference that rounds inside. Its finite differences are worthless."""

from __future__ import annotations

import numpy as np

from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.model.errors import OracleError
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.opaque import OpaqueReference, reference_for
from tensorfuzz_strategies.numerics import INEXACT, Array

_PLANS, _MOST_ELEMENTS = 8, 2000
# Relative steps: one that float32 cannot see, and two that it can.
_FINE, _COARSE = 1e-10, (1e-4, 1e-3)
# So many elements must have a clear slope, and so large a share of them must lose it.
_FEWEST, _SHARE = 4, 0.75


def refuse_rounding_reference(harness: Harness) -> None:
    """Raises OracleError if derivatives will be checked, and the reference rounds to float32."""
    spec = harness.spec
    dtypes = [dtype for dtype in spec.dtypes if dtype in INEXACT]
    if not (
        dtypes
        and spec.may_be_opaque
        and spec.differentiable
        and {*spec.derivatives} & {*harness.mode.derivatives}
    ):
        return
    for plan in draw_plans(plans(spec, Choices(dtypes)), 0, _PLANS):
        if sum(np.prod(slot.shape) for slot in plan.slots.values()) > _MOST_ELEMENTS:
            continue
        trial = harness.generator.fill(tame_filler(plan), 0)
        if trial is None or trial.expectation is None:
            continue
        with np.errstate(all="ignore"):
            if not isinstance(reference_for(trial.expectation, None), OpaqueReference):
                continue
        for path in spec.differentiable_inputs(trial.case):
            if _is_staircase(trial.expectation, path):
                raise OracleError(
                    f"rounds to a narrower dtype inside, so its derivative for {path} cannot be "
                    "taken. Keep it in float64 throughout, or pass gradients=False",
                    trial.case,
                )


def _is_staircase(expectation: Expectation, path: str) -> bool:
    values = expectation.point[path]
    direction = values * np.random.default_rng(0).uniform(0.5, 1.5, values.shape)

    def slopes(step: float) -> list[Array]:
        ahead, behind = (
            expectation.evaluate({path: np.asarray(values + sign * step * direction)})
            for sign in (1, -1)
        )
        return [(a + 0.0 - b) / (2 * step) for a, b in zip(ahead, behind)]

    with np.errstate(all="ignore"):
        for output, fine, near, far in zip(expectation.outputs, *map(slopes, (_FINE, *_COARSE))):
            clear = np.abs(far) * _FINE > 50 * np.spacing(np.abs(output + 0.0))
            clear &= np.abs(near - far) < 0.02 * np.abs(far)
            lost = clear & (np.abs(fine - far) > 0.1 * np.abs(far))
            if clear.sum() >= _FEWEST and lost.sum() >= _SHARE * clear.sum():
                return True
    return False
