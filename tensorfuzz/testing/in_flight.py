"""Keeping on disk the calls that are running in this process, in case one of them kills it."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import msgspec
import psutil

from tensorfuzz.corpus.entry import dump_calls, load_calls
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import id_stem
from tensorfuzz.model.target import Target

_SUFFIX = ".running"


class InFlight:
    """The file of one check on one target. It is removed when the check ends, however that is."""

    def __init__(self, corpus: Corpus | None, name: str, target: Target) -> None:
        self._corpus, self._name = corpus, name
        digest = hashlib.sha256(f"{name}\n{target}".encode()).hexdigest()[:8]
        self._stem = f"{id_stem(name)}-{digest}"
        self._file: BinaryIO | None = None
        paths = sorted(corpus.folder.glob(f"{self._stem}.*{_SUFFIX}")) if corpus else []
        # The files of runs that died. The process id in a name tells them from live ones.
        self.left_behind = [path for path in paths if _is_dead(path.suffixes[-2][1:])]

    def has_died(self) -> bool:
        """Whether a run has, or a crash is on file that this process would not survive."""
        entries = self._corpus.load(f"{id_stem(self._name)}-*")[0] if self._corpus else []
        own = (entry.finding for entry in entries if entry.finding.op == self._name)
        crashes = (finding.severity == "crash" and finding.status != "fixed" for finding in own)
        return bool(self.left_behind) or any(crashes)

    def suspects(self) -> list[Case]:
        """The last calls of the runs that died."""
        cases: list[Case] = []
        for path in self.left_behind:
            # A process may have died before its first call, or as it wrote the file.
            with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
                cases += load_calls(self._name, path.read_bytes())
        return cases

    def forget(self) -> None:
        for path in self.left_behind:
            with contextlib.suppress(OSError):
                path.unlink()

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        if self._corpus is None:
            yield
            return
        home = self._corpus.folder.absolute()
        path = home / f"{self._stem}.{os.getpid()}{_SUFFIX}"
        made = [folder for folder in (home, *home.parents) if not folder.exists()]
        # A check still runs where its corpus cannot be written to.
        with contextlib.suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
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


def _is_dead(pid: str) -> bool:
    # In a container every run may have the same id.
    return pid.isdecimal() and (int(pid) == os.getpid() or not psutil.pid_exists(int(pid)))
