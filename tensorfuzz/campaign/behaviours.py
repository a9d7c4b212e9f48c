"""What a batch has seen, as a set of bits, so that a campaign can tell what is still new."""

from __future__ import annotations

import math

from tensorfuzz.engine.generator import Trial
from tensorfuzz.model.finding import Mismatch, Passed, Verdict
from tensorfuzz_strategies.layouts import LAYOUTS
from tensorfuzz_strategies.numerics import ALL, FLOAT8

_DTYPES = {dtype: index for index, dtype in enumerate(ALL)}
# Float8 has no bits of its own, and counts as the first dtype.
_DTYPES |= dict.fromkeys(FLOAT8, 0)
_LAYOUTS = {layout: index for index, layout in enumerate(LAYOUTS)}
# Empty, 1 to 3 elements, and so on by factors of 4.
_SIZES = 8
# Errors of 1/16, 1/8, 1/4 and 1/2 of their bound.
_LEVELS = 4
_NEAR_BITS = len(ALL) * _SIZES * _LEVELS
_NEAR_WEIGHT = 4


class Behaviours:
    """The low bits stand for errors near their bound, the rest for dtype, layout and size."""

    def __init__(self) -> None:
        self.bits = 0

    def __call__(self, trial: Trial, verdict: Verdict) -> None:
        case = trial.case
        if not isinstance(verdict, Passed | Mismatch) or case.dtype not in _DTYPES:
            return
        size = min((case.elements.bit_length() + 1) // 2, _SIZES - 1)
        cell = _DTYPES[case.dtype] * _SIZES + size
        for tensor in case.tensors.values():
            self.bits |= 1 << (_NEAR_BITS + cell * len(LAYOUTS) + _LAYOUTS[tensor.layout])
        if isinstance(verdict, Passed) and verdict.closeness >= 2.0**-_LEVELS:
            level = int(math.log2(min(verdict.closeness, 0.5))) + _LEVELS
            self.bits |= 1 << (cell * _LEVELS + max(level, 0))


def novelty(seen: int, bits: int) -> int:
    """How much of `bits` is not in `seen`."""
    new = bits & ~seen
    near = new & ((1 << _NEAR_BITS) - 1)
    return (new >> _NEAR_BITS).bit_count() + _NEAR_WEIGHT * near.bit_count()
