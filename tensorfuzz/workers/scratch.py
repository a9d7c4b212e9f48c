"""A worker's own temporary folder. Compilers cache there, so it is bounded and then removed."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tensorfuzz.model.errors import UsageError

# Below this, a restarted worker may as well reuse what was compiled.
KEPT_BYTES = 64 * 2**20


class Scratch:
    def __init__(self) -> None:
        try:
            self.path = Path(tempfile.mkdtemp(prefix="tensorfuzz-"))
        except OSError as error:
            raise UsageError(f"Cannot make a temporary folder for a worker: {error}") from None

    def environment(self, names: Iterable[str]) -> dict[str, str]:
        """Variables that send a framework's files, and tensorfuzz's own, into this folder."""
        return dict.fromkeys(("TENSORFUZZ_SCRATCH", *names), str(self.path))

    def trim(self) -> None:
        """Empty the folder if it has grown large. No worker may be using it."""
        with contextlib.suppress(OSError):
            if sum(path.lstat().st_size for path in self.path.rglob("*")) > KEPT_BYTES:
                self.remove()
                self.path.mkdir(mode=0o700)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
