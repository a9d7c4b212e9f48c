"""The curated entries, as far as they hold for the frameworks that are running."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache
from itertools import filterfalse

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.corpus.store import upstream_corpus
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask, without_poison
from tensorfuzz.engine.replay import as_replayed, replay, split_failures
from tensorfuzz.engine.triggers import features
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Mismatch, failure_like
from tensorfuzz.model.tags import Need, is_symptom
from tensorfuzz.model.target import EAGER, Target


@cache
def curated_entries() -> dict[str, list[Finding]]:
    """The known ones, by the op that they speak for."""
    entries = defaultdict(list)
    for entry in upstream_corpus().load()[0]:
        if entry.finding.status == "known":
            entries[entry.finding.scope].append(entry.finding)
    return dict(entries)


class Upstream:
    """An entry is replayed once, when a failure first falls within its trigger."""

    def __init__(self, harness_for: Callable[[str, Target], Harness]) -> None:
        self._harness_for = harness_for
        self._replayed: dict[str, tuple[Finding | None, bool]] = {}

    def entries(self, op: str, target: Target) -> list[Finding]:
        each = (entry for name in (op, Need.ANY_OP) for entry in curated_entries().get(name, ()))
        return [entry for entry in each if _speaks_for(entry, target)]

    def example(
        self, harness: Harness, case: Case, mismatch: Mismatch, dtypes: Collection[str]
    ) -> Finding | None:
        """A new finding for a known failure. It has the entry's input, and needs no shrinking."""
        for entry in self._triggered(harness, case, mismatch):
            if (entry.op, entry.target) == (case.op, harness.target) and entry.case.dtype in dtypes:
                today, _ = self._today(entry)
                if today is not None and Mask.of(today).admits(case, mismatch):
                    return replace(today, status="new", reason="", link="", cause=None)
        return None

    def entry_for(self, harness: Harness, finding: Finding) -> Finding | None:
        """The entry whose defect a finding shows."""
        each = [
            next(filter(None, (self.entry_for(harness, form) for form in forms)), None)
            for effect in finding.mismatch.explains
            for forms in [[replace(finding, mismatch=one) for one in without_poison(effect)]]
        ]
        if each and all(each):
            return each[0]
        case, mismatch = finding.case, finding.mismatch
        for entry in self._triggered(harness, case, mismatch):
            was_seen_here = entry.was_seen_on(harness.runner.version)
            # Only a wrong number can have grown.
            today, has_changed = (
                (None, False) if was_seen_here and entry.reach is None else self._today(entry)
            )
            # On another processor its own input may pass.
            standing = today or (entry if was_seen_here and not has_changed else None)
            if standing is not None and Mask.of(standing).admits(case, mismatch):
                return entry
        return None

    def _triggered(self, harness: Harness, case: Case, mismatch: Mismatch) -> Iterator[Finding]:
        entries = self.entries(harness.spec.name, harness.target)
        alike = [(entry, mask) for entry in entries if (mask := Mask.of(entry)).is_like(mismatch)]
        present = features(harness.generator, case, mismatch) if alike else set()
        # Another entry with a wider trigger must not hide that this one's error has grown.
        near = (
            e for e, _ in alike if e.reach and present >= set(filterfalse(is_symptom, e.trigger))
        )
        if any(self._today(entry)[1] for entry in near):
            return
        for entry, mask in alike:
            # Another version may have other words for the same exception.
            if not entry.was_seen_on(harness.runner.version):
                mask = replace(mask, wording=None)
            if mask.covers(case, mismatch, present):
                yield entry

    def _today(self, entry: Finding) -> tuple[Finding | None, bool]:
        """The entry with its failure here, if it still has it; and whether it has an unlike one."""
        if entry.id not in self._replayed:
            self._replayed[entry.id] = self._replay(entry)
        return self._replayed[entry.id]

    def _replay(self, entry: Finding) -> tuple[Finding | None, bool]:
        try:
            harness = self._harness_for(entry.op, entry.target)
            verdict = replay(harness, entry)
        except (Unfit, UsageError):
            return None, False
        if not isinstance(verdict, Mismatch):
            return None, False
        if (own := split_failures(entry, verdict, excused=True)[0]) is None:
            return None, failure_like(verdict, entry.mismatch) is not None
        return as_replayed(entry, own, harness.runner.version), False


def labelled(finding: Finding, entry: Finding | None) -> Finding:
    """The finding as a run reports it. No run changes a saved status."""
    if entry is None or finding.status != "new":
        return finding
    reason = f"known upstream: {entry.reason}"
    return replace(
        finding, status="known", reason=reason, link=entry.link, cause=entry.cause, seen=entry.reach
    )


def _speaks_for(entry: Finding, target: Target) -> bool:
    """A backend's modes share its tracer, with its exceptions and its faults in any op.

    A mode that hands its graph to another runtime shares only the exceptions.
    """
    modes = get_backend(target.backend).modes
    is_foreign = any(
        one.mode in modes and modes[one.mode].requires for one in (entry.target, target)
    )
    shared = entry.kind == "error" or (Need.ANY_OP in entry.trigger and not is_foreign)
    if shared and EAGER not in (entry.target.mode, target.mode):
        return replace(entry.target, mode=target.mode) == target
    return entry.target == target
