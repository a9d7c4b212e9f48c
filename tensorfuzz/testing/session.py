"""One check on one target: replay what is saved, search, and decide."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensorfuzz.corpus.store import Corpus, Entry
from tensorfuzz.engine.replay import as_replayed, replay
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.subject import Subject
from tensorfuzz.engine.triggers import Mask
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Mismatch, Passed, id_stem
from tensorfuzz.report.failure import describe
from tensorfuzz.testing.errors import Failure, NotChecked
from tensorfuzz.testing.identity import Identity

# A check in which less than this share of the cases could be judged has not passed.
_LEAST_JUDGED = 1 / 3


@dataclass
class Session:
    subject: Subject
    identity: Identity
    # Where the function can be imported from, for repro scripts.
    function: str
    corpus: Corpus | None
    fail_on: str
    waivers: Mapping[str, str]
    # Whether a saved case is within what the check promises today.
    in_scope: Callable[[Case], bool]
    pristine: Callable[[], Subject | None]
    # What the summary should say besides the counts.
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        choices = self.subject.choices(self.subject.spec.dtypes)
        self.search = Search(
            self.subject, choices, pristine=self.pristine, decided=self._file_new_findings
        )
        self._failed: list[tuple[Finding, Path | None]] = []
        self._seen: set[str] = set()

    def run(self, seed: int, draws: int) -> Failure | None:
        self._replay_saved()
        if not self._failed:
            self.search.run(seed, draws, enough=self._file_new_findings)
        if self._failed:
            text = "\n\n".join(describe(finding, path) for finding, path in self._failed)
            again = "" if self._failed[0][1] and not self.search.tally.draws else f"\n  seed={seed}"
            return Failure(text + again, self._failed[0][0])
        self.notes += [
            f"The waiver for {name} was not needed." for name in self.waivers.keys() - self._seen
        ]
        tally = self.search.tally
        return too_little(self.identity.name, tally.cases, tally.inconclusive + tally.unsupported)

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
        finding, subject = entry.finding, self.subject
        # What a mode shares with eager is filed under eager.
        if subject.eager is not None and finding.target == subject.eager.target:
            subject = subject.eager
        if finding.target != subject.target:
            return
        if not all(map(self.in_scope, finding.calls)):
            self.notes.append(f"{finding.id} was skipped: it no longer fits this check.")
            return
        verdict, version = replay(subject, finding), subject.runner.version
        self.search.tally.count(verdict, finding.case.dtype, finding.case.derivative is not None)
        if isinstance(verdict, Mismatch):
            masks = self.search.masks if subject is self.subject else self.search.eager_masks
            masks.append(Mask.of(finding))
            self._decide(as_replayed(finding, verdict, version), entry.path)
        elif not isinstance(verdict, Passed):
            self.notes.append(f"{finding.id} was skipped: {verdict.reason}.")
        elif finding.status != "fixed":
            then = finding.versions.get(subject.backend.name, "?")
            self.notes.append(f"{finding.id} now passes on {version}; it failed on {then}.")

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
        self._seen.add(finding.id)
        if finding.id in self.waivers:
            finding = replace(finding, status="known", reason=self.waivers[finding.id])
        if finding.fails(self.fail_on):
            self._failed.append((finding, path))
        elif finding.status == "known":
            self.notes.append(f"{finding.id} still fails, and is known: {finding.reason}")
        else:
            self.notes.append(f"{finding.id} ({finding.severity}): {finding.mismatch.summary}")


def too_little(name: str, judged: int, unjudged: Counter[str]) -> NotChecked | None:
    total = judged + unjudged.total()
    if judged > _LEAST_JUDGED * total:
        return None
    why = "; ".join(f"{reason} ({count})" for reason, count in unjudged.most_common(3))
    return NotChecked(
        f"Only {judged} of {total} cases of {name} could be judged, which is too few to pass: "
        f"{why or 'none was valid'}. If the function is only defined for some inputs, say which "
        "with inputs= or max_abs=."
    )
