"""The call that a worker makes, with its arguments and its runtime's small helpers written in."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tensorfuzz.backends.inlining import expression, inlined
from tensorfuzz.backends.source import parameter
from tensorfuzz.backends.spelling import Spelling, Unspelled
from tensorfuzz.model.case import Case
from tensorfuzz.report.quoting import Quoter
from tensorfuzz_strategies.numerics import DTYPES


@dataclass(frozen=True)
class Call:
    statements: list[str]
    # Source for the result, and whether that is a sequence of tensors.
    returned: str
    several: bool
    # What must run once before all else, and the user's function that this imports.
    prelude: str = ""
    imported: frozenset[str] = frozenset()


def call_of(source: str, case: Case, spelling: Spelling, quoter: Quoter) -> Call:
    """`source` defines `op`, as `op_source` and `program_source` write it."""
    *before, function = ast.parse(source).body
    imported = frozenset(a.name for s in before if isinstance(s, ast.ImportFrom) for a in s.names)
    if any(name in quoter for name in imported):
        # The user's function has the name of a helper, which must not be written in its place.
        quoter = Quoter([])
    assert isinstance(function, ast.FunctionDef)
    prelude = "\n".join(source.split("\n")[: function.lineno - 1]).strip()
    arguments = {one.arg: one.arg for one in function.args.args}
    ranks = {} if case.is_program else {parameter(p): len(t.shape) for p, t in case.tensors.items()}
    tidy, body = _Tidier(spelling, quoter, ranks), []
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if not case.is_program and (
                name in case.args or ast.unparse(value) == "None"
            ):
                arguments[name] = ast.unparse(value)
            case _ if case.is_program:
                body.append(tidy.visit(statement))
            case _:
                # The first round writes in the arguments, and the second folds what helpers left.
                first = tidy.visit(ast.parse(inlined(ast.unparse(statement), arguments)).body[0])
                body.append(ast.parse(inlined(ast.unparse(first), {})).body[0])
    match body.pop():
        case ast.Return(ast.Tuple([ast.expr() as returned])) if not isinstance(
            returned, ast.Starred
        ):
            several = False
        case ast.Return(ast.expr() as returned):
            several = True
        case _:
            raise Unspelled
    statements = [line for statement in body for line in _as_statements(statement)]
    if _is_assignment(returned):
        statements += _as_statements(ast.Assign([ast.Name("result")], returned, lineno=0))
        returned = ast.Name("result")
    return Call(statements, ast.unparse(returned), several, prelude, imported)


def _is_assignment(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "assigned"


def _as_statements(statement: ast.stmt) -> list[str]:
    """The statement's source, with the runtime's `assigned(x, i, v)` written as `x[i] = v`."""
    if not (isinstance(statement, ast.Assign | ast.Expr) and _is_assignment(statement.value)):
        return [ast.unparse(statement)]
    assert isinstance(statement.value, ast.Call)
    tensor, subscript, values = map(ast.unparse, statement.value.args)
    lines = []
    if isinstance(statement, ast.Assign):
        lines.append(f"{ast.unparse(statement.targets[0])} = {tensor}")
        tensor = ast.unparse(statement.targets[0])
    return [*lines, f"{inlined(f'({tensor})[{subscript}]', {})} = {values}"]


class _Tidier(ast.NodeTransformer):
    """Writes in dtypes, the ranks of inputs, and helpers that are one expression."""

    def __init__(self, spelling: Spelling, quoter: Quoter, ranks: Mapping[str, int]) -> None:
        self._spelling, self._quoter, self._ranks = spelling, quoter, ranks

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name(name), "ndim") if name in self._ranks:
                return ast.Constant(self._ranks[name])
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("dtype_of"), [ast.Constant(str(name))]) if name in DTYPES:
                return expression(self._spelling.dtype(name))
            case ast.Call(ast.Name("len"), [ast.Attribute(ast.Name(name), "shape")]) if (
                name in self._ranks
            ):
                return ast.Constant(self._ranks[name])
            case ast.Call(ast.Name(name), arguments, []) if helper := self._quoter.function(name):
                written = _written_in(helper, arguments)
                return node if written is None else self.visit(written)
        return node


def _written_in(helper: ast.FunctionDef, arguments: list[ast.expr]) -> ast.expr | None:
    """What a call of the helper returns, if it is one expression that repeats no work."""
    names = [one.arg for one in helper.args.args]
    body = helper.body[ast.get_docstring(helper) is not None :]
    is_simple = len(names) == len(arguments) and not helper.decorator_list
    if not is_simple or any(isinstance(one, ast.Starred) for one in arguments):
        return None
    match body:
        case [ast.Return(ast.expr() as returned)]:
            pass
        case _:
            return None
    nodes = list(ast.walk(returned))
    # A local variable of the helper could capture a name in an argument.
    if any(isinstance(node, ast.Lambda | ast.comprehension | ast.NamedExpr) for node in nodes):
        return None
    if any(isinstance(node, ast.Name) and node.id == helper.name for node in nodes):
        return None
    sources = dict(zip(names, map(ast.unparse, arguments)))
    text = inlined(ast.unparse(returned), sources)
    calls = (sources[name] for name, one in zip(names, arguments) if isinstance(one, ast.Call))
    return None if any(text.count(call) > 1 for call in calls) else expression(text)
