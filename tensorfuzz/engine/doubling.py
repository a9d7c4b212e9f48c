"""Telling a backward formula that rounds from one that is wrong, by running it in float64."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch, Passed, Verdict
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


def has_vanished(single: Mismatch, double: Verdict) -> bool:
    """Whether the error went with the rounding. A lesser one of float64's own may be left."""
    if not isinstance(double, Mismatch):
        return isinstance(double, Passed)
    return double.kind == "gradient" and _error(double) < _error(single) / 1024


def _error(mismatch: Mismatch) -> float:
    evidence: Any = mismatch.evidence
    return float(np.abs(evidence.got - evidence.expected)) if evidence.indices else math.inf
