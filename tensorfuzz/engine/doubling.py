"""Telling a backward formula that rounds from one that is wrong, by running it in float64."""

from __future__ import annotations

from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch
from tensorfuzz_strategies.numerics import widen

ROUNDED_BACKWARD = "rounding in a backward formula that is right in float64"
_SINGLE = ("float32", "complex64")
# Times its bound. A larger error has lost over half of float32's digits, whatever the cause.
_MOST_ROUNDING = 256


def in_double(case: Case, mismatch: Mismatch) -> Case | None:
    """The same call in float64, if the failure is a derivative that rounding might have spoilt."""
    small = mismatch.severity == "wrong" and mismatch.excess <= _MOST_ROUNDING
    if mismatch.kind != "gradient" or not small or case.dtype not in _SINGLE:
        return None
    single = {path: tensor for path, tensor in case.tensors.items() if tensor.dtype in _SINGLE}
    return case.with_tensors({p: Tensor(widen(t.values), t.layout) for p, t in single.items()})
