"""The call of a user's function in a script, with an import as its author would write it."""

from __future__ import annotations

import ast
import keyword
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorfuzz.backends.binding import Binding
from tensorfuzz.backends.source import literal, op_source
from tensorfuzz.backends.spelling import as_tuple
from tensorfuzz.model.case import FUNCTION
from tensorfuzz.model.finding import Finding

# How a summary starts that is about the only output.
_ONLY_OUTPUT = re.compile(r"output[\[ ]|The output ")


def _is_name(text: Any) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def _importing(file: Path, name: str) -> str | None:
    """Statements that import a function as `load_file` does: from its package, if it has one."""
    parts, root = [file.stem] * (file.stem != "__init__"), file.resolve().parent
    while (root / "__init__.py").exists():
        parts, root = [root.name, *parts], root.parent
    if not all(map(_is_name, (*parts, name))) or parts[0] in sys.stdlib_module_names:
        return None
    folder = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
    return f"sys.path.insert(0, {str(folder)!r})\nfrom {'.'.join(parts)} import {name}\n"


def _gives_a_tensor(finding: Finding, file: Path, name: str) -> bool:
    """True if the function has one output, and its source puts that in no container."""
    is_one = len(finding.case.upstream) == 1 or _ONLY_OUTPUT.match(finding.mismatch.summary)
    if not is_one:
        return False
    tree = ast.parse(file.read_bytes())
    found = [one for one in tree.body if isinstance(one, ast.FunctionDef) and one.name == name]
    nodes = [node for function in found for node in ast.walk(function)]
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    names = {value.id for value in returned if isinstance(value, ast.Name)}
    returned += [
        node.value
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names
    ]
    return bool(returned) and not any(map(_is_container, returned))


def _is_container(node: ast.expr | None) -> bool:
    if isinstance(node, ast.Call):
        maker = ast.unparse(node.func).rpartition(".")[2]
        return maker in ("dict", "list", "tuple") or maker[:1].isupper()
    return isinstance(node, ast.Tuple | ast.List | ast.Dict | ast.ListComp | ast.DictComp)


def _placed(value: Any, names: Mapping[str, str]) -> str:
    """Source for an argument in which "<x>" stands for the tensor x."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(k)}: {_placed(v, names)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple):
        items = [_placed(item, names) for item in value]
        return as_tuple(items) if isinstance(value, tuple) else f"[{', '.join(items)}]"
    return names.get(value, literal(value)) if isinstance(value, str) else literal(value)


def _arguments(finding: Finding) -> list[str] | None:
    """The call's arguments. None if it needs `wrapped`, for a module's state or written inputs."""
    case = finding.case
    attributes = [f"{name}={name}" for name in case.args if name not in case.tensors]
    if not finding.wrapping:
        return [*case.tensors, *attributes]
    match ast.literal_eval(finding.wrapping):
        case {"names": [*given], "args": [*args], **rest} if rest.keys() <= {"kwargs"}:
            kwargs = rest.get("kwargs") or {}
        case _:
            return None
    if not isinstance(kwargs, dict) or not all(map(_is_name, kwargs)) or kwargs.keys() & case.args:
        return None
    names = {f"<{name}>": path for name, path in zip(given, case.tensors)}
    keywords = [f"{key}={_placed(value, names)}" for key, value in kwargs.items()]
    return [*(_placed(value, names) for value in args), *keywords, *attributes]


def imported_call(finding: Finding, function: str) -> str | None:
    """`def op` for a vetted "file:name", or None if the function cannot simply be called."""
    path, _, name = function.rpartition(":")
    case, file = finding.case, Path(path)
    if not function or name in case.args or name == "op":
        return None
    if (prelude := _importing(file, name)) is None or (arguments := _arguments(finding)) is None:
        return None
    call, is_bare = f"{name}({', '.join(arguments)})", _gives_a_tensor(finding, file, name)
    # As in a worker, a wrapped function may have None among its outputs.
    flatten = "_flat" if finding.wrapping and finding.mismatch.evidence else "as_outputs"
    binding = Binding({FUNCTION: call if is_bare else f"{flatten}({call})"}, prelude=prelude)
    return op_source(case, binding, not is_bare)
