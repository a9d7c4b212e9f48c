"""Checking a saved call against its op and its target, before anything is run or quoted.

An entry may be a stranger's. It passes only if tensorfuzz itself could have drawn such a call.
"""

from __future__ import annotations

import json
import keyword
import re
from collections.abc import Mapping
from typing import Any

from tensorfuzz.backends.backend import Mode
from tensorfuzz.backends.source import literal
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.model.case import FORWARD, FUNCTION, Case
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.target import ANY_DEVICE
from tensorfuzz.ops.sorts import stray_argument

# What a spec's or a binding's predicate may raise on shapes that do not go together.
_MISFITS = (OracleError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_DEVICE = re.compile(r"[A-Za-z_]\w*(:\d+)?")


class Unfit(Exception):
    """No call of the op looks like this one."""


def check_calls(generator: CaseGenerator, finding: Finding) -> None:
    """Raises Unfit for arguments that the op does not draw. It runs nothing of the entry's."""
    spec = generator.spec
    for case in finding.calls:
        cause = spec.stray(case.args) if spec.stray else stray_argument(spec, case.args)
        if cause := cause or stray_parts(case) or generator.stray(case):
            raise Unfit(cause)


def stray_parts(case: Case) -> str | None:
    """Why a call's form, derivative and tensors do not go together, or None if they do."""
    if (case.out is not None) != (case.form == "out"):
        return "only the out form has a buffer, and it must have one"
    if case.form == "inplace" and next(iter(case.args), None) not in case.tensors:
        return "an in-place call needs a tensor to write to"
    if bool(case.derivative) != bool(case.wrt) or len(set(case.wrt)) < len(case.wrt):
        return "a derivative needs inputs to be taken for, each named once"
    if case.derivative and (case.invalid is not None or case.form in ("inplace", "out")):
        return "such a call has no derivative"
    if any(case.upstream) != (case.derivative_kind not in (None, *FORWARD)):
        return "its upstream gradients do not suit its derivative"
    wanted = () if case.derivative_kind in (None, "reverse") else case.wrt
    shapes = {path: (tangent.dtype, tangent.shape) for path, tangent in case.tangents.items()}
    if shapes != {path: (case.tensors[path].dtype, case.tensors[path].shape) for path in wanted}:
        return "its tangents do not suit its derivative and its inputs"
    if any(not case.tensors[path].shape for path in case.free):
        return "a 0-d tensor has no dim to leave free"
    return None


def stray_user_call(case: Case) -> str | None:
    """Why no check can have made this call, or None if one can."""
    if case.form != FUNCTION or case.invalid is not None:
        return "a check makes plain, valid calls only"
    for name, value in case.args.items():
        if keyword.iskeyword(name):
            return f"{name} is no name for an argument"
        try:
            literal(None if name in case.tensors else value)
        except TypeError:
            return f"its argument {name} is neither a tensor nor plain data"
    return None


def unavailable(finding: Finding, mode: Mode, options: Mapping[str, Any]) -> str | None:
    """What an entry asks of its target that neither the mode nor the user's `options` offer."""
    target = finding.target
    for case in finding.calls:
        if target.device not in (ANY_DEVICE, case.device) or not _DEVICE.fullmatch(case.device):
            return f"{target} has no device {case.device[:80]!r}"
        if case.derivative_kind not in (None, *mode.derivatives, *mode.programs.nested):
            return f"{target} has no {case.derivative_kind} derivatives"
        if mode.function is None and (case.constants or case.free or case.options):
            return f"{target} builds no graph, so it has no constants, free dims or options"
        if case.free and not mode.dynamic:
            return f"{target} has no free dims"
        for name, value in case.options.items():
            given = [json.loads(json.dumps(options[name]))] if name in options else []
            drawn = [some[name] for some in mode.programs.options if name in some]
            if value not in [*given, *drawn, *mode.choices.get(name, ())]:
                return f"it sets the option {name[:80]!r}, which only your own --mode-option may do"
    return None


def unoffered(generator: CaseGenerator, finding: Finding) -> str | None:
    """A call form that the binding lacks, or an invalid call that the op need not refuse."""
    for case in finding.calls:
        if case.form not in generator.binding.forms:
            return f"no {case.form} form"
        if case.invalid is not None and case.invalid not in generator.spec.invalid:
            return f"{finding.op} does not have to refuse {case.invalid[:80]!r}"
    return None


def prepared(generator: CaseGenerator, case: Case) -> Trial | None:
    """For a call that has passed `check_calls`. None if it has no defined result."""
    try:
        trial = generator.prepare(case)
    except _MISFITS as error:
        raise Unfit(f"its reference {error}" if isinstance(error, OracleError) else error) from None
    if trial is None or trial.expectation is None:
        return trial
    shapes = [output.shape for output in trial.expectation.outputs]
    for seeds in filter(None, (case.upstream, [case.out] * bool(case.out))):
        if len(seeds) != len(shapes) or any(s and s.shape != to for s, to in zip(seeds, shapes)):
            raise Unfit("its upstream gradients or its buffer do not suit the op's outputs")
    if not set(case.wrt) <= set(generator.spec.differentiable_inputs(case)):
        raise Unfit("it asks for a derivative that the op does not have")
    return trial


def check_evidence(finding: Finding, trial: Trial) -> None:
    """Raises Unfit if the evidence, which a script tests, points at nothing that the call gives."""
    evidence, case, expectation = finding.mismatch.evidence, trial.case, trial.expectation
    if (
        evidence is None
        or evidence.source == "guard"
        or expectation is None
        or expectation.spec.observe
    ):
        return
    sizes = [output.size for output in expectation.outputs]
    if evidence.source == "derivative" and case.derivative_kind not in FORWARD:
        sizes = [case.tensors[path].values.size for path in case.wrt]
    elif evidence.source == "alias":
        sizes = [evidence.position] * (len(case.tensors) + len(sizes))
    elif evidence.source == "input":
        sizes = [0] * (len(case.tensors) + bool(case.out) + len(case.upstream) + len(case.tangents))
    # A complex derivative counts as two numbers an element.
    parts = 2 if evidence.source == "derivative" else 1
    if evidence.position >= len(sizes) or any(
        index >= parts * sizes[evidence.position] for index in evidence.indices
    ):
        raise Unfit("its evidence points outside the results of its call")
