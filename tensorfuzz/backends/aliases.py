"""What frameworks call the catalogue's ops, as read from the bindings."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import get_backend

_BACKEND_OF = {"tf": "tensorflow", "np": "numpy", "jnp": "jax", "lax": "jax", "flow": "oneflow"}
_BACKEND_OF |= {"aten": "torch", "f": "torch", "xp": "array_api", "mx": "mlx"}
# Bindings of any op convert and gather their arguments with these.
_PLUMBING = {"tuple", "list", "int", "float", "bool", "len", "getattr", "isinstance", "dict"}
_PLUMBING |= {"shaped_inverse"}


def _key(name: str) -> str:
    return name.replace("_", "").lower()


def _results(node: ast.AST) -> list[ast.Call]:
    """The calls that may give an expression's value."""
    if isinstance(node, ast.IfExp):
        return _results(node.body) + _results(node.orelse)
    if isinstance(node, ast.Subscript | ast.Attribute | ast.Expr | ast.Starred):
        return _results(node.value)
    if not isinstance(node, ast.Call):
        return []
    if getattr(node.func, "id", None) in _PLUMBING:
        return [call for argument in node.args for call in _results(argument)]
    return _results(node.func) if isinstance(node.func, ast.Call) else [node]


def _called(statement: ast.stmt) -> Iterator[tuple[str, bool]]:
    """The names that a binding calls, each with whether it alone gives the result."""
    results = {getattr(call.func, "attr", None) for call in _results(statement)}
    for call in ast.walk(statement):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            yield call.func.attr, results == {call.func.attr}


@cache
def _callers(backend: str) -> dict[tuple[str, bool], list[str]]:
    ops = defaultdict(list)
    for op, binding in get_backend(backend).ops.items():
        for source in binding.forms.values():
            for name, outermost in _called(ast.parse(source).body[-1]):
                ops[_key(name), outermost].append(op)
    return dict(ops)


def ops_named(name: str, ops: Collection[str]) -> list[str]:
    """Those of `ops` that a name or a glob selects, or else that a framework calls so."""
    if matching := [op for op in ops if fnmatchcase(op, name)]:
        return matching
    parts = re.split(r"\.|::", name.strip())
    if "aten" in parts[:-1]:
        # What follows the op's name is an overload, as in aten.add.Tensor.
        parts = parts[: parts.index("aten") + 2]
    key, prefix = _key(parts[-1]), parts[0].lower() if len(parts) > 1 else ""
    own = _BACKEND_OF.get(prefix, prefix)
    everyone = list(backend_names())
    if same := [op for op in ops if _key(op) == key]:
        if own not in everyone or any(op in get_backend(own).ops for op in same):
            return same
        # The framework may give this name to another op: tf.gather is `take`.
        return [op for op in ops if op in _callers(own).get((key, True), ())] or same
    for backends in [[own]] * (own in everyone) + [everyone]:
        for outermost in (True, False):
            callers = {op for b in backends for op in _callers(b).get((key, outermost), ())}
            if found := [op for op in ops if op in callers]:
                return found
    return []
