"""Filing a run's findings: in the corpus, against known ones, and in the run's record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Corpus, Entry, read_entry, upstream_corpus, variants
from tensorfuzz.engine.triggers import ANY_OP, Mask
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, id_stem
from tensorfuzz.model.run import Detail, Failed, NowPasses, Run
from tensorfuzz.model.target import EAGER, Target

Listener = Callable[[Run, Failed | None], None]
_Key = tuple[str, Target]


class Ledger:
    def __init__(self, options: Options, listener: Listener) -> None:
        """`listener` hears of each failure, and with None of any other progress."""
        self.run = Run(options.seed, options.fail_on)
        self.corpus = Corpus(options.corpus)
        self.listener = listener
        self._masks: dict[_Key, list[Mask]] = defaultdict(list)
        # Under --examples, what one op finds must not depend on which op had its turn first.
        self._shares_masks = options.examples is None
        # What this run has saved, each with every tag that holds for it.
        self._saved: dict[_Key, dict[str, tuple[Finding, set[str]]]] = defaultdict(dict)
        self._unjudged: dict[_Key, list[Entry]] = defaultdict(list)
        self._upstream: dict[str, list[Finding]] = defaultdict(list)
        for entry in upstream_corpus().load()[0] if options.upstream else ():
            if entry.finding.status == "known":
                self._upstream[_scope(entry.finding)[0]].append(entry.finding)

    def masks(self, op: str, target: Target) -> tuple[Mask, ...]:
        return (*self._masks[op, target], *self._masks[ANY_OP, target])

    def op_masks(self, target: Target) -> dict[_Key, tuple[Mask, ...]]:
        """Those of every op, on a target and on its eager one."""
        targets = (target, replace(target, mode=EAGER))
        return {
            key: tuple(masks) for key, masks in self._masks.items() if masks and key[1] in targets
        }

    def _labelled(self, finding: Finding, features: set[str]) -> Finding:
        """The label is for this run's report only. No run changes a saved status."""
        alike = self._upstream[finding.op] + self._upstream[ANY_OP]
        for known in alike if finding.status == "new" else ():
            if _speaks_for(known, finding) and Mask.of(known).covers(finding.mismatch, features):
                reason = f"known upstream: {known.reason}"
                return replace(finding, status="known", reason=reason, link=known.link)
        return finding

    def _enter(self, failed: Failed, features: set[str]) -> Failed:
        """Put a failure in the run's record, where no other file's failure takes its place."""
        failed = replace(failed, finding=self._labelled(failed.finding, features))
        key = failed.finding.id
        if (other := self.run.failed.get(key)) and other.path not in (None, failed.path):
            self.run.notes.append(f"{other.path} and {failed.path} both have the id {key}.")
            key = f"{key} in {failed.path}"
        self.run.failed[key] = failed
        return failed

    def _report(self, failed: Failed, features: set[str]) -> None:
        failed = self._enter(failed, features)
        finding = failed.finding
        shared = self._shares_masks or failed.origin == "replayed"
        key = _scope(finding) if shared else (finding.op, finding.target)
        self._masks[key].append(Mask.of(finding))
        self.listener(self.run, failed)

    def still_fails(
        self, entry: Entry, replayed: Finding, features: set[str], detail: Detail | None = None
    ) -> None:
        self._report(Failed(replayed, "replayed", entry.path, detail), features)

    def now_passes(self, entry: Entry, version: str) -> None:
        self.run.passed[entry.finding.id] = NowPasses(entry.finding, version)
        # A resumed run has carried it over as a failure.
        if (failed := self.run.failed.get(entry.finding.id)) and failed.path == entry.path:
            del self.run.failed[entry.finding.id]

    def seen_beside(self, finding: Finding, features: set[str], detail: Detail | None) -> None:
        """For a further failure on an entry's input. It is not saved, and it masks nothing."""
        entries = self.corpus.load(f"{id_stem(finding.op)}-*")[0]
        known = (
            Mask.of(other)
            for other in (entry.finding for entry in entries)
            if (other.op, other.target, other.status) == (finding.op, finding.target, "known")
        )
        excused = any(mask.covers(finding.mismatch, features) for mask in known)
        if not excused and finding.id not in self.run.failed:
            self.listener(
                self.run, self._enter(Failed(finding, "replayed", None, detail), features)
            )

    def not_judged(self, entry: Entry) -> None:
        """It masks nothing, but a failure like it is filed under it and not saved again."""
        self._unjudged[entry.finding.op, entry.finding.target].append(entry)

    def generated(self, finding: Finding, features: set[str], detail: Detail | None = None) -> None:
        """Raises UsageError if the finding cannot be saved, once it has been reported."""
        masks = self.masks(finding.op, finding.target)
        if any(mask.covers(finding.mismatch, features) for mask in masks):
            return  # Two jobs found it at the same time.
        try:
            finding, path = self._file(finding, features)
        except UsageError:
            self._report(Failed(finding, "generated", None, detail), features)
            raise
        self._report(Failed(finding, "generated", path, detail), features)

    def _file(self, finding: Finding, features: set[str]) -> tuple[Finding, Path]:
        for entry in self._unjudged[finding.op, finding.target]:
            if Mask.of(entry.finding).covers(finding.mismatch, features):
                return _as_entry(finding, entry)
        for named in variants(finding):
            if (path := self.corpus.add(named)) is not None:
                self._drop_special_cases(named, features)
                return named, path
            # An entry that passes, or cannot be read, is neither overwritten nor taken for this.
            there = read_entry(self.corpus.path(named.id))
            judged = named.id in self.run.passed or named.id in self.run.failed
            if isinstance(there, Entry) and not judged and there.finding.trigger == named.trigger:
                return _as_entry(finding, there)  # Another run has just saved it.
        raise AssertionError

    def _drop_special_cases(self, finding: Finding, features: set[str]) -> None:
        """One entry a cause: this run may have saved a special case of the new finding."""
        saved = self._saved[finding.op, finding.target]
        for old, tags in list(saved.values()):
            if Mask.of(finding).covers(old.mismatch, tags):
                there = read_entry(self.corpus.path(old.id))
                if isinstance(there, Entry) and there.finding.status == "new":
                    self.corpus.remove(old.id)
                    del saved[old.id], self.run.failed[old.id]
        saved[finding.id] = finding, features


def _scope(finding: Finding) -> _Key:
    """The cases that a finding may speak for."""
    return ANY_OP if ANY_OP in finding.trigger else finding.op, finding.target


def _speaks_for(known: Finding, finding: Finding) -> bool:
    """A backend's modes share its tracer, with its exceptions and its faults in any op."""
    shared = known.kind == "error" or ANY_OP in known.trigger
    if shared and EAGER not in (known.target.mode, finding.target.mode):
        return replace(known.target, mode=finding.target.mode) == finding.target
    return known.target == finding.target


def _as_entry(finding: Finding, entry: Entry) -> tuple[Finding, Path]:
    saved = entry.finding
    triage = {"status": saved.status, "reason": saved.reason, "link": saved.link}
    return replace(finding, saved_id=saved.id, **triage), entry.path  # type: ignore[arg-type]
