"""A worker that is a copy of this process, so that it has closures that no pickle could carry."""

from __future__ import annotations

import faulthandler
import os
import socket
import sys
import warnings
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from tensorfuzz.backends.backend import Backend
from tensorfuzz.model.outcome import Outcome
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.workers import forking
from tensorfuzz.workers.execute import Message, load_runtime
from tensorfuzz.workers.main import forbid_core_dumps, supervise
from tensorfuzz.workers.process import DEADLOCK_SECONDS, WorkerProcess

# A short wait will do where a hang is only a reason to try elsewhere.
_SUSPECT_IDLE_SECONDS = 2.0


def can_snapshot(backend: Backend, target: Target) -> bool:
    """A runtime with `after_fork` says that its framework survives a fork after it has run ops."""
    plain = (target.mode, target.device) == (EAGER, "cpu")
    forks = sys.platform == "linux" and hasattr(os, "fork")
    return plain and forks and "after_fork" in load_runtime(backend.runtime)


class Snapshot(WorkerProcess):
    """Each restart goes back to the moment at which the snapshot was taken.

    While it is `suspect`, a failure that the fork may have caused raises UnsafeFork.
    """

    def __init__(self, backend: Backend, target: Target, functions: Mapping[str, Any]) -> None:
        self._own, self.suspect = dict(functions), forking.has_threads()
        super().__init__(backend, target)

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        self.longest_idle = _SUSPECT_IDLE_SECONDS if self.suspect else DEADLOCK_SECONDS
        outcomes = super().run(calls, patience)
        for call, outcome in zip(calls, outcomes):
            if self.suspect and forking.may_be_the_forks_fault(outcome):
                raise forking.UnsafeFork(call, outcome)
        return outcomes

    def _launch(self, control: socket.socket, config: Message) -> Any:
        with warnings.catch_warnings():
            # Python warns of forks with threads. The copy only ever runs the user's function.
            warnings.simplefilter("ignore")
            pid = os.fork()
        if pid:
            return SimpleNamespace(pid=pid, wait=lambda: os.waitpid(pid, 0))
        try:
            os.setsid()
            self._control.close()
            for descriptor in (1, 2):
                os.dup2(self._log.fileno(), descriptor)
            faulthandler.disable()
            forbid_core_dumps()
            load_runtime(self._backend.runtime)["after_fork"]()
            supervise(control, config | {"functions": self._own})
        finally:
            os._exit(0)
