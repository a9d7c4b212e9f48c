"""A binding's expression with its arguments written in, as a person would have typed the call."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Mapping
from typing import Any

from tensorfuzz.backends.source import literal

_PURE = """abs all any bool float int isinstance len list max min range reversed slice sorted str
sum tuple zip"""
_BUILTINS = {name: getattr(builtins, name) for name in _PURE.split()}
_UNKNOWN = object()


def expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def inlined(template: str, arguments: Mapping[str, str]) -> str:
    """`arguments` holds source for each name. What depends on no tensor is worked out."""
    tree = _Inliner(arguments).visit(ast.parse(template).body[0])
    return ast.unparse(ast.fix_missing_locations(tree))


def _names(node: ast.AST) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}


def _value(node: ast.expr) -> Any:
    """The value of an expression of literals and pure built-in functions, or else _UNKNOWN."""
    if not _names(node) <= _BUILTINS.keys():
        return _UNKNOWN
    try:
        code = compile(ast.fix_missing_locations(ast.Expression(node)), "<binding>", "eval")
        return eval(code, {"__builtins__": _BUILTINS})
    except Exception:  # The branch that a binding does not take may raise anything.
        return _UNKNOWN


def _as_subscript(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Tuple) and node.elts:
        parts = list(map(_as_subscript, node.elts))
        return parts[0] if len(parts) == 1 else ast.Tuple(parts, ast.Load())
    if isinstance(span := _value(node), slice):
        ends = (span.start, span.stop, None if span.step == 1 else span.step)
        return ast.Slice(*(None if end is None else expression(literal(end)) for end in ends))
    return node


def _unpacked(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Starred(ast.List(items) | ast.Tuple(items)):
            return items
    return [node]


class _Inliner(ast.NodeTransformer):
    def __init__(self, arguments: Mapping[str, str]) -> None:
        self._arguments = arguments

    def visit(self, node: ast.AST) -> Any:
        node = super().visit(node)
        is_formula = isinstance(node, ast.expr) and not isinstance(node, ast.Constant | ast.Name)
        if is_formula and (value := _value(node)) is not _UNKNOWN:
            try:
                return expression(literal(value))
            except TypeError:
                return node
        return node

    def _without(self, bound: set[str]) -> _Inliner:
        return _Inliner({k: source for k, source in self._arguments.items() if k not in bound})

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return expression(self._arguments[node.id]) if node.id in self._arguments else node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        bound = {one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg)}
        return ast.Lambda(node.args, self._without(bound).visit(node.body))

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        loop, *others = node.generators
        source = self.visit(loop.iter)
        items = _value(source)
        if others or loop.ifs or not isinstance(loop.target, ast.Name) or type(items) is not tuple:
            loop.iter = ast.Constant(None)
            self._without(set().union(*(_names(g.target) for g in node.generators))).generic_visit(
                node
            )
            loop.iter = source
            return node
        body, name = ast.unparse(node.elt), loop.target.id
        each = (_Inliner({**self._arguments, name: literal(item)}) for item in items)
        return ast.List([one.visit(expression(body)) for one in each], ast.Load())

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.visit_ListComp(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        node.test = self.visit(node.test)
        if (holds := _value(node.test)) is not _UNKNOWN:
            return self.visit(node.body if holds else node.orelse)
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        first = _value(node.values[0])
        decides = first is not _UNKNOWN and bool(first) == isinstance(node.op, ast.Or)
        return node.values[0] if decides else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        is_given = isinstance(node.left, ast.Name) and node.left.id in self._arguments
        self.generic_visit(node)
        with_none = ast.unparse(node.comparators[0]) == "None"
        if is_given and with_none and isinstance(node.ops[0], ast.Is | ast.IsNot):
            is_none = ast.unparse(node.left) == "None"
            return ast.Constant(is_none == isinstance(node.ops[0], ast.Is))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.args = [item for argument in node.args for item in _unpacked(argument)]
        match node:
            case ast.Call(ast.Name("tuple"), [ast.List(items)]):
                return ast.Tuple(items, ast.Load())
            case ast.Call(ast.Name("dtype_of"), [ast.Constant(None) as nothing]):
                return nothing
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.slice = _as_subscript(node.slice)
        return node
