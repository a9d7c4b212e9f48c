"""What checks tell the pytest plugin, and what it tells them. Imports nothing heavy."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any, TextIO

_COUNTS = ("cases", "derivatives", "judged_elements", "inconclusive_elements")
_TABLES = ("by_dtype", "inconclusive", "unsupported", "ulps")
_UNTRACED = (
    "The reference could not be traced, so its gradients were checked less closely, by finite "
    "differences."
)


@dataclass
class Journal:
    # The running test, and the number of each check that it has begun.
    node: str | None = None
    checks: dict[object, int] = field(default_factory=dict)
    # From --hypothesis-seed.
    seed: str | None = None
    # Where progress goes while pytest captures the output.
    terminal: TextIO | None = None
    records: list[dict[str, Any]] = field(default_factory=list)
    # Notes on the modes that a "*" has left out, for the next record.
    left_out: list[str] = field(default_factory=list)

    def record(self, tally: Any, notes: list[str]) -> None:
        """As plain data, which pytest-xdist can send. Without pytest, notes go to stderr."""
        notes, self.left_out = [*self.left_out, *notes], []
        if tally is not None and tally.by_differences:
            notes = [_UNTRACED, *notes]
        if self.node is None:
            sys.stderr.writelines(f"tensorfuzz: {note}\n" for note in notes)
        else:
            counts = {name: getattr(tally, name) for name in _COUNTS}
            kinds = {name: dict(getattr(tally, name)) for name in _TABLES}
            self.records.append({**counts, **kinds, "notes": notes})


JOURNAL = Journal()
