"""What a job can be asked to do. Tasks and their results are pickled between processes."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, field
from functools import partial

from tensorfuzz.campaign.batches import Batch, Convoy
from tensorfuzz.campaign.found import Found, as_found, explain
from tensorfuzz.campaign.job import Job, host_of
from tensorfuzz.campaign.options import installed_backends
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.replay import as_replayed, replay, seen_beside, split_failures
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Mismatch, Unsupported, Verdict
from tensorfuzz.model.target import ANY_DEVICE, Target

_STARTED_AT_ONCE = 8


@dataclass(frozen=True)
class Survey:
    """Which backends are installed where the job runs."""

    def __call__(self, job: Job) -> list[str]:
        return installed_backends(job.pythons)


@dataclass
class Started:
    versions: dict[Target, str] = field(default_factory=dict)
    failures: dict[Target, str] = field(default_factory=dict)
    seconds: float = 0.0


@dataclass(frozen=True)
class Start:
    targets: tuple[Target, ...]

    def __call__(self, job: Job) -> Started:
        began, started = time.monotonic(), Started()
        for first in range(0, len(self.targets), _STARTED_AT_ONCE):
            some = self.targets[first : first + _STARTED_AT_ONCE]
            for target in some:
                # Launched first and awaited later, so that they import side by side.
                with contextlib.suppress(UsageError):
                    job.worker(target)
            for target in some:
                try:
                    _check_device(target, job.worker(target).devices)
                    started.versions[target] = job.worker(target).version
                except UsageError as error:
                    started.failures[target] = str(error)
            job.keep_only({host_of(target) for target in started.versions})
        started.seconds = time.monotonic() - began
        return started


def _check_device(target: Target, present: list[str]) -> None:
    if target.device != ANY_DEVICE and not {target.device, f"{target.device}:0"} & set(present):
        raise UsageError(
            f"{target.backend} has no device {target.device!r}; it has {', '.join(present)}."
        )


@dataclass(frozen=True)
class Replayed:
    version: str
    verdict: Verdict | None = None
    # The entry with what it does today, if it fails.
    found: Found | None = None
    # Why the entry cannot be used, if it has no verdict.
    fault: str | None = None
    # The failures of its input that the entry does not stand for.
    beside: tuple[Found, ...] = ()


@dataclass(frozen=True)
class Replay:
    finding: Finding
    details: bool = False
    upstream: bool = False

    def __call__(self, job: Job) -> Replayed:
        finding = self.finding
        harness = job.harness(finding.op, finding.target)
        version = harness.runner.version
        try:
            harness.generator.devices()
        except UsageError as absent:
            return Replayed(version, Unsupported(str(absent)))
        try:
            verdict = replay(harness, finding)
        except UsageError:
            raise
        except Exception as error:
            cause = error if isinstance(error, Unfit) else explain(error)
            return Replayed(version, fault=f"its call does not fit {finding.op}: {cause}")
        if not isinstance(verdict, Mismatch):
            return Replayed(version, verdict)
        own, others = split_failures(finding, verdict, excused=finding.status == "known")
        written_up = partial(as_found, job, details=self.details, upstream=self.upstream)
        found = written_up(as_replayed(finding, own, version)) if own else None
        beside = (written_up(seen_beside(harness, finding, one)) for one in others)
        return Replayed(version, verdict, found, beside=tuple(beside))


Task = Survey | Start | Batch | Convoy | Replay
