"""A problem's file, whose integer constants can be given other values."""

from __future__ import annotations

import ast
import contextlib
import io
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import ismodule, isroutine
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from tensorfuzz.model.errors import UsageError
from tensorfuzz.verifying.source import OnTheCpu, compiled, line_of, run_module, seed_everything

# A value for each of a problem's constants.
Values = tuple[int, ...]
_GETTERS = ("get_inputs", "get_init_inputs")
_MODULE, _VALUES = "_tensorfuzz_problem", "_tensorfuzz_values"
_ARITHMETIC = (ast.BinOp, ast.Constant, ast.operator)
# Beside a name, as in `2 * dim` or `width - 1`, a number up to this is part of a formula.
_LARGEST_FACTOR = 8


class _Constants(ast.NodeTransformer):
    """Puts a look-up in the place of each integer constant."""

    def __init__(self) -> None:
        self.values: list[int] = []
        # Numbers that are written into a call stay equal, since nothing else ties them.
        self._unnamed: dict[int, int] = {}
        self._least, self._in_call = 2, False

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and all(isinstance(n, _ARITHMETIC) for n in ast.walk(node)):
            with contextlib.suppress(ArithmeticError, TypeError):
                value = eval(compile(ast.Expression(node), "", "eval"))
                if type(value) is int and value >= self._least:
                    return ast.copy_location(self._look_up(value), node)
            return node
        if isinstance(node, ast.UnaryOp | ast.JoinedStr):
            return node
        before = self._least, self._in_call
        self._least = _LARGEST_FACTOR + 1 if isinstance(node, ast.BinOp) else 2
        self._in_call |= isinstance(node, ast.Call | ast.Return)
        self.generic_visit(node)
        self._least, self._in_call = before
        return node

    def _look_up(self, value: int) -> ast.expr:
        number = len(self.values)
        if self._in_call:
            number = self._unnamed.setdefault(value, number)
        self.values += [value] * (number == len(self.values))
        return ast.Subscript(ast.Name(_VALUES, ast.Load()), ast.Constant(number), ast.Load())


@dataclass(frozen=True)
class Instance:
    """The problem with one set of values for its constants."""

    module: ModuleType

    def init_inputs(self, seed: int) -> list[Any]:
        seed_everything(seed)
        return _listed(self.module.get_init_inputs(), "get_init_inputs")

    def model(self, seed: int) -> Any:
        arguments = self.init_inputs(seed)
        seed_everything(seed)
        return self.module.Model(*arguments)

    def inputs(self, seed: int) -> list[Any]:
        seed_everything(seed)
        return _listed(self.module.get_inputs(), "get_inputs")


def _listed(result: Any, function: str) -> list[Any]:
    if not isinstance(result, list | tuple):
        raise TypeError(f"{function}() must return a list, not {type(result).__name__}")
    return list(result)


class Problem:
    def __init__(self, path: Path) -> None:
        self.path, self._file = path, path.resolve()
        try:
            tree = OnTheCpu().visit(ast.parse(path.read_bytes(), str(path)))
            constants, read = _Constants(), set()
            for node in tree.body:
                if _holds_sizes(node):
                    constants.visit(node)
                elif isinstance(node, ast.ClassDef | ast.FunctionDef):
                    read |= _globals_read(node)
            self._code = compiled(tree, self._file)
        except OSError as error:
            raise UsageError(f"Cannot read the problem {path}: {error.strerror}.") from None
        except (SyntaxError, ValueError) as error:
            raise UsageError(f"The problem {path} is not valid Python: {error}.") from None
        self.given: Values = tuple(constants.values)
        self._read = sorted(read)

    def at(self, values: Values) -> Instance:
        try:
            module = run_module(self._code, _MODULE, **{_VALUES: values})
        finally:
            # Classes that the problem defines are then pickled by value.
            sys.modules.pop(_MODULE, None)
        if missing := [n for n in ("Model", *_GETTERS) if not callable(getattr(module, n, None))]:
            raise UsageError(
                f"The problem {self.path} does not define {' or '.join(missing)}. It needs Model, "
                "get_inputs and get_init_inputs."
            )
        return Instance(module)

    def globals_of(self, instance: Instance) -> dict[str, Any]:
        """The module-level values that the model's own code reads."""
        found = {name: value for name, value in vars(instance.module).items() if name in self._read}
        return {n: v for n, v in found.items() if not (ismodule(v) or isroutine(v))}

    def fault(self, error: BaseException) -> UsageError:
        message = " ".join(str(error).split())[:300]
        return UsageError(
            f"The problem {self.path} raised {type(error).__name__}: {message}"
            f"{line_of(error, self._file)}"
        )


def _holds_sizes(node: ast.stmt) -> bool:
    """An assignment, one of the two functions, or a class of settings with no methods."""
    if isinstance(node, ast.ClassDef):
        return not any(isinstance(part, ast.FunctionDef) for part in node.body)
    is_getter = isinstance(node, ast.FunctionDef) and node.name in _GETTERS
    return is_getter or isinstance(node, ast.Assign | ast.AnnAssign)


def _globals_read(node: ast.AST) -> set[str]:
    """The names that a class or a function reads, but for its arguments and local variables."""
    parts = node.body if isinstance(node, ast.ClassDef) else [node]
    found: set[str] = set()
    for part in parts:
        names = [n for n in ast.walk(part) if isinstance(n, ast.Name)]
        local = {n.id for n in names if isinstance(n.ctx, ast.Store)}
        local |= {n.arg for n in ast.walk(part) if isinstance(n, ast.arg)}
        found |= {n.id for n in names} - local
        defaults = getattr(getattr(part, "args", None), "defaults", [])
        found |= {n.id for value in defaults for n in ast.walk(value) if isinstance(n, ast.Name)}
    return found


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """A problem's code runs hundreds of times, so what it prints is dropped."""
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, torch.Tensor):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    is_nested = isinstance(value, dict | list | tuple)
    return [tensor for item in items for tensor in tensors_in(item)] if is_nested else []
