"""Edits that take statements out of a program, or put plainer ones in their place.

Each edit has a key that stays the same while other edits are made, so that edits can be combined.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tensorfuzz.model.case import FORWARD, FUNCTION, Case, Ref, Statement, Tensor, substitute
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.programs import kinds
from tensorfuzz.programs.doubts import differentiated
from tensorfuzz.programs.editing import pruned, redirected, with_outputs
from tensorfuzz.programs.expectation import Course
from tensorfuzz.programs.signatures import is_copy
from tensorfuzz.programs.walk import Step, Walk
from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import FLOATING, Array, cast

_STRIDED = ("transposed", "sliced")


class Edit(NamedTuple):
    key: tuple[Any, ...]
    # It may raise Invalid.
    apply: Callable[[], Case]
    # No statement gets other operands than it had, so none can leave its domain.
    keeps_values: bool = False


def _keyed_steps(walk: Walk) -> Iterator[tuple[int, Step, tuple[Any, ...]]]:
    """A write has no name of its own, so it is known by its target."""
    writes: Counter[str] = Counter()
    for index, step in enumerate(walk.steps):
        name = step.results[0].name
        writes[name] += step.writes
        yield index, step, (name, writes[name])


def _failing_results(course: Course, mismatch: Mismatch) -> list[str]:
    evidence, case = mismatch.evidence, course.case
    if evidence is None or evidence.source in ("input", "count"):
        return []
    names = [result.name for result in course.results]
    if evidence.source == "alias":
        places = (place - len(case.tensors) for place in (*evidence.indices, evidence.position))
        return [names[place] for place in places if place >= 0]
    if evidence.source == "derivative" and case.derivative_kind not in FORWARD:
        return []
    return [names[evidence.position]]


def fewer_statements(course: Course, mismatch: Mismatch) -> Iterator[Edit]:
    """The boldest come first."""
    case, walk, outputs = course.case, course.walk, course.case.program.outputs

    def returning(names: list[str], keeps_writes: bool) -> Case:
        return pruned(with_outputs(case, dict.fromkeys(names)), walk, keeps_writes)

    if failing := _failing_results(course, mismatch):
        yield Edit(("only", *failing), partial(returning, failing, False), True)
        yield Edit(("only, with writes", *failing), partial(returning, failing, True), True)
    for name in outputs if len(outputs) > 1 else ():
        others = [other for other in outputs if other != name]
        yield Edit(("without", name), partial(returning, others, True), True)
    for index, step, key in _keyed_steps(walk):
        if step.writes:
            yield Edit(("no write", *key), partial(_without, course, index))
        elif not all(x.name in outputs for x in step.results):
            yield Edit(("input for", *key), partial(_as_input, course, index, CONTIGUOUS), True)
        if index < len(walk.steps) - 1 or len(outputs) > 1:
            names = [result.name for result in step.results]
            yield Edit(("end at", *key), partial(_ending_at, course, index, names), True)
    for index, step, key in _keyed_steps(walk):
        if step.writes:
            continue
        alike = [p for p, x in step.operands.items() if x.dtype == step.results[0].dtype]
        for path in alike[:2]:
            yield Edit(("bypass", *key, path), partial(_bypassed, course, index, path))
        if step.statement.op in kinds.VIEWS and not step.results[0].is_contiguous:
            for layout in ("expanded",) if step.results[0].overlaps_itself else _STRIDED:
                yield Edit((layout, *key), partial(_as_input, course, index, layout), True)


def _replaced(course: Course, index: int, *new: Statement) -> Case:
    statements = course.case.program.statements
    return course.case.with_program(
        statements=(*statements[:index], *new, *statements[index + 1 :])
    )


def _tidy(course: Course, case: Case) -> Case:
    """Without what the edit has left unused."""
    return pruned(case, Course(course.walk.dialect, case.unstaged().without_derivative()).walk)


def _without(course: Course, index: int) -> Case:
    return _tidy(course, _replaced(course, index))


def _ending_at(course: Course, index: int, names: list[str]) -> Case:
    case = course.case.with_program(statements=course.case.program.statements[: index + 1])
    return pruned(with_outputs(case, names), course.walk, keeps_writes=False)


def _bypassed(course: Course, index: int, path: str) -> Case:
    step, program = course.walk.steps[index], course.case.program
    names = {result.name: step.operands[path].name for result in step.results}
    rest = (redirected(one, names) for one in _replaced(course, index).program.statements)
    outputs = dict.fromkeys(names.get(name, name) for name in program.outputs)
    return _tidy(course, with_outputs(course.case.with_program(statements=tuple(rest)), outputs))


def _results(walk: Walk, index: int) -> dict[str, Array]:
    step = walk.steps[index]
    return {x.name: cast(y, x.dtype) for x, y in zip(step.results, step.expectation.outputs)}


def _as_input(course: Course, index: int, layout: str) -> Case:
    """With inputs in place of a statement's results, called as its operands were."""
    case, walk = course.case, course.walk
    step, values = walk.steps[index], _results(walk, index)
    if course.mapped:
        rows = [_results(one, index) for one in course.walks]
        values = {name: np.stack([row[name] for row in rows])[course.likes] for name in values}
    earlier = tuple(
        inputs
        | {
            n: Tensor(x)
            for n, x in _results(Walk.through(walk.dialect, case, inputs), index).items()
        }
        for inputs in case.program.calling.earlier
    )
    new = {name: Tensor(np.array(x, order="C"), layout) for name, x in values.items()}
    edited = _replaced(course, index).with_program(inputs=case.tensors | new)
    edited = edited.with_calling(earlier=earlier)
    sources = set(pruned(with_outputs(case, new), walk).tensors)
    if case.constants and sources <= set(case.constants) and layout == CONTIGUOUS:
        edited = edited.with_staging(constants=(*case.constants, *new))
    batches = {case.tensors[name].shape[:1] for name in sources.intersection(case.free)}
    edited = edited.with_staging(
        free=(*case.free, *(n for n in new if new[n].shape[:1] in batches))
    )
    if any(one is step for one, _ in differentiated(walk, case.wrt)):
        floats = (name for name in new if new[name].dtype in FLOATING)
        edited = edited.with_derivative(wrt=(*case.wrt, *floats))
    return _tidy(course, edited)


