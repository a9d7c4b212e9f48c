"""Copying definitions out of modules without importing them, for scripts that stand alone."""

from __future__ import annotations

import ast
import importlib.util
import symtable
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# Modules that run beside every framework.
_SHARED = (
    "tensorfuzz.backends.torch_like.runtime",
    "tensorfuzz.backends.staging",
    "tensorfuzz.backends.life_cycle",
    "tensorfuzz.backends.control_flow",
    "tensorfuzz.backends.nesting",
    "tensorfuzz.backends.seeding",
    "tensorfuzz.backends.onnx_session",
    "tensorfuzz.backends.openvino_session",
    "tensorfuzz.model.user_code",
    "tensorfuzz.model.wrapping",
)


def module_files(name: str) -> list[Path]:
    """The source of a module, or of every module in a package."""
    spec = importlib.util.find_spec(name)
    assert spec is not None
    assert spec.origin is not None
    origin = Path(spec.origin)
    return sorted(origin.parent.glob("*.py")) if spec.submodule_search_locations else [origin]


def names_used(source: str | ast.AST) -> set[str]:
    """The global names that code reads and does not define. Local variables do not count."""
    text = source if isinstance(source, str) else ast.unparse(source)
    top = symtable.symtable(text, "<script>", "exec")
    names, scopes = set(), [top]
    for scope in scopes:
        scopes += scope.get_children()
        names |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return names - {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return node
        return ast.fix_missing_locations(ast.Assign([node.target], node.value))


class Quoter:
    def __init__(self, files: Iterable[Path]) -> None:
        self._statements: dict[str, list[ast.stmt]] = {}
        for path in files:
            for statement in _WithoutAnnotations().visit(ast.parse(path.read_text())).body:
                self._index(statement)

    def _index(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            self._statements[statement.name] = [statement]
        elif isinstance(statement, ast.Assign):
            for node in (node for target in statement.targets for node in ast.walk(target)):
                if isinstance(node, ast.Name):
                    self._statements[node.id] = [statement]
        elif isinstance(statement, ast.Import):
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                self._statements.setdefault(name, []).append(ast.Import([alias]))
        elif isinstance(statement, ast.ImportFrom) and not (statement.module or "").startswith(
            "tensorfuzz"
        ):
            for alias in statement.names:
                self._statements[alias.asname or alias.name] = [
                    ast.ImportFrom(statement.module, [alias], 0)
                ]

    def __contains__(self, name: str) -> bool:
        return name in self._statements

    def function(self, name: str) -> ast.FunctionDef | None:
        statement = self._statements.get(name, [None])[0]
        return statement if isinstance(statement, ast.FunctionDef) else None

    def quote(self, names: Iterable[str]) -> tuple[set[str], list[str]]:
        """The imports and the definitions that `names` need, each after those that it uses."""
        imports: set[str] = set()
        definitions: list[str] = []
        seen: set[str] = set()

        def visit(name: str) -> None:
            if name in seen:
                return
            seen.add(name)
            for statement in self._statements.get(name, ()):
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    imports.add(ast.unparse(statement))
                    continue
                for used in sorted(names_used(statement)):
                    visit(used)
                if (text := ast.unparse(statement)) not in definitions:
                    definitions.append(text)

        for name in sorted(names):
            visit(name)
        return imports, definitions


@cache
def runtime_quoter(runtime: str, more: tuple[str, ...] = ()) -> Quoter:
    """Quotes all that a binding can name: a backend's runtime, and the modules that all share."""
    return Quoter(file for name in (*_SHARED, *more, runtime) for file in module_files(name))
