"""What a kernel loses if it multiplies its reference's products out.

A factor that has cancelled is small, but its terms are not. Another arrangement rounds products of
those terms: q @ (k.T @ v) for (q @ k.T) @ v, or in a backward pass a parallel scan for a loop.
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

FORMULA = "products that are multiplied out"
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
    """A run that keeps the operands of each product that may be expanded."""

    def __init__(self, tape: Tape, rounding: Rounding | None, quantises: bool) -> None:
        super().__init__(tape, rounding, quantises)
        self.factors: dict[Step, list[Array]] = {}

    def _take(self, step: Step, operands: list[Any], rounding: Rounding | None) -> Sequence[Any]:
        if step.may_be_expanded:
            self.factors[step] = [self._tape.to_array(operand) * 1.0 for operand in operands]
        return super()._take(step, operands, rounding)


def products_of_terms(tape: Tape, inputs: Sequence[Array], quantises: bool) -> dict[Step, Array]:
    """For each product that may be expanded, the size of the terms that it then has.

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

    def product(step: Step, left: Array, right: Array) -> Array:
        addends = map(np.zeros_like, exact[step][:-2])
        operands = [tape.from_array(np.asarray(x)) for x in (*addends, left, right)]
        return np.abs(tape.to_array(step.call(operands)[0]))

    def expanded(step: Step) -> Array:
        left, right = terms(step, -2), terms(step, -1)
        if step.name == "mul":
            return product(step, left, right)
        # One factor at a time. Both at once would excuse a covariance that is taken in one pass.
        a, b = map(finite_size, exact[step][-2:])
        return np.asarray(product(step, left, b) + product(step, a, right))

    return {step: expanded(step) for step in exact}
