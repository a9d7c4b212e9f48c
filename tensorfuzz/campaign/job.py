"""One core's worth of work: an engine, and a worker process for each target."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.subject import Subject
from tensorfuzz.engine.triggers import Mask, features
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.workers.graphs import in_mode
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.runner import Runner


@dataclass(frozen=True)
class Batch:
    """All that a job needs to know, so that any job gives the same result."""

    op: str
    target: Target
    seed: int
    number: int
    draws: int
    dtypes: tuple[str, ...]
    masks: tuple[Mask, ...]
    # How long to search, and how long is left for shrinking too. None under --examples.
    seconds: float | None = None
    seconds_left: float | None = None
    eager_masks: tuple[Mask, ...] = ()


@dataclass(frozen=True)
class BatchResult:
    tally: Tally
    # Each finding with every tag that holds for it, for matching it against others.
    findings: list[tuple[Finding, set[str]]]
    refused_dtypes: set[str]
    version: str
    fault: str | None = None


class Job:
    def __init__(self, pythons: Mapping[str, str], settings: ModeSettings | None = None) -> None:
        self.settings = settings
        self._pythons = pythons
        self._workers: dict[Target, Runner] = {}
        self._subjects: dict[tuple[str, Target], Subject] = {}

    def worker(self, target: Target) -> Runner:
        backend = get_backend(target.backend)
        if target not in self._workers and backend.modes[target.mode].function:
            # The modes of a backend share one process, and so one import.
            eager = self.worker(replace(target, mode=EAGER))
            self._workers[target] = in_mode(eager, backend, target.mode, self.settings)
        if target not in self._workers:
            python = self._pythons.get(target.backend)
            self._workers[target] = WorkerProcess(backend, target, python)
        return self._workers[target]

    def start(self, targets: Iterable[Target]) -> dict[Target, str]:
        """Import all frameworks side by side, and return their versions."""
        workers = {target: self.worker(target) for target in targets}
        # Hypothesis takes constants from loaded modules, so every job must have loaded the same.
        catalogue()
        for target in workers:
            _ = get_backend(target.backend).ops
        return {target: worker.version for target, worker in workers.items()}

    def subject(self, op: str, target: Target) -> Subject:
        if (op, target) not in self._subjects:
            backend = get_backend(target.backend)
            subject = Subject(
                catalogue()[op], backend.ops[op], backend, target, self.worker(target)
            )
            self._subjects[op, target] = subject
        return self._subjects[op, target]

    def run(self, batch: Batch) -> BatchResult:
        subject, now = self.subject(batch.op, batch.target), time.monotonic()
        deadline = None if batch.seconds_left is None else now + batch.seconds_left
        search = Search(subject, subject.choices(batch.dtypes), list(batch.masks), deadline)
        search.eager_masks += batch.eager_masks

        def enough() -> bool:
            return batch.seconds is not None and time.monotonic() > now + batch.seconds

        seed, fault = stable_seed(batch.seed, batch.op, str(batch.target), batch.number), None
        try:
            search.run(seed, batch.draws, batch.number == 0, enough)
        except OracleError as error:
            fault = f"The reference for {batch.op} {error}"
        findings = [(f, features(subject, f.case, f.mismatch)) for f in search.findings]
        refused = set(subject.refused_dtypes)
        return BatchResult(search.tally, findings, refused, subject.runner.version, fault)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
