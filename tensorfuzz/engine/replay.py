"""Running a saved finding again."""

from __future__ import annotations

import json
from dataclasses import replace

from tensorfuzz.backends.backend import Mode
from tensorfuzz.engine.subject import Subject
from tensorfuzz.model.finding import Finding, Inconclusive, Mismatch, Unsupported, Verdict
from tensorfuzz.workers.graphs import GraphRunner


def _missing_flag(runner: GraphRunner, mode: Mode, finding: Finding) -> str | None:
    """An entry is data: it does not choose what a compiler is told, or what is imported."""
    if finding.mismatch.symptom.startswith("GraphRejected") and runner.validator is None:
        return "the validator that rejected its graph"
    for name, value in (item for case in finding.calls for item in case.options.items()):
        given = json.loads(json.dumps(runner.options.get(name)))
        if value != given and value not in mode.choices.get(name, ()):
            return f"--mode-option {finding.target.mode}.{name}={value!r}"
    return None


def replay(subject: Subject, finding: Finding) -> Verdict:
    """The verdict on the finding's last call, after its earlier ones."""
    if any(case.form not in subject.binding.forms for case in finding.calls):
        return Unsupported(f"no {finding.case.form} form")
    if subject.graphs and (flag := _missing_flag(subject.graphs, subject.mode, finding)):
        return Unsupported(f"it needs {flag}")
    trials = [subject.prepare(case) for case in finding.calls]
    if None in trials:
        return Inconclusive("the op has no defined result for this input")
    if len(trials) > 1:
        subject.runner.restart()
    verdict = subject.run([trial for trial in trials if trial is not None])[-1]
    if finding.severity == "crash":
        # A process that has survived it may have a corrupt heap.
        subject.runner.restart()
    return verdict


def as_replayed(finding: Finding, mismatch: Mismatch, version: str) -> Finding:
    """The entry, with its identity, and with what it does today."""
    versions = finding.versions | {finding.target.backend: version}
    return replace(finding, mismatch=mismatch, versions=versions, saved_id=finding.id)
