"""What a job can be asked to do. Tasks and their results are pickled between processes."""

from __future__ import annotations

import contextlib
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from tensorfuzz.campaign.behaviours import Behaviours
from tensorfuzz.campaign.curves import error_curves
from tensorfuzz.campaign.job import Job, host_of
from tensorfuzz.campaign.options import installed_backends
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.campaign.turn import Turn
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.engine.replay import as_replayed, replay, seen_beside, split_failures
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.staircase import refuse_rounding_reference
from tensorfuzz.engine.triage import Triage
from tensorfuzz.engine.triggers import Mask, features
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Finding, Mismatch, Unsupported, Verdict
from tensorfuzz.model.run import Detail
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import ANY_DEVICE, Target

_STARTED_AT_ONCE = 8
# In a hurry, shrinking a lesser failure may take as long as a turn, within these seconds.
_HASTE = (0.25, 0.6)


def explain(error: BaseException) -> str:
    """An exception in one line; one that nobody expected, with where it came from."""
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, OracleError):
        return f"its reference {error}"
    frames = reversed(traceback.extract_tb(error.__traceback__)[-4:])
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"tensorfuzz itself raised {type(error).__name__}: {str(error)[:300]} (at {places})"


@dataclass(frozen=True)
class Found:
    finding: Finding
    # Every tag that holds for it, for matching it against others.
    features: set[str]
    detail: Detail | None = None


def _found(job: Job, finding: Finding, details: bool) -> Found:
    harness, detail = job.harness(finding.op, finding.target), None
    if details:
        try:
            detail = Detail(script_for(finding, job.settings), error_curves(harness, finding))
        except Exception as error:
            # The finding itself matters more than its illustration.
            detail = Detail(f"# There is no script: {' '.join(explain(error).split())}")
    return Found(finding, features(harness.generator, finding.case, finding.mismatch), detail)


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
class BatchResult:
    tally: Tally
    findings: list[Found]
    refused_dtypes: set[str]
    behaviours: int
    version: str
    fault: str | None = None


@dataclass(frozen=True)
class Batch:
    """All that a job needs to know, so that any job gives the same result."""

    op: str
    target: Target
    seed: int
    number: int
    draws: int
    dtypes: tuple[str, ...]
    masks: tuple[Mask, ...] = ()
    eager_masks: tuple[Mask, ...] = ()
    # How long to search, and how long is left for shrinking too. None under --examples.
    seconds: float | None = None
    seconds_left: float | None = None
    # Whether to begin with the simplest call of the op.
    simplest: bool = False
    details: bool = False
    # The run is too short to give every op a full turn.
    hurried: bool = False

    def __call__(self, job: Job) -> BatchResult:
        harness = job.harness(self.op, self.target, fresh=self.seconds is None)
        choices, behaviours = harness.generator.choices(self.dtypes), Behaviours()
        began, fault = time.monotonic(), None
        deadline = None if self.seconds_left is None else began + self.seconds_left
        triage = Triage(harness, choices.dtypes, [*self.masks], [*self.eager_masks], deadline)
        search = Search(harness, choices, triage, behaviours)
        if self.hurried and self.seconds is not None:
            triage.haste = min(max(self.seconds, _HASTE[0]), _HASTE[1])
        enough = (lambda: False) if self.seconds is None else Turn(search, self.seconds).is_over
        try:
            seed = stable_seed(self.seed, self.op, str(self.target), self.number)
            if not harness.spec.policy.trusts_reference:
                refuse_rounding_reference(harness)
            search.run(seed, self.draws, self.simplest, enough)
        except Exception as error:
            fault = explain(error)
        found = [_found(job, finding, self.details) for finding in search.findings]
        search.tally.seconds = time.monotonic() - began
        refused, version = set(harness.support.refused_dtypes), harness.runner.version
        return BatchResult(search.tally, found, refused, behaviours.bits, version, fault)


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
        found = _found(job, as_replayed(finding, own, version), self.details) if own else None
        beside = (_found(job, seen_beside(harness, finding, one), self.details) for one in others)
        return Replayed(version, verdict, found, beside=tuple(beside))


Task = Survey | Start | Batch | Replay
