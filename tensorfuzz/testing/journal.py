"""What checks tell the pytest plugin, and what it tells them. Imports nothing heavy."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Journal:
    # The running test, and the number of each check that it has begun.
    node: str | None = None
    checks: dict[object, int] = field(default_factory=dict)
    # From --hypothesis-seed.
    seed: str | None = None
    records: list[dict[str, Any]] = field(default_factory=list)

    def record(self, tally: Any, notes: list[str]) -> None:
        """As plain data, which pytest-xdist can send. Without pytest, notes go to stderr."""
        if self.node is None:
            sys.stderr.writelines(f"tensorfuzz: {note}\n" for note in notes)
        else:
            counts = {name: getattr(tally, name) for name in ("cases", "derivatives")}
            kinds = {
                n: dict(getattr(tally, n)) for n in ("by_dtype", "inconclusive", "unsupported")
            }
            self.records.append({**counts, **kinds, "notes": notes})


JOURNAL = Journal()
