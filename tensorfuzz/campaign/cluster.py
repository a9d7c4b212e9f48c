"""Jobs on a Dask cluster, one for each thread of each worker.

A Dask task only passes messages to a job's own process. Dask retries a task that crashes until it
has killed several workers, so no framework may run inside one.
"""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Collection
from typing import Any

from tensorfuzz.campaign.job_main import Broke, Setup
from tensorfuzz.campaign.job_process import JobProcess
from tensorfuzz.campaign.tasks import Task
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 1.0


def _close_jobs(keys: list[str], dask_worker: Any) -> None:
    for key in keys:
        if key in dask_worker.data:
            dask_worker.data[key].close()


def _lost(job: str) -> Broke:
    return Broke(f"Lost the Dask worker {job.partition(' ')[0]}", lost=True)


def _cannot_run(job: str, error: BaseException) -> str:
    # The scheduler unpickles each task before any worker sees it.
    if "deserialization of the task graph" in str(error):
        return (
            "The Dask scheduler cannot read tensorfuzz's tasks. "
            "Install the same version of tensorfuzz beside the scheduler as beside its workers."
        )
    return f"Dask could not run tensorfuzz on {job}: {error!r}"


class DaskPool:
    def __init__(self, address: str, setup: Setup) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError(
                "--scheduler needs Dask. To get it: pip install 'dask[distributed]'"
            ) from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._setup, self._counted = setup, -_CENSUS_SECONDS
        # For each job: its worker's address, its JobProcess there, and the task that it is on.
        self._workers: dict[str, str] = {}
        self._processes: dict[str, Any] = {}
        self._running: dict[str, Any] = {}
        self._done: queue.SimpleQueue[tuple[str, Any, Any]] = queue.SimpleQueue()

    def jobs(self) -> list[str]:
        if time.monotonic() > self._counted + _CENSUS_SECONDS:
            try:
                threads = self._client.nthreads() if self._client.status == "running" else {}
            except Exception:
                # Dask has many ways to say that its scheduler is gone.
                threads = {}
            self._workers = {
                f"{address} thread {number}": address
                for address, count in sorted(threads.items())
                for number in range(1, count + 1)
            }
            for job in self._processes.keys() - self._workers.keys():
                del self._processes[job]
                if (future := self._running.get(job)) is not None:
                    # Dask would wait for ever for that worker to come back.
                    self._done.put((job, future, _lost(job)))
            self._counted = time.monotonic()
        return list(self._workers)

    def submit(self, job: str, task: Task, hosts: Collection[Target]) -> None:
        pinned = {"workers": [self._workers[job]], "pure": False}
        try:
            if job not in self._processes:
                self._processes[job] = self._client.submit(JobProcess, self._setup, **pinned)
            # Dask looks for futures inside a tuple or a dataclass, but not inside a closure.
            self._running[job] = future = self._client.submit(
                lambda process: process.call(task, hosts), self._processes[job], **pinned
            )
        except Exception:
            self._running[job] = None
            self._done.put((job, None, _lost(job)))
        else:
            threading.Thread(target=self._fetch, args=(job, future), daemon=True).start()

    def _fetch(self, job: str, future: Any) -> None:
        """In a thread of its own, since a worker may die before it has handed a result over."""
        try:
            result = future.result()
        except BaseException as error:
            result = _lost(job)
            if future.status == "error" and type(error).__name__ != "KilledWorker":
                result = Broke(_cannot_run(job, error), set_up=True)
        self._done.put((job, future, result))

    def collect(self, timeout: float) -> tuple[str, Any] | None:
        try:
            job, future, result = self._done.get(timeout=timeout)
        except queue.Empty:
            return None
        if job not in self._running or self._running[job] is not future:
            return None
        del self._running[job]
        if isinstance(result, Broke) and result.lost:
            self._processes.pop(job, None)
            self._counted = -_CENSUS_SECONDS
            with contextlib.suppress(Exception):
                future.cancel()
        return job, result

    def close(self) -> None:
        keys = [process.key for process in self._processes.values()]
        workers = sorted({self._workers[job] for job in self._processes})
        with contextlib.suppress(Exception):
            if workers and self._client.status == "running":
                self._client.run(_close_jobs, keys, workers=workers, on_error="ignore")
        with contextlib.suppress(Exception):
            self._client.close(timeout=_CONNECT_SECONDS)
