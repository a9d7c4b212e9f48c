"""A known loss of accuracy, and how much it can account for."""

from __future__ import annotations

import cmath
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensorfuzz.model.finding import Mismatch

# Sees the arguments as attributes, and the failure.
Explains = Callable[[Any, Mismatch], Any]


@dataclass(frozen=True)
class Limit:
    """A wrong number where `when` holds is `imprecise`, if it is one that this `explains`."""

    reason: str
    when: Callable[[Any], Any] = lambda _: True
    explains: Explains = lambda _, mismatch: True
    # For a binding's note: where the framework documents this.
    source: str = field(default="", kw_only=True)
    # For a binding's note: the device or the kind of device that it holds on, if not on all.
    device: str = field(default="", kw_only=True)

    def excuses(self, view: Any, mismatch: Mismatch) -> bool:
        return bool(np.any(self.when(view)) and np.any(self.explains(view, mismatch)))


def times_the_bound(factor: float | Callable[[Any], Any]) -> Explains:
    """Errors of up to so many times what rounding explains."""
    return lambda a, mismatch: mismatch.excess <= (factor(a) if callable(factor) else factor)


def off_by(amount: float) -> Explains:
    """Errors of up to `amount` more than rounding explains."""

    def explains(_: Any, mismatch: Mismatch) -> bool:
        evidence: Any = mismatch.evidence
        error = np.abs(evidence.got - evidence.expected)
        return bool(error <= evidence.bound + amount)

    return explains


def overflow(_: Any, mismatch: Mismatch) -> bool:
    """A result that is infinite or NaN, and no other."""
    evidence: Any = mismatch.evidence
    return not cmath.isfinite(evidence.got)


def gradients(_: Any, mismatch: Mismatch) -> bool:
    """Any derivative, and no output."""
    return mismatch.kind == "gradient"
