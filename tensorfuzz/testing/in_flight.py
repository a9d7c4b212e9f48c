"""Keeping on disk the calls that are running in this process, in case one of them kills it."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec
import psutil

from tensorfuzz.corpus.entry import dump_calls, load_calls
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import id_stem
from tensorfuzz.model.target import Target

_SUFFIX = ".running"


class InFlight:
    """The file of one check on one target. It is removed when the check ends, however that is."""

    def __init__(self, folder: Path, name: str, target: Target) -> None:
        self._folder, self._name = folder, name
        digest = hashlib.sha256(f"{name}\n{target}".encode()).hexdigest()[:8]
        self._stem = f"{id_stem(name)}-{digest}"
        self._file: BinaryIO | None = None

    def left_behind(self) -> list[Path]:
        """The files of runs that died. The process id in a name tells them from live ones."""
        paths = sorted(self._folder.glob(f"{self._stem}.*{_SUFFIX}"))
        owners = ((path, path.suffixes[-2][1:]) for path in paths)
        return [path for path, pid in owners if pid.isdigit() and not _is_another_live(int(pid))]

    def calls_in(self, path: Path) -> list[Case]:
        """Empty if the process died before its first call, or as it wrote the file."""
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            return load_calls(self._name, path.read_bytes())
        return []

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        path = self._folder / f"{self._stem}.{os.getpid()}{_SUFFIX}"
        made = [folder for folder in (self._folder, *self._folder.parents) if not folder.exists()]
        # A check still runs where its corpus cannot be written to.
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb", buffering=0)
        try:
            yield
        finally:
            if self._file is not None:
                self._file.close()
            self._file = None
            with contextlib.suppress(OSError):
                path.unlink()
                for folder in made:
                    folder.rmdir()

    def record(self, cases: Sequence[Case]) -> None:
        # The system keeps what was written when a process dies, so nothing needs syncing.
        if self._file is not None:
            with contextlib.suppress(OSError):
                self._file.seek(0)
                self._file.write(dump_calls(cases))
                self._file.truncate()


def _is_another_live(pid: int) -> bool:
    # In a container every run may have the same id.
    return pid != os.getpid() and bool(psutil.pid_exists(pid))
