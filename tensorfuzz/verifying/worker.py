"""The process in which candidates run."""

from __future__ import annotations

import socket
from typing import Any

import cloudpickle

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.source import USER_FUNCTION
from tensorfuzz.model.target import Target
from tensorfuzz.verifying.candidate import Candidate
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.forking import has_threads
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.snapshot import Snapshot, can_snapshot


class CandidateWorker(Snapshot):
    """A worker whose memory has never held the problem, or anything that the reference computed.

    It must be made before the problem is read. It can then be a fork, which saves importing the
    framework twice. If a candidate kills that, a new interpreter takes its place.
    """

    trusts_replies = varies_threads = False

    def __init__(self, backend: Backend, target: Target) -> None:
        self._may_fork = can_snapshot(backend, target) and not has_threads()
        super().__init__(backend, target, {USER_FUNCTION: Candidate()})
        self.suspect = False

    def _launch(self, control: socket.socket, config: Message) -> Any:
        if self._may_fork:
            self._may_fork = False
            return super()._launch(control, config)
        self.functions = cloudpickle.dumps({USER_FUNCTION: Candidate()})
        return WorkerProcess._launch(self, control, config)
