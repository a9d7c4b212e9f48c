"""Copying definitions out of modules without importing them, for scripts that stand alone."""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Iterable
from pathlib import Path


def module_files(name: str) -> list[Path]:
    """The source of a module, or of every module in a package."""
    spec = importlib.util.find_spec(name)
    assert spec is not None
    assert spec.origin is not None
    origin = Path(spec.origin)
    return sorted(origin.parent.glob("*.py")) if spec.submodule_search_locations else [origin]


def names_used(source: str | ast.AST) -> set[str]:
    tree = ast.parse(source) if isinstance(source, str) else source
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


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
            for name in (name for target in statement.targets for name in names_used(target)):
                self._statements[name] = [statement]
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
