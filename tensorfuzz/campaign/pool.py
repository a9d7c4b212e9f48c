"""The places where jobs run. A job takes one task at a time."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Collection
from multiprocessing.connection import wait
from typing import Any, Protocol

from tensorfuzz.campaign.job_main import Setup
from tensorfuzz.campaign.job_process import JobProcess
from tensorfuzz.campaign.tasks import Task
from tensorfuzz.model.target import Target


class Pool(Protocol):
    def jobs(self) -> list[str]:
        """The names of the jobs that there are now. One costs nothing until it gets a task."""

    def submit(self, job: str, task: Task, hosts: Collection[Target]) -> None: ...

    def collect(self, timeout: float) -> tuple[str, Any] | None:
        """A job that has finished, with its task's result or `Broke`."""

    def close(self) -> None: ...


class LocalPool:
    """It uses no threads, so it may fork a job at any time."""

    def __init__(self, size: int, setup: Setup) -> None:
        fork = sys.platform == "linux"
        self._jobs = {f"job {number}": JobProcess(setup, fork) for number in range(1, size + 1)}
        self._busy: dict[str, JobProcess] = {}
        self._done: deque[tuple[str, Any]] = deque()

    def jobs(self) -> list[str]:
        return list(self._jobs)

    def submit(self, job: str, task: Task, hosts: Collection[Target]) -> None:
        if (broke := self._jobs[job].send(task, hosts)) is None:
            self._busy[job] = self._jobs[job]
        else:
            self._done.append((job, broke))

    def collect(self, timeout: float) -> tuple[str, Any] | None:
        if not self._done:
            wait([process.fileno() for process in self._busy.values()], timeout)
            for job, process in list(self._busy.items()):
                if (result := process.poll()) is not None:
                    del self._busy[job]
                    self._done.append((job, result))
        return self._done.popleft() if self._done else None

    def close(self) -> None:
        for job in self._jobs.values():
            job.close()
