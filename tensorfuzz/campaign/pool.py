"""Running batches on several cores."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Mapping
from concurrent.futures import Future, ProcessPoolExecutor

from tensorfuzz.campaign.job import Batch, BatchResult, Job
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import Target

_job: Job


def _start(
    pythons: Mapping[str, str], targets: list[Target], settings: ModeSettings | None
) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _job = Job(pythons, settings)
    _job.start(targets)


def _run(batch: Batch) -> BatchResult:
    return _job.run(batch)


class Pool:
    def __init__(
        self, own: Job, jobs: int, pythons: Mapping[str, str], targets: list[Target]
    ) -> None:
        self.size, self._own = jobs, own
        self._executor = None
        if jobs > 1:
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(
                jobs, context, _start, (pythons, targets, own.settings)
            )
            for ready in [self._executor.submit(int) for _ in range(jobs)]:
                ready.result()

    def submit(self, batch: Batch) -> Future[BatchResult]:
        if self._executor is not None:
            return self._executor.submit(_run, batch)
        done: Future[BatchResult] = Future()
        done.set_result(self._own.run(batch))
        return done

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
