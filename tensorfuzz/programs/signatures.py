"""A program's signature: which kinds of statement feed which, and how it is called.

The signature of a shrunk program is its finding's trigger. Any program that holds all of those
tags is taken to hold that cause.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tensorfuzz.engine.triggers import dtype_tags, edge_tags, option_tags
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.tags import Need, Sort, Tag
from tensorfuzz.programs import kinds
from tensorfuzz.programs.expectation import Course
from tensorfuzz.programs.memory import Storage
from tensorfuzz.programs.walk import Step

_FAMILIES = {
    "a slice": kinds.SLICES,
    "a transpose": kinds.TRANSPOSES,
    "a reshape": kinds.RESHAPES,
    "a constant": kinds.CONSTANTS,
    "a product": kinds.PRODUCTS,
    "a join": kinds.JOINS,
    "arithmetic": kinds.ARITHMETIC,
}


def _family(op: str) -> str:
    return next((family for family, ops in _FAMILIES.items() if op in ops), op)


def is_copy(step: Step) -> bool:
    """True if it gives an operand back unchanged in new memory, as `x * 1` does."""
    op, expectation = step.statement.op, step.expectation
    if op == "copy":
        return True
    if step.writes or op in kinds.VIEWS | kinds.CONSTANTS or len(step.results) > 1:
        return False
    return any(
        tensor.dtype == expectation.dtypes[0]
        and np.array_equal(tensor.values.astype(float), expectation.outputs[0])
        for tensor in expectation.case.tensors.values()
    )


def _names(step: Step, essential: bool) -> list[str]:
    """What a statement is called in tags. The first name is the one for a shrunk program.

    The shrinker puts arithmetic or a copy in the place of any op that is not needed as such.
    """
    op = step.statement.op
    if step.writes:
        names = ["a write", f"{op} in place"]
        names = names if op in kinds.ARITHMETIC else names[::-1]
    else:
        names = [_family(op)]
        if is_copy(step):
            names.insert(0 if op in kinds.ARITHMETIC | {"copy", "divide"} else 1, "a copy")
        names += ["arithmetic"] * step.expectation.spec.elementwise
    return names[:1] if essential else names


def _flow(course: Course, essential: bool) -> Iterator[str]:
    makers: dict[str, list[str]] = {}
    readers: dict[Storage, list[str]] = defaultdict(list)
    written: set[Storage] = set()
    for step in course.walk.steps:
        names, operands = _names(step, essential), list(step.operands.values())
        yield from names
        if step.writes:
            target = operands.pop(0)
            made = makers.get(target.name, []) + ["an input"] * target.storage.is_input
            yield from (f"{name} to {maker}" for name in names for maker in made)
            yield from (f"a write after {reader}" for reader in readers[target.storage])
            yield from ["a write after a write"] * (target.storage in written)
        for operand in operands:
            made = makers.get(operand.name, [])
            yield from (f"{name} of {maker}" for name in names for maker in made)
            if step.statement.op not in kinds.VIEWS:
                yield from (f"{name} after a write" for name in names if operand.storage in written)
                readers[operand.storage] += names
        if step.writes:
            written.add(step.results[0].storage)
        else:
            makers |= {result.name: names for result in step.results}


def _calling(case: Case) -> set[Tag]:
    calling, tensors = case.program.calling, case.tensors.values()
    flags = {
        Need.DERIVATIVE: case.derivative,
        Need.CONSTANT: case.constants,
        Need.FREE_BATCH: case.free,
        Need.SCALAR: calling.scalars,
        Need.EARLIER_CALLS: calling.earlier,
        Need.VMAP: calling.mapped,
        Need.AUTOCAST: calling.autocast,
        Need.AUTOCAST_OFF: calling.opts_out,
        Need.STRIDED: any(tensor.view is not None for tensor in tensors),
        Need.ONE_STORAGE: any(tensor.given for tensor in tensors),
    }
    return option_tags(case) | edge_tags(case) | {tag for tag, holds in flags.items() if holds}


def _wrongly_shared(course: Course, failure: Mismatch | None) -> set[Tag]:
    """Names the statement that was to allocate and did not: the later of the two that share."""
    if failure is None or (evidence := failure.evidence) is None or evidence.got != "shared":
        return set()
    walk, names = course.walk, [*course.case.tensors, *course.case.program.outputs]
    places = (p for p in (evidence.position, *evidence.indices) if p < len(names))
    owners = [x.storage.variables[0] for p in places if (x := walk.variables.get(names[p]))]
    makers = [s for s in walk.steps if not s.writes and any(x in owners for x in s.results)]
    return {Sort.FLOW(f"{_family(step.statement.op)} gives shared memory") for step in makers[-1:]}


def signature(course: Course, essential: bool = False, failure: Mismatch | None = None) -> set[Tag]:
    """Every tag that holds for a program, or the `essential` ones of a shrunk program."""
    tags = _wrongly_shared(course, failure)
    if essential and tags:
        # A copy that is dropped shows in a hundred ways, and all have one cause.
        return tags
    tags |= {Sort.FLOW(tag) for tag in _flow(course, essential)} | _calling(course.case)
    # Masks and indices come with their ops, and most failures shrink to float32.
    data = {step.expectation.case.dtype for step in course.walk.steps}
    for dtype in data - ({"float32", "bool", "int64"} if essential else set()):
        tags |= dtype_tags(dtype, essential)
    return tags
