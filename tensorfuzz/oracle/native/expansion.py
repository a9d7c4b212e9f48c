"""What a backward pass loses if it multiplies its products out.

A factor that has cancelled is small, but its terms are not. Another arrangement of the same
gradient, such as a parallel scan or y * (1 - y) for a softmax of two, rounds products of the terms.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorfuzz.oracle.native.replay import Replay
from tensorfuzz.oracle.native.tape import Step, Tape
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.oracle.rounding import Arithmetic, Rounding
from tensorfuzz_strategies.numerics import Array

FORMULA = "a backward pass that multiplies out"
# Far below every dtype's rounding, so that a run is linear in its errors, and far above float64's.
_PROBE = 2.0**-40
_PROBING = Arithmetic(step=_PROBE, addition=_PROBE, jitter=0, underflow=0)
# Samples with independent errors, and a rounded forward pass.
_SAMPLES = (0, 8, 12, 16, 20, 24)
# Random errors partly cancel, so they show less than the sum of the terms' sizes.
_UNDERSTATED = 2


class _Probe(Rounding):
    def in_dtype(self, dtype: str, stores: bool = True) -> Rounding:
        return self


class _Factors(Replay):
    """A run that keeps the operands of each product in its backward pass."""

    def __init__(self, tape: Tape, rounding: Rounding | None, quantises: bool) -> None:
        super().__init__(tape, rounding, quantises)
        self.factors: dict[Step, list[Array]] = {}

    def _take(self, step: Step, operands: list[Any], rounding: Rounding | None) -> Sequence[Any]:
        array = self._tape.to_array
        if step.is_backward_product:
            self.factors[step] = [array(operand) * 1.0 for operand in operands]
        results = super()._take(step, operands, rounding)
        if rounding and step.name == "exp":
            # A weight below 1 may be what is left of 1 by the other weights.
            weights = array(results[0])
            weights[...] = rounding.absolute(weights, _PROBE * (np.abs(weights) < 1))
        return results


def products_of_terms(tape: Tape, inputs: Sequence[Array], quantises: bool) -> dict[Step, Array]:
    """For each product of a backward pass, the size of one factor's terms times the other's.

    A factor's error, in units of the rounding that caused it, stands for the size of its terms.
    """

    def factors(rounding: Rounding | None) -> dict[Step, list[Array]]:
        replay = _Factors(tape, rounding, quantises)
        replay.results(inputs)
        return replay.factors

    exact, probed = factors(None), [factors(_Probe(_PROBING, sample)) for sample in _SAMPLES]

    def terms(step: Step, place: int) -> Array:
        errors = [finite_size(run[step][place] - exact[step][place]) for run in probed]
        return np.asarray(_UNDERSTATED * np.max(errors, 0) / _PROBE)

    return {step: terms(step, 0) * terms(step, 1) for step in exact}
