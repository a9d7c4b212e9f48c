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
    # The cases with a failure that is known, and such failures by the id of their finding.
    excused: int = 0
    excused_by: Counter[str] = field(default_factory=Counter)
    # Graphs that were traced, compiled or exported, those for shrinking included.
    graphs: int = 0
    seconds: float = 0.0
    by_dtype: Counter[str] = field(default_factory=Counter)
    # Cases by the reason why they were not judged.
    inconclusive: Counter[str] = field(default_factory=Counter)
    unsupported: Counter[str] = field(default_factory=Counter)
    # Elements of outputs and derivatives. A judged case can have inconclusive ones.
    judged_elements: int = 0
    inconclusive_elements: int = 0
    # Cases whose expected derivative came from finite differences.
    by_differences: int = 0
    # For a single library function: its largest error in ULPs, by dtype.
    ulps: dict[str, float] = field(default_factory=dict)
    # Distinct programs that were judged, and how often each of the compiler's rewrites ran.
    programs: int = 0
    rewrites: Counter[str] = field(default_factory=Counter)

    def count(self, verdict: Verdict, case: Case) -> None:
        checked = verdict.checked
        # Tallies are saved as JSON, which has no place for NumPy's scalars.
        self.judged_elements += int(checked.judged)
        self.inconclusive_elements += int(checked.inconclusive)
        self.by_differences += bool(checked.by_differences)
        if checked.ulps is not None:
            self._keep_largest(case.dtype, checked.ulps)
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
            if name != "ulps":
                setattr(self, name, getattr(self, name) + value)
        for dtype, ulps in other.ulps.items():
            self._keep_largest(dtype, ulps)

    def _keep_largest(self, dtype: str, ulps: float) -> None:
        self.ulps[dtype] = max(self.ulps.get(dtype, 0.0), float(ulps))

    @property
    def inconclusive_share(self) -> float:
        return self.inconclusive.total() / max(self.cases + self.inconclusive.total(), 1)
