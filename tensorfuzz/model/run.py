"""What a run or a replay has done so far. Reporters read this and nothing else."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from tensorfuzz.model.finding import Finding, rank
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target


@dataclass(frozen=True)
class Failed:
    finding: Finding
    origin: str  # "generated" or "replayed"
    path: Path


@dataclass(frozen=True)
class NowPasses:
    finding: Finding
    version: str


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str


@dataclass
class Run:
    seed: int
    fail_on: str
    seconds: float = 0.0
    versions: dict[Target, str] = field(default_factory=dict)
    tallies: dict[tuple[str, Target], Tally] = field(default_factory=dict)
    failed: dict[str, Failed] = field(default_factory=dict)
    now_pass: list[NowPasses] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # Faults of the set-up, such as unreadable entries, that did not stop the run.
    faults: list[str] = field(default_factory=list)

    def total(self, target: Target | None = None, op: str | None = None) -> Tally:
        total = Tally()
        for (its_op, its_target), tally in self.tallies.items():
            if target in (None, its_target) and op in (None, its_op):
                total.add(tally)
        return total

    @property
    def findings(self) -> list[Failed]:
        """Those that fail the run first, then by severity."""
        return sorted(
            self.failed.values(),
            key=lambda f: (
                not f.finding.fails(self.fail_on),
                -rank(f.finding.severity),
                f.finding.id,
            ),
        )

    @property
    def exit_status(self) -> int:
        if any(failed.finding.fails(self.fail_on) for failed in self.failed.values()):
            return 1
        return 2 if self.faults or not any(tally.cases for tally in self.tallies.values()) else 0
