"""Which failures a finding stands for."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.engine.triggers import call_tags, features, symptom_tag
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import NON_FINITE, Finding, Mismatch, rank, same_kind
from tensorfuzz.model.manner import Manner
from tensorfuzz.model.tags import Tag, is_symptom


@dataclass(frozen=True)
class Mask:
    """The part of a finding that says which other failures have the same cause."""

    kind: str
    severity: str
    trigger: tuple[Tag, ...]
    # For an exception: its first words. They tell defects apart, but are no part of an id.
    wording: str | None = None
    # For a known wrong number: the errors that it stands for.
    manner: Manner | None = None
    # The id of the finding, if what it covers is excused.
    excuse: str = field(default="", compare=False)

    @classmethod
    def of(cls, finding: Finding) -> Mask:
        mismatch, mask = finding.mismatch, cls(finding.kind, finding.severity, finding.trigger)
        if mismatch.exception:
            # An entry from before exceptions had a tag of their own has their words as one.
            needs = (tag for tag in finding.trigger if not is_symptom(tag))
            mask = replace(mask, trigger=(*needs, symptom_tag(mismatch)), wording=mismatch.symptom)
        is_known = finding.status == "known"
        return replace(mask, manner=finding.reach, excuse=finding.id) if is_known else mask

    def covers(self, case: Case, mismatch: Mismatch, features: set[Tag]) -> bool:
        return self.is_triggered(mismatch, features) and self.admits(case, mismatch)

    def is_triggered(self, mismatch: Mismatch, features: set[Tag]) -> bool:
        no_higher = rank(mismatch.severity) <= rank(self.severity)
        return self.is_like(mismatch) and no_higher and features.issuperset(self.trigger)

    def is_like(self, mismatch: Mismatch) -> bool:
        return same_kind(mismatch.kind, self.kind)

    def admits(self, case: Case, mismatch: Mismatch) -> bool:
        """True unless the failure is far larger, has another sign, or is another exception."""
        if self.wording not in (None, mismatch.symptom):
            return False
        if self.manner is None or (manner := mismatch.manner(case.dtype)) is None:
            return True
        return self.manner.admits(manner)


def without_poison(effect: Mismatch) -> list[Mismatch]:
    """What a memory fault's effect may have been filed as, when memory held a number or a NaN."""
    return [effect, replace(effect, symptom=""), replace(effect, symptom=NON_FINITE)]


def mask_for(
    masks: Collection[Mask], generator: CaseGenerator, case: Case, mismatch: Mismatch
) -> Mask | None:
    """The first of the masks that covers this failure of this case."""
    each = [
        next(filter(None, (mask_for(masks, generator, case, form) for form in forms)), None)
        for forms in map(without_poison, mismatch.explains)
    ]
    if each and all(each):
        return each[0]
    alike = [mask for mask in masks if mask.is_like(mismatch) and mask.admits(case, mismatch)]
    # Most masked failures are imprecise ones, whose triggers are quick to test.
    for tags in (lambda: call_tags(case, mismatch), lambda: features(generator, case, mismatch)):
        present = tags() if alike else set()
        if found := next((mask for mask in alike if mask.is_triggered(mismatch, present)), None):
            return found
    return None
