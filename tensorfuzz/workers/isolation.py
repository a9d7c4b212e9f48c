"""Isolating a user's function in the best place that can run it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence

from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.forking import UnsafeFork, may_be_the_forks_fault
from tensorfuzz.workers.runner import Past, Runner
from tensorfuzz.workers.snapshot import Snapshot

_SECONDS_IN_PROCESS = 10.0
_SPAWNED = "The function does not work in a fork, so it was pickled and run in a new process."
_NOT_ISOLATED = (
    "The function was NOT isolated: it works neither in a fork nor in a new process. "
    "Let it start its threads, or its device, on its first call."
)


class Isolation:
    """A runner that starts in a fork, and moves out if the function needs what a fork lacks."""

    def __init__(
        self,
        fork: Snapshot,
        spawn: Callable[[], Runner | None],
        local: Callable[[], Runner],
        notes: list[str],
    ) -> None:
        self._fork, self._spawn, self._local, self._notes = fork, spawn, local, notes
        self._runner: Runner = fork
        self.version, self.devices = fork.version, fork.devices
        self.default_dtypes: Mapping[str, str] = fork.default_dtypes
        self.is_isolated = True

    @property
    def cpu_seconds(self) -> float:
        moved = self._runner is not self._fork
        return self._fork.cpu_seconds + self._runner.cpu_seconds * moved

    @property
    def past(self) -> Past:
        return self._runner.past

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        try:
            return self._runner.run(calls, patience)
        except UnsafeFork as unsafe:
            self._runner = self._successor(unsafe, patience)
        return self._runner.run(calls, patience)

    def _successor(self, unsafe: UnsafeFork, patience: float | None) -> Runner:
        self._fork.suspect = False
        if (spawned := self._spawn()) is not None:
            (outcome,) = spawned.run([unsafe.call], patience)
            if may_be_the_forks_fault(outcome):
                return self._fork
            # Another exception may come from the pickle, so that is no proof yet.
            if not isinstance(outcome, Raised):
                self._notes.append(_SPAWNED)
                return spawned
        # A call that spins could never be stopped in this process.
        spins = isinstance(unsafe.outcome, Died) and not unsafe.outcome.idle
        if not spins and _returns(local := self._local(), unsafe.call):
            self._notes.append(_NOT_ISOLATED)
            self.is_isolated = False
            return local
        return self._fork

    def restart(self) -> None:
        self._runner.restart()

    def close(self) -> None:
        self._runner.close()


def _returns(runner: Runner, call: Message) -> bool:
    """A call that waits for ever is left behind in a thread of its own."""
    outcomes: list[Outcome] = []
    thread = threading.Thread(target=lambda: outcomes.extend(runner.run([call])), daemon=True)
    thread.start()
    thread.join(_SECONDS_IN_PROCESS)
    return any(isinstance(outcome, Returned) for outcome in outcomes)
