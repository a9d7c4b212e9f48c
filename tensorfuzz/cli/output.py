"""Printing that may fail, into a closed pipe or onto a full disk, without ending a run."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO


class _Dispensable:
    """A text stream that drops everything once a write has failed."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.error = error
            # Python flushes again as it exits, and a failure there would change the exit status.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)


@contextlib.contextmanager
def dispensable_output() -> Iterator[None]:
    # A stream that was closed before Python started is None.
    out, err = (stream and _Dispensable(stream) for stream in (sys.stdout, sys.stderr))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        yield
        if out:
            out.write("")
            if out.error and not isinstance(out.error, BrokenPipeError):
                print(f"tensorfuzz: some output was lost: {out.error.strerror}.", file=sys.stderr)
