"""What a run or a replay has done so far. Reporters read this and nothing else."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from tensorfuzz.model.finding import Finding, rank
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target


@dataclass(frozen=True)
class Curve:
    """The error of an elementwise op along one input, the others staying as they failed."""

    operand: str
    dtype: str
    failing: float
    inputs: tuple[float, ...]
    # Infinite where only one of the result and the reference is finite.
    ulps: tuple[float, ...]


@dataclass(frozen=True)
class Detail:
    """What a page shows of a finding beyond its entry."""

    script: str
    curves: tuple[Curve, ...] = ()


@dataclass(frozen=True)
class Failed:
    finding: Finding
    origin: str  # "generated" or "replayed"
    # None if it could not be saved.
    path: Path | None
    detail: Detail | None = None


@dataclass(frozen=True)
class NowPasses:
    finding: Finding
    version: str


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str
    # It would fail the run, were it to fail as it did when it was saved.
    could_fail: bool = False


@dataclass(frozen=True)
class Upgrade:
    """How a backend's entries fare in its present interpreter, against a baseline. By id."""

    backend: str
    before: str
    after: str
    fixed: tuple[str, ...]
    broke: tuple[str, ...]
    unchanged: int
    # Judged in only one of the two.
    uncompared: tuple[str, ...]


@dataclass
class Run:
    seed: int
    fail_on: str
    seconds: float = 0.0
    versions: dict[Target, str] = field(default_factory=dict)
    tallies: dict[tuple[str, Target], Tally] = field(default_factory=dict)
    failed: dict[str, Failed] = field(default_factory=dict)
    # Every entry that was replayed and passed, by id, whatever its status.
    passed: dict[str, NowPasses] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    # Faults of the set-up, such as unreadable entries, that did not stop the run.
    faults: list[str] = field(default_factory=list)
    # Worth knowing, but no fault.
    notes: list[str] = field(default_factory=list)
    # The ops and targets that were to be fuzzed and have not had a turn.
    waiting: set[tuple[str, Target]] = field(default_factory=set)
    # Every op and target that was to be fuzzed, and whether it has derivatives to check.
    planned: dict[tuple[str, Target], bool] = field(default_factory=dict)
    # The dtypes that were asked for by name.
    dtypes: tuple[str, ...] = ()
    upgrades: list[Upgrade] = field(default_factory=list)
    interrupted: bool = False

    def total(self, target: Target | None = None, op: str | None = None) -> Tally:
        total = Tally()
        for (its_op, its_target), tally in self.tallies.items():
            if target in (None, its_target) and op in (None, its_op):
                total.add(tally)
        return total

    def by_op(self) -> dict[str, Tally]:
        totals: dict[str, Tally] = defaultdict(Tally)
        for (op, _), tally in self.tallies.items():
            totals[op].add(tally)
        return dict(sorted(totals.items()))

    def by_target(self) -> dict[Target, dict[str, Tally]]:
        tallies: dict[Target, dict[str, Tally]] = {target: {} for target in sorted(self.versions)}
        for (op, target), tally in self.tallies.items():
            tallies.setdefault(target, {})[op] = tally
        return tallies

    @property
    def cases(self) -> int:
        return sum(tally.cases for tally in self.tallies.values())

    @property
    def now_pass(self) -> list[NowPasses]:
        """The entries that pass although they are not marked as fixed."""
        return [
            entry for _, entry in sorted(self.passed.items()) if entry.finding.status != "fixed"
        ]

    @property
    def findings(self) -> list[Failed]:
        """Those that fail the run first, then the other new ones; each group by cost."""
        return sorted(
            self.failed.values(),
            key=lambda f: (
                not f.finding.fails(self.fail_on),
                f.finding.status == "known",
                f.finding.cost.place,
                -rank(f.finding.severity),
                f.finding.id,
            ),
        )

    @property
    def failing(self) -> list[Failed]:
        return [failed for failed in self.findings if failed.finding.fails(self.fail_on)]

    @property
    def exit_status(self) -> int:
        if self.failing:
            return 1
        return 2 if self.faults or not self.cases else 0
