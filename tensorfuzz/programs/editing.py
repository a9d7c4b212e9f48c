"""Keeping the parts of a program consistent when statements come and go."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from tensorfuzz.model.case import Case, Statement, substitute
from tensorfuzz.programs.walk import Walk


def with_outputs(case: Case, outputs: Collection[str]) -> Case:
    """Each output that stays keeps its upstream gradient."""
    given = dict(zip(case.program.outputs, case.upstream))
    upstream = tuple(given.get(name) for name in outputs)
    return case.with_program(outputs=tuple(outputs)).with_derivative(upstream=upstream)


def pruned(case: Case, walk: Walk, keeps_writes: bool = True) -> Case:
    """Without what neither an output nor, if it `keeps_writes`, an input's final value needs.

    `walk` tells the storages. It may be that of the program before an edit.
    """
    storages = {name: variable.storage for name, variable in walk.variables.items()}
    live, kept = set(case.program.outputs), []
    for statement in reversed(case.program.statements):
        if statement.form == "inplace":
            name = next(iter(statement.refs.values())).name
            storage = storages.get(name)
            is_read = name in live or any(storages.get(other) is storage for other in live)
            is_needed = is_read or (keeps_writes and storage is not None and storage.is_input)
        else:
            is_needed = not live.isdisjoint(statement.results)
        if is_needed:
            kept.append(statement)
            live.update(ref.name for ref in statement.refs.values())
    case = case.with_program(statements=tuple(reversed(kept)))
    return renamed(case, {name: name for name in case.tensors if name in live})


def redirected(statement: Statement, names: Mapping[str, str]) -> Statement:
    """The statement with other names for some tensors."""
    refs = {
        p: replace(ref, name=names.get(ref.name, ref.name)) for p, ref in statement.refs.items()
    }
    results = tuple(names.get(name, name) for name in statement.results)
    return replace(statement, args=substitute(statement.args, refs), results=results)


def renamed(case: Case, names: Mapping[str, str]) -> Case:
    """With new names for some tensors. An input that gets none is dropped."""

    def listed(old: Collection[str]) -> tuple[str, ...]:
        return tuple(names[name] for name in old if name in names)

    def keyed(old: Mapping) -> dict:
        return {names[name]: value for name, value in old.items() if name in names}

    program, calling = case.program, case.program.calling
    case = case.with_program(
        statements=tuple(redirected(statement, names) for statement in program.statements),
        inputs=keyed(program.inputs),
        outputs=tuple(names.get(name, name) for name in program.outputs),
    ).with_calling(
        scalars=listed(calling.scalars),
        shared=listed(calling.shared),
        earlier=tuple(map(keyed, calling.earlier)),
    )
    case = case.with_derivative(wrt=listed(case.wrt), tangents=keyed(case.tangents))
    case = case.with_staging(constants=listed(case.constants), free=listed(case.free))
    return case if case.wrt else case.without_derivative()


def tidied(case: Case) -> Case:
    """With inputs, Python scalars and results each numbered in order."""
    program, scalars = case.program, case.program.calling.scalars
    groups = {
        "x": [name for name in program.inputs if name not in scalars],
        "s": scalars,
        "v": [name for statement in program.statements for name in statement.results],
    }
    return renamed(case, {n: f"{k}{i}" for k, some in groups.items() for i, n in enumerate(some)})
