"""Edits that keep a program's statements, and give it a plainer call, dtype, shape or values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tensorfuzz.engine.moves import plainer_calls
from tensorfuzz.model.case import NESTED, Case, Statement, Tensor, substitute
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.programs.cuts import Edit
from tensorfuzz.programs.editing import pruned
from tensorfuzz.programs.expectation import Course
from tensorfuzz_strategies.numerics import FLOATING, INTEGER, Array, cast, widen


def _manner(case: Case) -> tuple[Any, ...]:
    layouts = sorted((n, t.layout) for n, t in case.tensors.items() if t.view is not None)
    return case.derivative_kind, case.wrt, repr(case.staging), *layouts


def plainer_callings(course: Course, mismatch: Mismatch, device: str) -> Iterator[Edit]:
    case, calling = course.case, course.case.program.calling
    changed = {}
    for other in plainer_calls(case, mismatch, device, {}):
        changed[repr(sorted(map(repr, set(_manner(other)) ^ set(_manner(case)))))] = other
    if case.derivative_kind in NESTED:
        changed["forward"] = case.with_derivative(kind="forward", upstream=())
    if calling.earlier:
        changed["one call"] = case.with_calling(earlier=())
    if len(calling.earlier) > 1:
        changed["two calls"] = case.with_calling(earlier=calling.earlier[1:])
    if calling.scalars and not calling.earlier:
        changed["literals"] = _with_literals(course)
    if calling.autocast:
        changed["no autocast"] = case.with_calling(autocast=None, opts_out=False)
    for row in range(min(len(course.rows), 4)) if course.mapped else ():
        one = {n: Tensor(np.array(case.tensors[n].values[course.rows[row]])) for n in course.mapped}
        changed[f"row {row}"] = case.with_tensors(one).with_calling(mapped=False, shared=())
    if given := {name: Tensor(t.values) for name, t in case.tensors.items() if t.given}:
        changed["own storages"] = case.with_tensors(given)
    for name, other in changed.items():
        yield Edit(("call", name), partial(lambda other: other, other), name != "own storages")


def _with_literals(course: Course) -> Case:
    statements = []
    for step in course.walk.steps:
        refs, args = step.statement.refs, step.expectation.case.args
        numbers = {path: args[path] for path in refs if refs[path].name in course.walk.scalars}
        statements.append(replace(step.statement, args=substitute(step.statement.args, numbers)))
    return pruned(course.case.with_program(statements=tuple(statements)), course.walk)


def _each_input(case: Case, change: Callable[[str, Array], Array]) -> Case:
    """Changes the inputs of every call alike."""

    def changed(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        tensors = (item for item in inputs.items() if item[0] not in case.program.calling.scalars)
        return inputs | {n: Tensor(np.array(change(n, t.values)), t.layout) for n, t in tensors}

    earlier = tuple(map(changed, case.program.calling.earlier))
    return case.with_tensors(changed(case.tensors)).with_calling(earlier=earlier)


def _each_argument(case: Case, change: Callable[[str, Any], Any]) -> Case:
    def changed(statement: Statement) -> Statement:
        return replace(statement, args={k: change(k, v) for k, v in statement.args.items()})

    return case.with_program(statements=tuple(map(changed, case.program.statements)))


def _retyped(case: Case, old: str, new: str) -> Case:
    dtypes = {name: new if t.dtype == old else t.dtype for name, t in case.tensors.items()}
    case = _each_input(case, lambda name, values: cast(widen(values), dtypes[name]))

    def argument(name: str, value: Any) -> Any:
        is_number = type(value) is int and name in ("x", "y", "values") and new in FLOATING
        return new if name == "dtype" and value == old else float(value) if is_number else value

    return _each_argument(case, argument)


def plainer_dtypes(course: Course, allowed: set[str]) -> Iterator[Edit]:
    case = course.case
    if any(tensor.given for tensor in case.tensors.values()):
        return
    for old in dict.fromkeys(step.expectation.case.dtype for step in course.walk.steps):
        for new in ("float32", "int32") if old in INTEGER else ("float32",):
            if new != old and new in allowed:
                yield Edit(("dtype", old, new), partial(_retyped, case, old, new))


def _resized(case: Case, old: int, new: int, with_arguments: bool) -> Case:
    def cut(name: str, values: Array) -> Array:
        # An earlier call's side is longer by as much as it was.
        pairs = zip(values.shape, case.tensors[name].shape)
        return values[tuple(slice(side - (old - new) * (last == old)) for side, last in pairs)]

    def argument(name: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(argument(name, item) for item in value)
        return new if type(value) is int and value == old and "ax" not in name else value

    resized = _each_input(case, cut)
    return _each_argument(resized, argument) if with_arguments else resized


def _lower(case: Case, axis: int) -> Case:
    """Without one dim of the inputs that have the most."""
    rank = max(len(tensor.shape) for tensor in case.tensors.values())
    return _each_input(case, lambda _, x: x.take(0, axis) if x.ndim == rank and x.size else x)


def smaller_shapes(course: Course) -> Iterator[Edit]:
    case = course.case
    if any(tensor.given for tensor in case.tensors.values()):
        return
    if any(len(tensor.shape) > 1 for tensor in case.tensors.values()):
        for axis in (0, -1):
            ranks = tuple(len(tensor.shape) for tensor in case.tensors.values())
            yield Edit(("rank", axis, max(ranks)), partial(_lower, case, axis))
    for old in sorted({side for t in case.tensors.values() for side in t.shape})[::-1]:
        for new in dict.fromkeys((2, max(old // 4, 2), max(old // 2, 2))) if old > 2 else ():
            for with_arguments in (True, False):
                key = ("side", old, new, with_arguments)
                yield Edit(key, partial(_resized, case, old, new, with_arguments))


def _refilled(case: Case, names: list[str], counts: bool) -> Case:
    tensors, first = {}, 1
    for name in names:
        old = case.tensors[name]
        numbers = np.arange(first, first + old.values.size) if counts else 1
        values = cast(np.resize((numbers - 1) % 100 + 1, old.shape), old.dtype)
        tensors[name], first = Tensor(values, old.layout), first + old.values.size
    return case.with_tensors(tensors)


def _rounded(case: Case, names: list[str], digits: int) -> Case:
    old = {name: case.tensors[name] for name in names if case.tensors[name].dtype in FLOATING}
    rounded = {n: cast(np.round(widen(t.values), digits) + 0.0, t.dtype) for n, t in old.items()}
    return case.with_tensors({n: Tensor(x, old[n].layout) for n, x in rounded.items()})


def plainer_values(case: Case) -> Iterator[Callable[[Case], Case]]:
    """Changes that need no new graph, the plainest last."""
    fixed = {*case.constants, *case.program.calling.scalars}
    names = [n for n, t in case.tensors.items() if not (t.given or n in fixed or t.dtype == "bool")]
    for digits in (2, 1, 0):
        yield partial(_rounded, names=names, digits=digits)
    for some in (*([name] for name in names), names):
        yield partial(_refilled, names=some, counts=True)
    for name in names:
        yield partial(_refilled, names=[name], counts=False)


def with_ordinary_values(case: Case) -> Case:
    """With a small number in place of each NaN, infinity, huge or tiny value, and -0.0."""

    def ordinary(name: str, values: Array) -> Array:
        if (dtype := case.tensors[name].dtype) not in FLOATING:
            return values
        wide = widen(values)
        is_plain = (np.abs(wide) < 100) & (np.abs(wide) > 0.01)
        return cast(np.where(is_plain, wide, np.resize([1.5, -2, 0.5, 3], wide.shape)), dtype)

    return case if any(t.given for t in case.tensors.values()) else _each_input(case, ordinary)
