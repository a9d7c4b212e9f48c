"""The call of a user's function in a script, with an import as its author would write it."""

from __future__ import annotations

import ast
import keyword
import re
from pathlib import Path

from tensorfuzz.backends.binding import Binding
from tensorfuzz.backends.source import op_source
from tensorfuzz.model.case import FUNCTION
from tensorfuzz.model.finding import Finding

# How a summary starts that is about the only output.
_ONLY_OUTPUT = re.compile(r"output[\[ ]|The output ")


def _importing(file: Path, name: str) -> str | None:
    """Statements that import a function as `load_file` does: from its package, if it has one."""
    parts, root = [file.stem] * (file.stem != "__init__"), file.resolve().parent
    while (root / "__init__.py").exists():
        parts, root = [root.name, *parts], root.parent
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in (*parts, name)):
        return None
    folder = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
    return f"sys.path.insert(0, {str(folder)!r})\nfrom {'.'.join(parts)} import {name}\n"


def _gives_a_tensor(finding: Finding, file: Path, name: str) -> bool:
    """True if the function has one output, and its source puts that in no container."""
    if len(finding.case.upstream) != 1 and not _ONLY_OUTPUT.match(finding.mismatch.summary):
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


def imported_call(finding: Finding, function: str) -> str | None:
    """`def op` for a vetted "file:name", or None if the function cannot simply be called."""
    path, _, name = function.rpartition(":")
    case, file = finding.case, Path(path)
    if not function or finding.wrapping or name in case.args or name == "op":
        return None
    if (prelude := _importing(file, name)) is None:
        return None
    attributes = (f"{key}={key}" for key in case.args if key not in case.tensors)
    call = f"{name}({', '.join([*case.tensors, *attributes])})"
    is_bare = _gives_a_tensor(finding, file, name)
    binding = Binding({FUNCTION: call if is_bare else f"as_outputs({call})"}, prelude=prelude)
    return op_source(case, binding, not is_bare)
