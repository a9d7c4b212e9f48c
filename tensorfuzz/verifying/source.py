"""Running a problem's or a candidate's file, on the CPU even if it was written for CUDA."""

from __future__ import annotations

import ast
import random
import re
import sys
import traceback
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import torch

_CUDA = re.compile(r"cuda(:\d*)?")
# What takes the place of each of these functions of `torch.cuda`.
_STAND_INS = {
    "is_available": "True",
    "synchronize": "None",
    "empty_cache": "None",
    "set_device": "None",
    "current_device": "'cpu'",
    "device": "__import__('contextlib').nullcontext()",
    "device_of": "__import__('contextlib').nullcontext()",
}


class OnTheCpu(ast.NodeTransformer):
    """Makes the CPU pass for a CUDA device. Only the one file changes, and no library."""

    changed = False

    def _instead(self, node: ast.AST, new: ast.AST) -> ast.AST:
        self.changed = True
        for part in ast.walk(new):
            ast.copy_location(part, node)
        return new

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_device = isinstance(node.value, str) and _CUDA.fullmatch(node.value)
        return self._instead(node, ast.Constant("cpu")) if is_device else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        is_device = len(node.values) == 2 and getattr(node.values[0], "value", "") == "cuda:"
        return self._instead(node, ast.Constant("cpu")) if is_device else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "is_cuda" and isinstance(node.ctx, ast.Load):
            node.attr, self.changed = "is_cpu", True
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(function := node.func, ast.Attribute):
            return node
        if function.attr == "cuda":
            function.attr, node.args, node.keywords, self.changed = "cpu", [], [], True
        elif function.attr in _STAND_INS and ast.unparse(function.value) == "torch.cuda":
            return self._instead(node, ast.parse(_STAND_INS[function.attr], mode="eval").body)
        return node


def compiled(tree: ast.Module, path: Path) -> CodeType:
    return compile(ast.fix_missing_locations(tree), str(path), "exec", dont_inherit=True)


def run_module(code: CodeType, name: str, **given: Any) -> ModuleType:
    """The module, which is left in `sys.modules`. It may import the files beside it."""
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(given, __file__=code.co_filename)
    if (folder := str(Path(code.co_filename).parent)) not in sys.path:
        sys.path.append(folder)
    exec(code, vars(module))
    return module


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # `torch.manual_seed` also visits every kind of device, which is a hundred times slower.
    torch.default_generator.manual_seed(seed)


def line_of(error: BaseException, path: Path) -> str:
    """The last line of this file that an exception passed through, as " (line 3: ...)"."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return f" (line {frames[-1].lineno}: {(frames[-1].line or '')[:100]})" if frames else ""
