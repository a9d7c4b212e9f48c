"""The repro script for a saved entry, made without starting its framework."""

from __future__ import annotations

from dataclasses import replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import USER_FUNCTION, op_source, user_binding
from tensorfuzz.engine.subject import Subject, Trial
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.report.repro import repro_script

_NO_FUNCTION = f"""\
# The function was a lambda or a closure, which a script cannot import. Put it here.
{USER_FUNCTION} = None
if {USER_FUNCTION} is None:
    print("Edit this script: set {USER_FUNCTION} to the function that was checked.")
    sys.exit(2)


"""


def _call_of_check(finding: Finding, case: Case) -> str:
    attributes = [name for name in case.args if name not in case.tensors]
    binding = user_binding(list(case.tensors), attributes, finding.function)
    return op_source(case, replace(binding, prelude=binding.prelude or _NO_FUNCTION), True)


def script_for(finding: Finding) -> str:
    backend = get_backend(finding.target.backend)
    if finding.target.mode not in backend.modes:
        raise UsageError(f"{finding.id} is for {finding.target}, and there is no such mode.")
    if finding.command:
        return repro_script(finding, backend, [_call_of_check(finding, c) for c in finding.calls])
    if finding.op not in catalogue() or finding.op not in backend.ops:
        raise UsageError(f"{finding.id} is for {finding.op!r}, which is no op of {backend.name}.")
    spec, binding = catalogue()[finding.op], backend.ops[finding.op]
    subject = Subject(spec, binding, backend, finding.target, None)  # type: ignore[arg-type]
    try:
        sources = [
            subject.source(subject.prepare(case) or Trial(case, None)) for case in finding.calls
        ]
    except (OracleError, TypeError, ValueError, LookupError, AttributeError) as error:
        raise UsageError(f"The call in {finding.id} does not fit {finding.op}: {error}") from None
    return repro_script(finding, backend, sources, subject.spec.observe)
