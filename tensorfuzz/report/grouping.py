"""Findings that likely share a cause, across ops and modes."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable

from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Failed
from tensorfuzz.model.tags import Need, Sort, is_of

# These lead into code that many ops share.
_SHARED_PATHS = (Need.ANY_OP, Need.SCALAR_OUT_OF_RANGE, Need.CONSTANT, Need.FREE_BATCH)
_DIMS = re.compile(r"_?[123]d\b")
# An exception with fewer words than this could come from anywhere.
_TELLING_WORDS = 4


def _likely_cause(finding: Finding) -> Hashable:
    backend, mismatch = finding.target.backend, finding.mismatch
    if finding.cause is not None:
        return backend, finding.cause.name
    if mismatch.exception and len(mismatch.symptom.split()) >= _TELLING_WORDS:
        return backend, finding.status, mismatch.symptom
    paths = frozenset(
        tag
        for tag in finding.trigger
        if tag in _SHARED_PATHS or is_of(tag, Sort.FORM, Sort.OPTION, Sort.FLOW)
    )
    place = paths or _DIMS.sub("", finding.op)
    return backend, finding.status, finding.kind, finding.severity, mismatch.symptom, place


def by_cause(findings: Iterable[Failed]) -> list[list[Failed]]:
    """Each group stands where its first finding stood."""
    groups: dict[Hashable, list[Failed]] = {}
    for failed in findings:
        groups.setdefault(_likely_cause(failed.finding), []).append(failed)
    return list(groups.values())
