"""One check on one target: replay what is saved, search, and decide."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tensorfuzz.corpus.store import Corpus, Entry
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.engine.replay import as_replayed, replay, seen_beside, split_failures
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.staircase import refuse_rounding_reference
from tensorfuzz.engine.triage import Triage
from tensorfuzz.engine.triggers import Mask, features
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Mismatch, Passed, id_stem
from tensorfuzz.report.failure import describe
from tensorfuzz.testing.coverage import Ask, Coverage, too_little
from tensorfuzz.testing.errors import Failure
from tensorfuzz.testing.identity import Identity
from tensorfuzz.testing.waivers import waiver_for

# The most draws that are added for one thing that was asked for and has nothing judged.
_EXTRA_DRAWS = 8


@dataclass
class Session:
    harness: Harness
    identity: Identity
    # Where the function can be imported from, for repro scripts.
    function: str
    corpus: Corpus | None
    fail_on: str
    waivers: Mapping[str, str]
    # Whether a saved case is within what the check promises today.
    in_scope: Callable[[Case], bool]
    coverage: Coverage
    pristine: Callable[[], Harness | None]
    # What the summary should say besides the counts.
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        choices = self.harness.generator.choices(self.harness.spec.dtypes)
        self._triage = Triage(
            self.harness, choices.dtypes, pristine=self.pristine, decided=self._file_new_findings
        )
        self.search = Search(self.harness, choices, self._triage, self.coverage.watch)
        # Failures on saved inputs, besides those that their entries stand for.
        self._beside: list[tuple[Harness, Finding]] = []
        self._failed: list[tuple[Finding, Path | None]] = []
        self._seen: set[str] = set()
        self._excused = False

    def run(self, seed: int, draws: int) -> Failure | None:
        self._replay_saved()
        if not self._failed:
            self._search(seed, draws)
        if self._failed:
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
        gap = self.coverage.conclude(self.search.choices, self.notes)
        unjudged = tally.inconclusive + tally.unsupported
        required = unjudged - self.coverage.optional_cases if tally.cases else unjudged
        return too_little(self.identity.name, tally.cases, required) or gap

    def _search(self, seed: int, draws: int) -> None:
        search = self.search
        refuse_rounding_reference(self.harness)
        search.run(seed, draws, enough=self._file_new_findings)
        for ask, choices in self.coverage.missing(search.choices):
            if self._failed:
                break
            enough = partial(self._is_settled, ask)
            search.run(stable_seed(seed, ask), _EXTRA_DRAWS, False, enough, choices)
        # These come last, since the search gives the same failure a smaller input.
        for harness, finding in self._beside:
            if not self._failed:
                self._triage.under(harness).record(finding)
                self._file_new_findings()

    def _is_settled(self, ask: Ask) -> bool:
        return self._file_new_findings() or self.coverage.has(ask)

    def _replay_saved(self) -> None:
        entries, unreadable = (
            self.corpus.load(f"{id_stem(self.identity.name)}-*") if self.corpus else ([], [])
        )
        if unreadable:
            raise UsageError(f"{unreadable[0]} Mend or remove it.")
        for entry in entries:
            if entry.finding.op == self.identity.name:
                self._replay(entry)

    def _replay(self, entry: Entry) -> None:
        finding, harness = entry.finding, self.harness
        # What a mode shares with eager is filed under eager.
        if harness.eager is not None and finding.target == harness.eager.target:
            harness = harness.eager
        if finding.target != harness.target:
            return
        if not all(map(self.in_scope, finding.calls)):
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
            self.notes.append(f"{finding.id} now passes on {version}; it failed on {then}.")

    def _replayed(self, harness: Harness, entry: Entry, verdict: Mismatch) -> None:
        finding = entry.finding
        excused = finding.status == "known" or finding.id in self.waivers
        own, others = split_failures(finding, verdict, excused)
        self._beside += [(harness, seen_beside(harness, finding, other)) for other in others]
        if own is None:
            self.notes.append(f"{finding.id} no longer fails as it did, but in another way.")
            return
        self._triage.under(harness).masks.append(Mask.of(finding))
        self._decide(as_replayed(finding, own, harness.runner.version), entry.path)

    def _file_new_findings(self) -> bool:
        while self.search.findings:
            found = self.search.findings.pop(0)
            finding = replace(found, command=self.identity.command, function=self.function)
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
        elif finding.status == "known":
            self._excused = True
            self.notes.append(f"{finding.id} still fails, and is known: {finding.reason}")
        else:
            self.notes.append(f"{finding.id} ({finding.severity}): {finding.mismatch.summary}")
