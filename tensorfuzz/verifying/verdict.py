"""What was found out about one candidate, in words and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensorfuzz.model.tally import Tally
from tensorfuzz.report.failure import printable

PASS, FAIL, INCONCLUSIVE = "pass", "fail", "inconclusive"


@dataclass
class Verdict:
    candidate: Path
    status: str = INCONCLUSIVE
    # For a failure: a finding's kind, or "import".
    kind: str | None = None
    # Why it failed, or why nothing can be said.
    reason: str = ""
    # For a failure: the call, and what the failure needs.
    details: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # The judged cases of each call, by its constructor arguments and shapes.
    calls: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    @property
    def line(self) -> str:
        head = f"{self.status.upper()}  {self.candidate}  "
        if self.status != PASS:
            return printable(
                head + f"{self.kind}: " * bool(self.kind) + " ".join(self.reason.split())
            )
        tally, sizes = self.tally, len(self.calls)
        parts = [f"{tally.cases:,} cases at {sizes} size{'s' * (sizes != 1)}"]
        unjudged = tally.inconclusive + tally.unsupported
        parts += [f"{unjudged.total():,} more could not be judged"] * bool(unjudged)
        checked = f"gradients checked in {tally.derivatives:,}"
        parts.append(checked if tally.derivatives else "gradients not checked")
        return printable(head + "; ".join(parts))

    @property
    def text(self) -> str:
        return "\n  ".join([self.line, *map(printable, self.details + self.notes)])

    def as_json(self) -> dict[str, Any]:
        tally = self.tally
        return {
            "candidate": str(self.candidate),
            "verdict": self.status,
            "kind": self.kind,
            "line": self.line,
            "failure": "\n".join([self.reason, *self.details]) if self.status == FAIL else None,
            "reason": self.reason or None,
            "cases": tally.cases,
            "derivatives": tally.derivatives,
            "gradients_checked": bool(tally.derivatives),
            "not_judged": dict(tally.inconclusive + tally.unsupported),
            "judged_elements": tally.judged_elements,
            "inconclusive_elements": tally.inconclusive_elements,
            "calls": dict(self.calls),
            "notes": self.notes,
            "seconds": round(self.seconds, 2),
        }


def exit_status(verdicts: Sequence[Verdict]) -> int:
    statuses = {verdict.status for verdict in verdicts}
    return 1 if FAIL in statuses else 0 if statuses == {PASS} else 2
