"""Filing a run's findings: in the corpus, against known ones, and in the run's record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensorfuzz.campaign.found import Found
from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Corpus, Entry, read_entry, variants
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.upstream import labelled
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import COVERED_UPSTREAM, Finding, id_stem
from tensorfuzz.model.run import Failed, NowPasses, Run
from tensorfuzz.model.tags import Need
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
        # What this run has saved, by id.
        self._saved: dict[_Key, dict[str, Found]] = defaultdict(dict)
        self._unjudged: dict[_Key, list[Entry]] = defaultdict(list)

    def masks(self, op: str, target: Target) -> tuple[Mask, ...]:
        return (*self._masks[op, target], *self._masks[Need.ANY_OP, target])

    def op_masks(self, target: Target) -> dict[_Key, tuple[Mask, ...]]:
        """Those of every op, on a target and on its eager one."""
        targets = (target, replace(target, mode=EAGER))
        return {
            key: tuple(masks) for key, masks in self._masks.items() if masks and key[1] in targets
        }

    def _enter(self, found: Found, origin: str, path: Path | None) -> Failed:
        """Put a failure in the run's record, where no other file's failure takes its place."""
        failed = Failed(labelled(found.finding, found.known), origin, path, found.detail)
        key = failed.finding.id
        if (other := self.run.failed.get(key)) and other.path not in (None, failed.path):
            self.run.notes.append(f"{other.path} and {failed.path} both have the id {key}.")
            key = f"{key} in {failed.path}"
        self.run.failed[key] = failed
        return failed

    def _report(self, found: Found, origin: str, path: Path | None) -> None:
        finding = (failed := self._enter(found, origin, path)).finding
        shared = self._shares_masks or origin == "replayed"
        self._masks[finding.scope if shared else finding.op, finding.target].append(
            Mask.of(finding)
        )
        self.listener(self.run, failed)

    def still_fails(self, entry: Entry, replayed: Found) -> None:
        self._report(replayed, "replayed", entry.path)

    def now_passes(self, entry: Entry, version: str) -> None:
        self.run.passed[entry.finding.id] = NowPasses(entry.finding, version)
        # A resumed run has carried it over as a failure.
        if (failed := self.run.failed.get(entry.finding.id)) and failed.path == entry.path:
            del self.run.failed[entry.finding.id]

    def seen_beside(self, entry: Entry, found: Found) -> None:
        """For a further failure on an entry's input. It is not saved, and it masks nothing."""
        finding, entries = found.finding, self.corpus.load(f"{id_stem(found.finding.op)}-*")[0]
        others = [other.finding for other in entries if other.finding.id != entry.finding.id]
        if any(other.status == "known" and _stands_for(other, found) for other in others):
            return
        # An entry's trigger may well be that of a far larger error on its input.
        taken = {entry.finding.id, *(other.id for other in others if other.status == "known")}
        named = next(one for one in variants(finding) if one.id not in taken)
        if named.id not in self.run.failed:
            self.listener(self.run, self._enter(replace(found, finding=named), "replayed", None))

    def not_judged(self, entry: Entry) -> None:
        """It masks nothing, but a failure like it is filed under it and not saved again."""
        self._unjudged[entry.finding.op, entry.finding.target].append(entry)

    def generated(self, found: Found) -> None:
        """Raises UsageError if the finding cannot be saved, once it has been reported."""
        finding = found.finding
        masks = self.masks(finding.op, finding.target)
        # Two jobs may have found it at the same time. What is not known is never lost that way.
        if any(_covers(mask, found) for mask in masks if found.known or not mask.excuse):
            return
        try:
            finding, path = self._file(found)
        except UsageError:
            self._report(found, "generated", None)
            raise
        self._report(replace(found, finding=finding), "generated", path)

    def _file(self, found: Found) -> tuple[Finding, Path]:
        finding = found.finding
        for entry in self._unjudged[finding.op, finding.target]:
            if _stands_for(entry.finding, found):
                return _as_entry(finding, entry)
        for named in variants(finding):
            noted = replace(named, notes=(*named.notes, COVERED_UPSTREAM)) if found.known else named
            if (path := self.corpus.add(noted)) is not None:
                self._drop_special_cases(replace(found, finding=named))
                return named, path
            # An entry that passes, or cannot be read, is neither overwritten nor taken for this.
            there = read_entry(self.corpus.path(named.id))
            judged = named.id in self.run.passed or named.id in self.run.failed
            is_same = isinstance(there, Entry) and Mask.of(there.finding) == Mask.of(named)
            if isinstance(there, Entry) and is_same and not judged:
                return _as_entry(finding, there)  # Another run has just saved it.
        raise AssertionError

    def _drop_special_cases(self, found: Found) -> None:
        """One entry a cause: this run may have saved a special case of the new finding."""
        finding = found.finding
        saved = self._saved[finding.op, finding.target]
        for name, old in list(saved.items()) if found.known is None else ():
            if old.known is None and _covers(Mask.of(finding), old):
                there = read_entry(self.corpus.path(name))
                if isinstance(there, Entry) and there.finding.status == "new":
                    self.corpus.remove(name)
                    del saved[name], self.run.failed[name]
        saved[finding.id] = found


def _covers(mask: Mask, found: Found) -> bool:
    return mask.covers(found.finding.case, found.finding.mismatch, found.features)


def _stands_for(saved: Finding, found: Found) -> bool:
    """For an entry that has not been replayed. A known one speaks for its own version alone."""
    finding = found.finding
    version = finding.versions.get(finding.target.backend, "")
    if saved.status == "known" and not saved.was_seen_on(version):
        return False
    is_there = (saved.op, saved.target) == (finding.op, finding.target)
    return is_there and _covers(Mask.of(saved), found)


def _as_entry(finding: Finding, entry: Entry) -> tuple[Finding, Path]:
    saved = entry.finding
    triage = {name: getattr(saved, name) for name in ("status", "reason", "link", "cause")}
    return replace(finding, saved_id=saved.id, **triage), entry.path
