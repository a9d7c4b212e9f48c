"""A defect that several findings may show, and what it costs a user."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Cost(StrEnum):
    """The dearest comes first."""

    WRONG_RESULT = "silent wrong result"
    WRONG_GRADIENT = "wrong gradient"
    CRASH = "crash"
    REFUSAL = "refusal of valid input"
    ACCEPTANCE = "accepted invalid input"
    LOST_ACCURACY = "lost accuracy"
    # One of the first three, but only on input that real code hardly meets.
    CORNER = "corner case"
    # It was once taken for a defect. Its entries stay, so that their ids resolve.
    NONE = "no defect"

    @property
    def place(self) -> int:
        return list(Cost).index(self)


@dataclass(frozen=True)
class Cause:
    name: str
    cost: Cost
    reason: str
    link: str = ""
