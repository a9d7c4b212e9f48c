"""Running a saved finding again."""

from __future__ import annotations

from dataclasses import replace

from tensorfuzz.engine.subject import Subject
from tensorfuzz.model.finding import Finding, Inconclusive, Mismatch, Unsupported, Verdict


def replay(subject: Subject, finding: Finding) -> Verdict:
    """The verdict on the finding's last call, after its earlier ones."""
    if any(case.form not in subject.binding.forms for case in finding.calls):
        return Unsupported(f"no {finding.case.form} form")
    trials = [subject.prepare(case) for case in finding.calls]
    if None in trials:
        return Inconclusive("the op has no defined result for this input")
    if len(trials) > 1:
        subject.runner.restart()
    return subject.run([trial for trial in trials if trial is not None])[-1]


def as_replayed(finding: Finding, mismatch: Mismatch, version: str) -> Finding:
    """The entry, with its identity, and with what it does today."""
    versions = finding.versions | {finding.target.backend: version}
    return replace(finding, mismatch=mismatch, versions=versions, saved_id=finding.id)
