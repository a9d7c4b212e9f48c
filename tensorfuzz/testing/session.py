"""One check on one target: replay what is saved, search, and decide."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tensorfuzz.corpus.store import Corpus, Entry
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.filling import PLAIN
from tensorfuzz.engine.findings import make_finding
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.plans import Choices, Plan, stable_seed
from tensorfuzz.engine.replay import as_replayed, replay, seen_beside, split_failures
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.staircase import refuse_rounding_reference
from tensorfuzz.engine.triage import Triage
from tensorfuzz.engine.triggers import features
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import NON_FINITE, Finding, Mismatch, Passed, id_stem, rank
from tensorfuzz.model.manner import ANY_MANNER
from tensorfuzz.report.failure import describe
from tensorfuzz.testing.coverage import Ask, Coverage, too_little
from tensorfuzz.testing.description import UserOp
from tensorfuzz.testing.errors import Failure
from tensorfuzz.testing.identity import Identity
from tensorfuzz.testing.pace import Pace, TooSlow
from tensorfuzz.testing.progress import Progress
from tensorfuzz.testing.waivers import waiver_for

# The most draws that are added for one thing that was asked for and has nothing judged.
_EXTRA_DRAWS = 8
# After a first failure, the CPU seconds for which a worse one is looked for.
_MOMENT = 4.0
# The seconds that one call may take, in the search and where it is one of the few large ones.
_USUAL_CALL, _LARGE_CALL = 0.25, 4.0
_LARGE = 50_000
# With `time=`: the share that the search gets before what it has missed is looked for.
_FIRST_SHARE = 0.6


def gravity(mismatch: Mismatch) -> tuple[int, int]:
    """Within a severity: no usable result or a changed input, a plain error, a slight one."""
    if mismatch.kind in ("error", "mutation", "memory") or mismatch.symptom == NON_FINITE:
        return rank(mismatch.severity), 2
    evidence: Any = mismatch.evidence
    is_number = evidence is not None and isinstance(evidence.expected, float)
    is_slight = is_number and abs(evidence.got - evidence.expected) < abs(evidence.expected) / 8
    return rank(mismatch.severity), 0 if is_slight else 1


@dataclass(kw_only=True)
class Session:
    harness: Harness
    user_op: UserOp
    identity: Identity
    # Where the function can be imported from and how it is called, for repro scripts.
    function: str
    wrapping: str
    corpus: Corpus | None
    fail_on: str
    waivers: Mapping[str, str]
    coverage: Coverage
    pristine: Callable[[], Harness | None]
    # What the summary should say besides the counts.
    notes: list[str] = field(default_factory=list)
    # A budget, in place of a number of draws.
    seconds: float | None = None
    # The calls that were running when an earlier run of this check died.
    suspects: Sequence[Case] = ()

    def __post_init__(self) -> None:
        choices = self.harness.generator.choices(self.harness.spec.dtypes)
        self._triage = Triage(
            self.harness, choices.dtypes, pristine=self.pristine, decided=self._is_decided
        )
        self.search = Search(self.harness, choices, self._triage, self.coverage.watch)
        self._pace, self._progress = Pace(self.harness, self.user_op), Progress()
        self._started = time.monotonic()
        if self.seconds is not None:
            self._triage.deadline = self._started + 1.5 * self.seconds
        # The gravest failure that has been looked into, and on the CPU clock when to look no more.
        self._gravest, self._moment_ends = (0, 0), math.inf
        # Failures on saved inputs, besides those that their entries stand for.
        self._beside: list[tuple[Harness, Finding]] = []
        self._failed: list[tuple[Finding, Path | None]] = []
        self._seen: set[str] = set()
        self._excused = False

    def run(self, seed: int, draws: int) -> Failure | None:
        self._replay_saved()
        self._replay_suspects()
        if not self._failed:
            with contextlib.closing(self._progress):
                self._search(seed, draws)
        if self._failed:
            self._failed.sort(key=lambda failed: gravity(failed[0].mismatch), reverse=True)
            text = "\n\n".join(
                describe(finding, path, self.identity.command) for finding, path in self._failed
            )
            again = "" if self._failed[0][1] and not self.search.tally.draws else f"\n  seed={seed}"
            return Failure(text + again, self._failed[0][0])
        self.notes += [
            f"The waiver for {name} was not needed." for name in self.waivers.keys() - self._seen
        ]
        tally = self.search.tally
        if self._excused and tally.masked:
            self.notes.append(
                f"{tally.masked:,} cases failed like a finding above, and were excused."
            )
        if tally.excused_by:
            counts = (f"{name} {count:,}" for name, count in tally.excused_by.most_common())
            self.notes.append(f"Cases masked by known findings: {', '.join(counts)}.")
        if self._excused and 2 * tally.masked > tally.cases:
            self.notes.append("Warning: most cases were excused, so little was checked.")
        if self._pace.reduced:
            self.notes.append(
                f"The function is slow, so {self._pace.reduced:,} draws were made smaller."
            )
        gap = self.coverage.conclude(self.search.choices, self.notes)
        unjudged = tally.inconclusive + tally.unsupported
        required = unjudged - self.coverage.optional_cases if tally.cases else unjudged
        return too_little(self.identity.name, tally.cases, required) or gap

    def _search(self, seed: int, draws: int) -> None:
        search = self.search
        refuse_rounding_reference(self.harness)
        usual = _USUAL_CALL if self.seconds is None else self.seconds / 100
        search.adapt = partial(self._pace.fitted, seconds=usual)
        draws = draws if self.seconds is None else sys.maxsize
        search.run(seed, draws, enough=partial(self._is_over, _FIRST_SHARE))
        for ask, choices in self.coverage.missing(search.choices):
            if not self._file_new_findings():
                self._search_for(ask, choices, stable_seed(seed, ask))
        if self.seconds is not None and not (self._failed or self._is_over(1)):
            search.run(stable_seed(seed, "rest"), draws, False, partial(self._is_over, 1))
        # These come last, since the search gives the same failure a smaller input.
        for harness, finding in self._beside:
            if not self._failed:
                self._triage.under(harness).record(finding)
                self._file_new_findings()

    def _search_for(self, ask: Ask, choices: Choices, seed: int) -> None:
        search, usual = self.search, self.search.adapt
        if ask.kind not in ("dtype", "derivative", "gradients in"):
            if self._has_spent(1):
                return self.coverage.excuse(ask, "the time ran out")
            search.adapt = self._as_asked
        self.harness.is_oversize = ask.is_oversize
        try:
            search.run(seed, _EXTRA_DRAWS, False, partial(self._is_settled, ask), choices)
        except TooSlow:
            self.coverage.excuse(ask, "the function is too slow for it")
        search.adapt, self.harness.is_oversize = usual, False

    def _as_asked(self, plan: Plan) -> Plan:
        """Its sizes must stay. A very large plan gets one fill, of ordinary values."""
        limit = _LARGE_CALL if self.seconds is None else min(_LARGE_CALL, self.seconds / 20)
        plan = self._pace.insist(plan, limit)
        is_large = any(math.prod(slot.shape) > _LARGE for slot in plan.slots.values())
        return replace(plan, recipe=PLAIN, fills=1) if is_large else plan

    def _is_settled(self, ask: Ask) -> bool:
        is_refused = ask.is_oversize and self.coverage.is_refused(ask)
        return self._is_over(math.inf) or bool(self._failed) or self.coverage.has(ask) or is_refused

    def _has_spent(self, share: float) -> bool:
        return self.seconds is not None and time.monotonic() > self._started + share * self.seconds

    def _is_over(self, share: float) -> bool:
        """Whether the search has had its `share` of the time, or has a failure that will do."""
        self._progress.show(f"{self.search.tally.cases:,} cases")
        if self._file_new_findings():
            self._moment_ends = min(self._moment_ends, self.harness.cpu_time() + _MOMENT)
            is_worst = self._gravest >= (rank("wrong"), 2)
            return is_worst or self._has_spent(1) or self.harness.cpu_time() >= self._moment_ends
        return self._has_spent(share)

    def _is_decided(self, mismatch: Mismatch) -> bool:
        """Once the check has failed, only a graver failure is worth shrinking."""
        if self._file_new_findings() and gravity(mismatch) <= self._gravest:
            return True
        self._progress.show(f"shrinking a failure after {self.search.tally.cases:,} cases")
        if self._failed:
            self._gravest = gravity(mismatch)
        return False

    def _replay_saved(self) -> None:
        entries, unreadable = (
            self.corpus.load(f"{id_stem(self.identity.name)}-*") if self.corpus else ([], [])
        )
        if unreadable:
            raise UsageError(f"{unreadable[0]} Mend or remove it.")
        for entry in entries:
            if entry.finding.op == self.identity.name:
                self._replay(entry)

    def _replay_suspects(self) -> None:
        harness = self.harness
        for case in filter(self.user_op.covers, self.suspects):
            if (trial := harness.generator.prepare(case)) is not None:
                (verdict,) = harness.run([trial])
                self.search.tally.count(verdict, case)
                if isinstance(verdict, Mismatch) and verdict.severity == "crash":
                    return self._beside.append((harness, make_finding(harness, trial, verdict)))

    def _replay(self, entry: Entry) -> None:
        finding, harness = entry.finding, self.harness
        # What a mode shares with eager is filed under eager.
        if harness.eager is not None and finding.target == harness.eager.target:
            harness = harness.eager
        if finding.target != harness.target:
            return
        if not all(map(self.user_op.covers, finding.calls)):
            self.notes.append(f"{finding.id} was skipped: it no longer fits this check.")
            return
        try:
            verdict, version = replay(harness, finding), harness.runner.version
        except Unfit as unfit:
            raise UsageError(
                f"{entry.path} does not fit this check: {unfit}. Mend or remove it."
            ) from None
        self.search.tally.count(verdict, finding.case)
        if isinstance(verdict, Mismatch):
            self._replayed(harness, entry, verdict)
        elif not isinstance(verdict, Passed):
            self.notes.append(f"{finding.id} was skipped: {verdict.reason}.")
        elif finding.status != "fixed":
            then = finding.versions.get(harness.backend.name, "?")
            versions = f" on {version}; it failed on {then}" * (version != then)
            self.notes.append(f"{finding.id} now passes{versions}.")

    def _replayed(self, harness: Harness, entry: Entry, verdict: Mismatch) -> None:
        finding = entry.finding
        is_waived = finding.id in self.waivers
        # A waiver holds for its trigger, whatever the size of the error.
        saved = replace(finding, seen=replace(ANY_MANNER, steady=False)) if is_waived else finding
        own, others = split_failures(saved, verdict, is_waived or finding.status == "known")
        self._beside += [(harness, seen_beside(harness, finding, other)) for other in others]
        if own is None:
            self.notes.append(f"{finding.id} no longer fails as it did, but in another way.")
            return
        today = as_replayed(saved, own, harness.runner.version)
        self._triage.under(harness).masks.append(Mask.of(today))
        self._decide(today, entry.path)

    def _file_new_findings(self) -> bool:
        while self.search.findings:
            found = self.search.findings.pop(0)
            finding = replace(
                found, command=self.identity.command, function=self.function, wrapping=self.wrapping
            )
            waived, path = finding.id in self.waivers, None
            if self.corpus is not None and not (waived and self.corpus.path(finding.id).exists()):
                try:
                    finding, path = self.corpus.add_variant(finding)
                except UsageError as error:
                    finding = replace(finding, notes=(*finding.notes, str(error)))
            self._decide(finding, path)
        return bool(self._failed)

    def _decide(self, finding: Finding, path: Path | None) -> None:
        tags = features(self.harness.generator, finding.case, finding.mismatch)
        if (waiver := waiver_for(finding, tags, self.waivers)) is not None:
            self._seen.add(waiver)
            finding = replace(finding, status="known", reason=self.waivers[waiver])
        if finding.fails(self.fail_on):
            self._failed.append((finding, path))
            self._gravest = max(self._gravest, gravity(finding.mismatch))
        elif finding.status == "known":
            self._excused = True
            self.notes.append(f"{finding.id} still fails, and is known: {finding.reason}")
        else:
            self.notes.append(f"{finding.id} ({finding.severity}): {finding.mismatch.summary}")
