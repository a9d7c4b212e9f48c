"""A line on the terminal that says how far a long check has come."""

from __future__ import annotations

import contextlib
import sys
import time

from tensorfuzz.testing.journal import JOURNAL

_SILENT_SECONDS, _INTERVAL = 2.0, 0.25
_ERASE = "\x1b[K"


class Progress:
    """It is written after the cursor, which it leaves in place, since pytest has begun the line."""

    def __init__(self) -> None:
        stream = JOURNAL.terminal or sys.stderr
        self._stream = stream if stream is not None and stream.isatty() else None
        self._started = time.monotonic()
        self._next, self._has_shown = self._started + _SILENT_SECONDS, False

    def show(self, doing: str) -> None:
        if self._stream is not None and (now := time.monotonic()) >= self._next:
            self._next, self._has_shown = now + _INTERVAL, True
            text = f" tensorfuzz: {doing}, {now - self._started:.0f} s"
            self._write(f"\x1b7{text}{_ERASE}\x1b8")

    def close(self) -> None:
        if self._has_shown:
            self._write(_ERASE)

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            print(text, end="", file=self._stream, flush=True)
