"""A worker that is a copy of this process, so that it has closures that no pickle could carry."""

from __future__ import annotations

import faulthandler
import os
import resource
import socket
import sys
import warnings
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from tensorfuzz.backends.backend import Backend
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.workers.execute import Message, load_runtime
from tensorfuzz.workers.main import supervise
from tensorfuzz.workers.process import WorkerProcess


def can_snapshot(backend: Backend, target: Target) -> bool:
    """A runtime with `after_fork` says that its framework survives a fork after it has run ops."""
    plain = sys.platform == "linux" and (target.mode, target.device) == (EAGER, "cpu")
    return plain and "after_fork" in load_runtime(backend.runtime)


class Snapshot(WorkerProcess):
    """Each restart goes back to the moment at which the snapshot was taken."""

    def __init__(self, backend: Backend, target: Target, functions: Mapping[str, Any]) -> None:
        self._own = dict(functions)
        super().__init__(backend, target)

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
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            load_runtime(self._backend.runtime)["after_fork"]()
            supervise(control, config | {"functions": self._own})
        finally:
            os._exit(0)
