"""What checks tell the pytest plugin, and what it tells them. Imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Journal:
    # The running test, and how many checks it has begun.
    node: str | None = None
    checks: int = 0
    # From --hypothesis-seed.
    seed: str | None = None
    records: list[dict[str, Any]] = field(default_factory=list)

    def record(self, tally: Any, notes: list[str]) -> None:
        """Plain data, which pytest-xdist can send."""
        if self.node is not None:
            counts = {name: getattr(tally, name) for name in ("cases", "derivatives")}
            kinds = {
                n: dict(getattr(tally, n)) for n in ("by_dtype", "inconclusive", "unsupported")
            }
            self.records.append({**counts, **kinds, "notes": notes})


JOURNAL = Journal()
