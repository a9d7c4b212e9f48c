"""The source of the function that runs a program of many ops."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.inlining import inlined
from tensorfuzz.backends.source import literal
from tensorfuzz.model.case import Case, Ref, Statement


def argument_source(value: Any) -> str:
    if isinstance(value, Ref):
        return (
            f"int({value.scale:d} * {value.name}) % {value.count:d}" if value.count else value.name
        )
    if isinstance(value, list):
        return f"[{', '.join(map(argument_source, value))}]"
    return literal(value)


@lru_cache(maxsize=4096)
def _call(template: str, arguments: tuple[tuple[str, str], ...]) -> str:
    return inlined(template, dict(arguments))


def _line(statement: Statement, backend: Backend) -> str:
    binding = backend.ops[statement.op]
    args = binding.completed(statement.args)
    arguments = tuple((name, argument_source(value)) for name, value in args.items())
    call = _call(binding.forms[statement.form], arguments)
    names = ", ".join(statement.results) + "," * (statement.unpacks and len(statement.results) == 1)
    return f"{names} = {call}" if names else call


def _block(head: str, lines: list[str]) -> list[str]:
    return [head, *(f"    {line}" for line in lines)]


def program_source(case: Case, backend: Backend) -> str:
    """`def op(<inputs>)`, which returns a tuple of tensors."""
    program, calling = case.program, case.program.calling
    lines = [_line(statement, backend) for statement in program.statements]
    lines.append(f"return {', '.join(program.outputs)}{',' * (len(program.outputs) == 1)}")
    if calling.opts_out and backend.no_autocast:
        device = case.device.partition(":")[0]
        lines = _block(f"with {backend.no_autocast.format(device=device)}:", lines)
    if calling.mapped and backend.vmap:
        rows = ", ".join(name for name in program.inputs if name not in calling.shared)
        mapped = backend.vmap.format(function="each", arguments=rows)
        lines = [*_block(f"def each({rows}):", lines), f"return {mapped}"]
    return "\n".join(_block(f"def op({', '.join(program.inputs)}):", lines)) + "\n"
