"""Counts of what was and was not checked."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Inconclusive, Mismatch, Unsupported, Verdict


def has_judged_derivative(verdict: Verdict, case: Case) -> bool:
    """For a verdict that is a pass or a mismatch."""
    skipped = isinstance(verdict, Mismatch) and "gradient" in verdict.unjudged
    return case.derivative is not None and not skipped


@dataclass
class Tally:
    draws: int = 0
    # Cases that ran and were judged, right or wrong.
    cases: int = 0
    # Those of `cases` whose derivative was judged too.
    derivatives: int = 0
    # Those of `cases` that failed like a finding already made.
    masked: int = 0
    # Graphs that were traced, compiled or exported, those for shrinking included.
    graphs: int = 0
    seconds: float = 0.0
    by_dtype: Counter[str] = field(default_factory=Counter)
    # Cases by the reason why they were not judged.
    inconclusive: Counter[str] = field(default_factory=Counter)
    unsupported: Counter[str] = field(default_factory=Counter)

    def count(self, verdict: Verdict, case: Case) -> None:
        if isinstance(verdict, Inconclusive):
            self.inconclusive[verdict.reason] += 1
        elif isinstance(verdict, Unsupported):
            self.unsupported[verdict.reason] += 1
        else:
            self.cases += 1
            self.derivatives += has_judged_derivative(verdict, case)
            self.by_dtype[case.dtype] += 1

    def add(self, other: Tally) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def inconclusive_share(self) -> float:
        return self.inconclusive.total() / max(self.cases + self.inconclusive.total(), 1)
