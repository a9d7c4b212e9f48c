"""The tasks that fuzz: one op's turn, a turn of programs, and many ops in one graph."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from tensorfuzz.campaign.behaviours import Behaviours
from tensorfuzz.campaign.found import Found, as_found, explain
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.turn import Turn
from tensorfuzz.engine.company import Member, run_in_company
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.staircase import refuse_rounding_reference
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.programs.harness import ProgramHarness
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.search import ProgramSearch
from tensorfuzz.programs.triage import OpMasks, ProgramTriage

_BROAD_FILLS = 3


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
    # Whether to try many plans with few values each, as suits an op's first turn.
    is_broad: bool = False
    details: bool = False
    fail_on: str = "wrong"
    # Whether the curated entries label what is found.
    upstream: bool = False

    @property
    def own_seed(self) -> int:
        return stable_seed(self.seed, self.op, str(self.target), self.number)

    def __call__(self, job: Job) -> BatchResult:
        search, behaviours = self.search(job)
        began = time.monotonic()
        enough = (lambda: False) if self.seconds is None else Turn(search, self.seconds).is_over

        def run() -> None:
            if not search.harness.spec.policy.trusts_reference:
                refuse_rounding_reference(search.harness)
            if self.is_broad:
                search.most_fills = _BROAD_FILLS
            if self.number == 0 and self.seconds is not None and not search.harness.graphs:
                search.sweep_floats(stable_seed(self.own_seed, "floats"), enough)
            if not (search.tally.draws and enough()):
                search.run(self.own_seed, self.draws, self.simplest, enough)

        result = self.result(job, search.triage, _fault_of(run), behaviours)
        result.tally.seconds = time.monotonic() - began
        return result

    def search(self, job: Job) -> tuple[Search, Behaviours]:
        harness = job.harness(self.op, self.target, fresh=self.seconds is None)
        dtypes = harness.mode.worth_drawing([d for d in self.dtypes if d in harness.spec.dtypes])
        choices, behaviours = harness.generator.choices(dtypes), Behaviours()
        masks = [*self.masks], [*self.eager_masks]
        upstream = job.upstream if self.upstream else None
        triage = Triage(harness, choices.dtypes, *masks, self._deadline(), self.fail_on, upstream)
        return Search(harness, choices, triage, behaviours), behaviours

    def result(self, job: Job, triage: Triage, fault: str | None, seen: Behaviours) -> BatchResult:
        harness = triage.harness
        found = [as_found(job, one, self.details, self.upstream) for one in triage.findings]
        refused, version = set(harness.support.refused_dtypes), harness.runner.version
        return BatchResult(triage.tally, found, refused, seen.bits, version, fault)

    def _deadline(self) -> float | None:
        return None if self.seconds_left is None else time.monotonic() + self.seconds_left


@dataclass(frozen=True)
class ProgramBatch(Batch):
    # The ops that programs are made of. Empty for all.
    ops: tuple[str, ...] = ()
    op_masks: OpMasks = field(default_factory=dict)
    shard: int = 1

    def __call__(self, job: Job) -> BatchResult:
        began, fresh = time.monotonic(), self.seconds is None
        harness = job.harness(self.op, self.target, fresh)
        assert isinstance(harness, ProgramHarness)
        triage = ProgramTriage(
            harness=harness,
            dtypes=self.dtypes,
            masks=[*self.masks],
            eager_masks=[*self.eager_masks],
            deadline=self._deadline(),
            fail_on=self.fail_on,
            upstream=job.upstream if self.upstream else None,
            harness_for=lambda op, target: job.harness(op, target, fresh),
            op_masks=self.op_masks,
        )
        dialect, version = harness.generator.dialect, harness.runner.version
        dtypes = harness.mode.worth_drawing(self.dtypes)
        repertoire = Repertoire(dialect, version, dtypes, self.ops, harness.experience)

        def enough() -> bool:
            return self.seconds is not None and time.monotonic() - began > self.seconds

        def run() -> None:
            seed = stable_seed(self.seed, str(self.target), self.shard)
            ProgramSearch(triage, repertoire).run(seed, self.number, self.draws, enough)

        result = self.result(job, triage, _fault_of(run), Behaviours())
        result.tally.seconds = time.monotonic() - began
        return result


@dataclass(frozen=True)
class Convoy:
    """Batches of several ops on one target, whose calls share a graph."""

    batches: tuple[Batch, ...]

    def __call__(self, job: Job) -> list[BatchResult]:
        began, searches = time.monotonic(), [batch.search(job) for batch in self.batches]
        members = [Member(s, b.own_seed, b.draws) for b, (s, _) in zip(self.batches, searches)]
        run_in_company(members, self.batches[0].own_seed)
        results = [
            batch.result(job, m.search.triage, explain(m.error) if m.error else None, seen)
            for batch, m, (_, seen) in zip(self.batches, members, searches)
        ]
        shared = time.monotonic() - began - sum(search.triage.seconds for search, _ in searches)
        for search, _ in searches:
            search.tally.seconds = search.triage.seconds + shared / len(searches)
        return results


def _fault_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:
        return explain(error)
    return None
