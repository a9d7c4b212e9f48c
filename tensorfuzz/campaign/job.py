"""One core's worth of work: an engine, and a worker process for each framework that it uses."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.upstream import Upstream
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import ANY_DEVICE, EAGER, Target, is_accelerator
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.programs.harness import ProgramHarness
from tensorfuzz.workers.graphs import in_mode
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.runner import Runner


def host_of(target: Target) -> Target:
    """The target whose process serves this one. The modes of a backend share one import."""
    shares = get_backend(target.backend).modes[target.mode].function
    return replace(target, mode=EAGER) if shares else target


def _may_use_gpus(target: Target) -> bool:
    """A user's op may move its inputs to a GPU itself, whatever the target's device is."""
    if target.device == ANY_DEVICE or is_accelerator(target.device):
        return True
    bound = get_backend(target.backend).ops
    return any(
        op in bound and not spec.policy.part_of_framework for op, spec in catalogue().items()
    )


class Job:
    def __init__(self, pythons: Mapping[str, str], settings: ModeSettings | None = None) -> None:
        self.pythons, self.settings = pythons, settings
        self._workers: dict[Target, Runner] = {}
        self._harnesses: dict[tuple[str, Target], Harness] = {}
        self.upstream = Upstream(self.harness)

    def worker(self, target: Target) -> Runner:
        if target not in self._workers:
            backend, host = get_backend(target.backend), host_of(target)
            if host == target:
                python, hides = self.pythons.get(target.backend), not _may_use_gpus(target)
                worker: Runner = WorkerProcess(backend, target, python, hides_gpus=hides)
            else:
                worker = in_mode(self.worker(host), backend, target.mode, self.settings)
            self._workers[target] = worker
        return self._workers[target]

    def start(self, targets: Iterable[Target]) -> dict[Target, str]:
        """Import all frameworks side by side, and return their versions."""
        workers = {target: self.worker(target) for target in targets}
        return {target: worker.version for target, worker in workers.items()}

    def harness(self, op: str, target: Target, fresh: bool = False) -> Harness:
        """For an op, or for programs. A `fresh` one has not learnt what is unsupported."""
        if fresh or (op, target) not in self._harnesses:
            backend = get_backend(target.backend)
            worker = self.worker(target)
            self._harnesses[op, target] = (
                ProgramHarness.on(backend, target, worker)
                if op == PROGRAM
                else Harness(catalogue()[op], backend.ops[op], backend, target, worker)
            )
        return self._harnesses[op, target]

    def keep_only(self, hosts: Collection[Target]) -> None:
        """End every other worker process."""
        for target in [target for target in self._workers if host_of(target) not in hosts]:
            self._workers.pop(target).close()
            self._harnesses = {key: s for key, s in self._harnesses.items() if key[1] != target}

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
