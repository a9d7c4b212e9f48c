"""Errors that reach the user as a message, not a traceback."""

from typing import Any


class UsageError(ValueError):
    """A mistake in arguments, configuration or set-up. The command line exits with status 2."""


class OracleError(Exception):
    """The reference failed on valid input: its own fault, not that of the code under test."""

    def __init__(self, message: str, case: Any = None) -> None:
        super().__init__(message)
        self.case = case
