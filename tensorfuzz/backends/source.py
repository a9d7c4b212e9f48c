"""The source of the function that runs a case. Workers run it and repro scripts show it."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from typing import Any

from tensorfuzz.backends.backend import Mode
from tensorfuzz.backends.binding import Binding
from tensorfuzz.model.case import Case, Tensor

USER_FUNCTION = "_under_test"


def literal(value: Any) -> str:
    """Python source for plain data. Nothing else passes, so a corpus cannot smuggle in code."""
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    raise TypeError(f"An attribute must be None, a number, a string or a tuple, not {value!r}")


def parameter(path: str) -> str:
    return path.replace("[", "_").replace("]", "")


def op_source(case: Case, binding: Binding, several_outputs: bool) -> str:
    """`def op(<tensors>)`, which returns a tuple of tensors."""
    parameters = [parameter(path) for path in case.tensors]
    lines = []
    for name, value in binding.completed(case.args).items():
        if not name.isidentifier():
            raise TypeError(f"{name!r} is not a name for an argument")
        if isinstance(value, list) and any(isinstance(item, Tensor) for item in value):
            items = [
                f"{name}_{i}" if isinstance(item, Tensor) else literal(item)
                for i, item in enumerate(value)
            ]
            lines.append(f"{name} = [{', '.join(items)}]")
        elif not isinstance(value, Tensor):
            lines.append(f"{name} = {literal(value)}")
    expression = binding.forms[case.form]
    if case.form == "inplace":
        lines += [expression, f"return ({parameters[0]},)"]
    elif case.form == "out":
        parameters.append("out")
        lines += [expression, "return (out,)"]
    else:
        lines.append(
            f"return tuple({expression})" if several_outputs else f"return ({expression},)"
        )
    body = "".join(f"    {line}\n" for line in lines)
    return f"{binding.prelude}def op({', '.join(parameters)}):\n{body}"


def stage_source(
    mode: Mode,
    constants: Sequence[int],
    free: Sequence[int],
    options: Mapping[str, Any],
    keep: str | None = None,
) -> str:
    """`def stage(op)`, which returns `op` in this mode. Positions are those of its inputs."""
    function = str(mode.function)
    if mode.exports:
        function = f"exported({function}, keep={literal(keep)}, validate=validate)"
    arguments = [function, "op"]
    for name, positions, value in (
        ("constants", constants, mode.constant_under(options)),
        ("free", free, "doubled"),
    ):
        if positions:
            arguments.append(f"{name}={{{', '.join(f'{p:d}: {value}' for p in positions)}}}")
    if options:
        arguments.append(f"**{literal(dict(options))}")
    parameters = "op, validate=None" if mode.exports else "op"
    return f"def stage({parameters}, **more):\n    return staged({', '.join(arguments)}, **more)\n"


def user_binding(
    tensors: Sequence[str], attributes: Sequence[str], location: str = "", wrapping: str = ""
) -> Binding:
    """For a user's function: the one at "file:name", or else one that the runner was given.

    `wrapping` is a literal with the arguments of `wrapped`, for the one that is loaded.
    """
    arguments = ", ".join([*tensors, *(f"{name}={name}" for name in attributes)])
    file, _, name = location.rpartition(":")
    function = f"load_function({file!r}, {name!r})"
    if wrapping:
        function = f"wrapped({function}, **{literal(ast.literal_eval(wrapping))})"
    prelude = f"{USER_FUNCTION} = {function}\n\n\n" if location else ""
    return Binding({"function": f"as_outputs({USER_FUNCTION}({arguments}))"}, prelude=prelude)
