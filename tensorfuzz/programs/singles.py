"""A program's statements as calls of single ops, on the values that they had in it."""

from __future__ import annotations

from collections.abc import Iterator

from tensorfuzz.model.case import DERIVATIVES, FORWARD, Case, Derivative, Staging, Tensor
from tensorfuzz.oracle.derivatives import differentiable_outputs
from tensorfuzz.programs.doubts import differentiated, plain_upstream
from tensorfuzz.programs.expectation import Course
from tensorfuzz.programs.walk import Step

# A nested derivative is as wrong as either of its parts.
_PARTS = {"forward_over_forward": "forward", "forward_over_reverse": "second"}


def singles(course: Course) -> Iterator[tuple[Step, Case]]:
    """Tangents are left for `CaseGenerator.revise` to add."""
    case = course.case
    for walk in course.walks:
        paths = dict(differentiated(walk, case.wrt))
        for step in walk.steps:
            single = _staged(case, step, bool(course.mapped))
            if step.writes and not walk.dialect.passes_memory:
                single = single.as_function()
            yield (
                step,
                _with_derivative(case, step, single, paths[step]) if step in paths else single,
            )


def _staged(case: Case, step: Step, is_mapped: bool) -> Case:
    single, names = step.expectation.case, {p: x.name for p, x in step.operands.items()}
    layouts = {} if is_mapped else {p: case.tensors.get(name) for p, name in names.items()}
    tensors = {p: Tensor(single.tensors[p].values, t.layout) for p, t in layouts.items() if t}
    constants, free = (
        tuple(path for path, name in names.items() if name in some)
        for some in (case.constants, case.free)
    )
    staging = Staging(constants, free, case.options, case.device)
    return Case(single.with_tensors(tensors).program, None, staging)


def _with_derivative(case: Case, step: Step, single: Case, paths: list[str]) -> Case:
    expectation, kind = step.expectation, str(case.derivative_kind)
    kind = kind if kind in DERIVATIVES else _PARTS[kind]
    given = (
        dict(zip(case.program.outputs, case.upstream)) if not case.program.calling.mapped else {}
    )
    live = differentiable_outputs(expectation)
    upstream = tuple(
        given.get(result.name) or plain_upstream(result.shape, result.dtype) if p in live else None
        for p, result in enumerate(step.results)
    )
    derivative = Derivative(kind, tuple(paths), () if kind in FORWARD else upstream)
    single = single.as_function() if step.writes else single
    return Case(single.program, derivative, single.staging)
