"""The repro script for a saved entry, made without starting its framework."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import USER_FUNCTION, op_source, user_binding
from tensorfuzz.corpus.provenance import vetted_function
from tensorfuzz.engine import admission
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.engine.replay import crash_trial
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.programs.harness import BINDING, SPEC, ProgramGenerator, expected
from tensorfuzz.report.repro import repro_script
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.formats import as_issue, as_test
from tensorfuzz.report.scripts.plain import plain_script
from tensorfuzz.report.scripts.script import Script
from tensorfuzz.report.scripts.users import imported_call
from tensorfuzz_strategies.spelling import unknown_name

_FORMATS: dict[str, Callable[[Finding, Script | str], str]] = {
    "script": lambda _, script: str(script),
    "issue": as_issue,
    "pytest": as_test,
}
_NO_FUNCTION = f"""\
# The function was a lambda or a closure, or no check here is seen to use it. Put it here.
{USER_FUNCTION} = None
if {USER_FUNCTION} is None:
    print("Edit this script: set {USER_FUNCTION} to the function that was checked.")
    sys.exit(2)


"""


def _facts(source: str, expectation: Expectation | None) -> Facts:
    if expectation is None:
        return Facts(source=source)
    return Facts(source=source, outputs=expectation.outputs, dtypes=expectation.dtypes)


def _call_of_check(case: Case, function: str, wrapping: str) -> str:
    attributes = [name for name in case.args if name not in case.tensors]
    binding = user_binding(list(case.tensors), attributes, function, wrapping)
    return op_source(case, replace(binding, prelude=binding.prelude or _NO_FUNCTION), True)


def _script_of_check(finding: Finding, backend: Backend, corpus: Path | None) -> Script | str:
    for case in finding.calls:
        if cause := admission.stray_parts(case) or admission.stray_user_call(case):
            raise admission.Unfit(cause)
    function = vetted_function(finding, corpus)
    try:
        sources = [_call_of_check(case, function, finding.wrapping) for case in finding.calls]
        source = imported_call(finding, function) or sources[-1]
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise admission.Unfit("its wrapping is not plain data") from None
    facts = Facts(source=source, mutates=True, is_users=True)
    return plain_script(finding, backend, facts) or repro_script(finding, backend, sources)


def _script_of_program(finding: Finding, backend: Backend) -> Script | str:
    generator = ProgramGenerator(SPEC, BINDING, backend, finding.target)
    admission.check_calls(generator, finding)
    if (trial := admission.prepared(generator, finding.case)) is None:
        raise admission.Unfit("it has no defined result")
    admission.check_evidence(finding, trial)
    finals, source = expected(trial).course.finals, generator.source(trial)
    facts = replace(_facts(source, trial.expectation), finals=finals, mutates=bool(finals))
    plain = plain_script(finding, backend, facts)
    return plain or repro_script(finding, backend, [source], finals=finals)


def _script_of_op(finding: Finding, backend: Backend) -> Script | str:
    for op in finding.case.program.ops:
        if op not in catalogue() or op not in backend.ops:
            raise UsageError(f"{finding.id} is for {op!r}, which is no op of {backend.name}.")
    if finding.case.is_program:
        return _script_of_program(finding, backend)
    spec, binding = catalogue()[finding.op], backend.ops[finding.op]
    generator = CaseGenerator(spec, binding, backend, finding.target)
    admission.check_calls(generator, finding)
    if cause := admission.unoffered(generator, finding):
        raise admission.Unfit(cause)
    if crash_trial(generator, finding) is not None:
        trials = [Trial(finding.case, None)]
    else:
        trials = [admission.prepared(generator, c) or Trial(c, None) for c in finding.calls]
    admission.check_evidence(finding, trials[-1])
    spec, sources = generator.spec, list(map(generator.source, trials))
    facts = replace(
        _facts(sources[-1], trials[-1].expectation),
        elementwise=spec.elementwise,
        observe=spec.observe,
        mutates=bool(spec.mutates),
        is_users=not spec.policy.part_of_framework,
    )
    plain = plain_script(finding, backend, facts)
    return plain or repro_script(finding, backend, sources, spec.observe)


def script_for(
    finding: Finding,
    modes: ModeSettings | None = None,
    corpus: Path | None = None,
    form: str = "script",
) -> str:
    """`modes` holds the user's own options, and `corpus` is the folder that the entry came from.

    `form` is "script", "issue" for Markdown around it, or "pytest" for a regression test.
    """
    if form not in _FORMATS:
        raise UsageError(unknown_name("format", form, _FORMATS))
    backend, mode = get_backend(finding.target.backend), finding.target.mode
    if mode not in backend.modes:
        raise UsageError(f"{finding.id} is for {finding.target}, and there is no such mode.")
    options = modes.options.get(mode, {}) if modes else {}
    if cause := admission.unavailable(finding, backend.modes[mode], options):
        raise UsageError(f"There is no script for {finding.id}: {cause}.")
    try:
        if finding.command:
            script = _script_of_check(finding, backend, corpus)
        else:
            script = _script_of_op(finding, backend)
    except admission.Unfit as error:
        raise UsageError(f"The call in {finding.id} does not fit {finding.op}: {error}") from None
    return _FORMATS[form](finding, script)
