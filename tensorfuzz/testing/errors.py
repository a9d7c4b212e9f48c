"""What `check` raises."""

from __future__ import annotations

from typing import Any


class Failure(AssertionError):
    """The function under test failed a check.

    `finding` has `id`, `op`, `target`, `kind`, `severity`, `trigger` and `calls`.
    """

    def __init__(self, message: str, finding: Any = None) -> None:
        super().__init__(message)
        self.finding = finding


class NotChecked(Failure):
    """Too few cases could be judged to call it a pass. There is no finding."""


class BadReference(Exception):
    """The reference raised, or disagreed with the signature. The function is not to blame."""


# Tracebacks should show the public name.
Failure.__module__ = NotChecked.__module__ = BadReference.__module__ = "tensorfuzz"
