"""How wrong a wrong number is. A known entry covers only errors that are like its own."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tensorfuzz_strategies.numerics import INEXACT, float_info

# An error of more than so many times the known one is another defect.
FAR = 16
# From this relative error on, the leading digits are wrong.
GROSS = 1 / 32
# Errors within this factor of each other count as one size.
_EVEN = 4
# A bound is about so many steps of the values that the result was computed from.
_STEPS_IN_A_BOUND = 16


@dataclass(frozen=True)
class Manner:
    """One error, or all that one defect was seen to make."""

    # Relative to the expected value. Infinite for a result that is not finite, and for any size.
    error: float
    other_sign: bool = False
    # False where one input gives other numbers in another process or on another processor.
    steady: bool = True

    def admits(self, other: Manner) -> bool:
        return other.error <= FAR * self.error and (self.other_sign or not other.other_sign)


ANY_MANNER = Manner(math.inf, True)


def manner_of(got: Any, expected: Any, bound: float, dtype: str) -> Manner:
    if not cmath.isfinite(expected):
        return Manner(1.0)
    if not cmath.isfinite(got):
        return Manner(math.inf)
    scale = _size(expected) or 1.0
    if dtype in INEXACT and math.isfinite(bound):
        # After a cancellation, a slight error is large beside the result.
        scale = max(scale, bound / float_info(dtype).eps / _STEPS_IN_A_BOUND)
    turn = math.cos(cmath.phase(got) - cmath.phase(expected)) if got and expected else 1
    return Manner(_size(got - expected) / scale, turn < 0)


def has_grown(then: Any, now: Any, expected: Any) -> bool:
    """For two results at one element of one input. It needs no finite value to be expected."""
    if not (cmath.isfinite(then) and cmath.isfinite(now)):
        return cmath.isfinite(then) != cmath.isfinite(now)
    if cmath.isfinite(expected):
        return _size(now - expected) > FAR * _size(then - expected)
    return _size(now) > FAR * (_size(then) or 1)


def _size(number: Any) -> float:
    return math.hypot(number.real, number.imag)


def spanning(manners: Sequence[Manner]) -> Manner:
    """What these errors of one defect say of its others.

    Gross errors that differ from input to input, as where a term is dropped, may be anything.
    """
    errors = [manner.error for manner in manners]
    if max(errors) >= GROSS and max(errors) > _EVEN * min(errors):
        return ANY_MANNER
    return Manner(max(errors), any(manner.other_sign for manner in manners))