def plainer_statements(course: Course) -> Iterator[Edit]:
    """What is not needed as such becomes a copy or an addition, so that one cause looks alike."""
    for index, step, key in _keyed_steps(course.walk):
        statement, result = step.statement, step.results[0]
        op, like = statement.op, (result.shape, result.dtype)
        if op in kinds.VIEWS | {"copy"} or len(step.results) > 1:
            continue
        alike = [x.name for x in step.operands.values() if (x.shape, x.dtype) == like]
        one = 1.0 if result.dtype in FLOATING else 1

        def edit(kind: str, new: Statement, index: int = index, key: Any = key) -> Edit:
            return Edit((kind, *key), lambda: _tidy(course, _replaced(course, index, new)))

        if alike and not step.writes:
            copy = Statement("copy", {"x": Ref(alike[0])}, results=statement.results)
            yield edit("a copy for", copy)
        is_plainest = op in kinds.ARITHMETIC and len(statement.refs) == 1 and not is_copy(step)
        if alike and not is_plainest and result.dtype != "bool":
            form = "inplace" if step.writes else "operator"
            form = form if form in course.walk.dialect.generator("add").binding.forms else FUNCTION
            args = course.walk.dialect.generator("add").usual.args | {"x": Ref(alike[0]), "y": one}
            yield edit("a sum for", Statement("add", args, form, results=statement.results))
        if op == "setitem" and "values" in statement.refs:
            args = substitute(statement.args, {"values": one})
            yield edit("a number in", replace(statement, args=args))
