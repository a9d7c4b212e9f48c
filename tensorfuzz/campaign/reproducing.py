"""The repro script for a saved entry, made without starting its framework."""

from __future__ import annotations

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.subject import Subject, Trial
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.report.repro import repro_script


def script_for(finding: Finding) -> str:
    backend = get_backend(finding.target.backend)
    if finding.op not in catalogue() or finding.op not in backend.ops:
        raise UsageError(f"{finding.id} is for {finding.op!r}, which is no op of {backend.name}.")
    subject = Subject(
        catalogue()[finding.op], backend.ops[finding.op], backend, finding.target, None
    )  # type: ignore[arg-type]
    try:
        sources = [
            subject.source(subject.prepare(case) or Trial(case, None)) for case in finding.calls
        ]
    except (OracleError, TypeError, LookupError) as error:
        raise UsageError(f"The call in {finding.id} does not fit {finding.op}: {error}") from None
    return repro_script(finding, backend, sources, subject.spec.observe)
