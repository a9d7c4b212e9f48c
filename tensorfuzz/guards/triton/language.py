"""Repairs where Triton's interpreter gives a kernel Python's meaning, and not the compiler's."""

from __future__ import annotations

import ast
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorfuzz.guards.triton.libdevice import call_libdevice
from tensorfuzz.guards.triton.patching import Patches

# The interpreter's cache of rewritten kernels while the repairs are on.
_REWRITTEN: dict[Any, Any] = {}
_NUMPY_DTYPES: dict[str, Any] = {}


class StaticAssertion(AssertionError):
    """The compiler would refuse the kernel, and the autotuner pass over this configuration."""


def _tensors_among(values: Any) -> list:
    import triton.language as tl

    return [value for value in values if isinstance(value, tl.tensor)]


def _loop_counters(make_range: Callable[..., Any], *bounds: Any, **hints: Any) -> Iterator[Any]:
    """Tensors, of 64 bits if any bound has them."""
    import triton.language as tl
    from triton.runtime.interpreter import TensorHandle

    counts = make_range(*bounds, **hints)
    is_wide = any(bound.dtype.int_bitwidth == 64 for bound in _tensors_among(bounds))
    dtype = tl.int64 if is_wide or max(abs(counts.start), abs(counts.stop)) >= 2**31 else tl.int32
    for count in counts:
        yield tl.tensor(TensorHandle(np.array([count], dtype.name), dtype), dtype)


def _and_or(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """Only a constant ends the evaluation early. Tensors are combined element by element."""
    tensors = []
    for operand in operands:
        if _tensors_among([value := operand()]):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    if not tensors:
        return value
    return functools.reduce(lambda a, b: a.logical_and(b) if is_and else a.logical_or(b), tensors)


def _negation(value: Any) -> Any:
    return value == 0 if _tensors_among([value]) else not value


def _extreme(builtin: Callable[..., Any], *values: Any, **options: Any) -> Any:
    import triton.language as tl

    if not _tensors_among(values):
        return builtin(*values, **options)
    each = tl.minimum if builtin is min else tl.maximum
    return functools.reduce(functools.partial(each, **options), values)


def _static_assert(condition: Any, msg: str = "") -> None:
    if not condition:
        raise StaticAssertion(msg or "a static_assert failed")


def _callee(function: Any) -> Any:
    """What a kernel calls in place of `function`, which it may have imported by name."""
    import triton.language as tl
    from triton.runtime.interpreter import interpreter_semantic

    if function is min or function is max:
        return functools.partial(_extreme, function)
    if function is tl.static_assert:
        return _static_assert
    module = getattr(function, "__module__", None) or ""
    if module.startswith("triton.") and module.endswith(".libdevice"):
        return functools.partial(call_libdevice, function.__name__)
    if module.startswith("triton.") and tl.core.is_builtin(function):
        return functools.partial(function, _semantic=interpreter_semantic)
    return function


_KERNEL_HELPERS = {"callee": _callee, "loop": _loop_counters, "and_or": _and_or, "not": _negation}


def _helper_call(name: str, like: ast.AST, *args: Any, keywords: Any = ()) -> Any:
    helper = ast.parse(f"interpreter_semantic.helpers[{name!r}]", mode="eval").body
    for node in ast.walk(helper):
        ast.copy_location(node, like)
    return ast.copy_location(ast.Call(helper, list(args), list(keywords)), like)


class _Rewriter(ast.NodeTransformer):
    """Runs ahead of the interpreter's own rewriting of a kernel."""

    def visit_FunctionDef(self, node: Any) -> Any:
        node.body = [self.visit(statement) for statement in node.body]
        return node

    def visit_Call(self, node: Any) -> Any:
        self.generic_visit(node)
        node.func = _helper_call("callee", node, node.func)
        return node

    def visit_For(self, node: Any) -> Any:
        source = node.iter
        counts = isinstance(source, ast.Call) and ast.unparse(source.func).split(".")[-1] == "range"
        self.generic_visit(node)
        if counts:
            node.iter = _helper_call(
                "loop", source, source.func, *source.args, keywords=source.keywords
            )
        return node

    def visit_BoolOp(self, node: Any) -> Any:
        nothing = ast.arguments([], [], None, [], [], None, [])
        operands = (ast.Lambda(nothing, self.visit(value)) for value in node.values)
        return _helper_call("and_or", node, ast.Constant(isinstance(node.op, ast.And)), *operands)

    def visit_UnaryOp(self, node: Any) -> Any:
        self.generic_visit(node)
        return _helper_call("not", node, node.operand) if isinstance(node.op, ast.Not) else node


def _argument_of_kernel(convert: Callable[[Any], Any], value: Any) -> Any:
    """A float is a float32 tensor, unless `_launch_repaired` has marked it as a wider one."""
    import triton.language as tl
    from triton.runtime.interpreter import TensorHandle

    if not isinstance(value, float):
        return convert(value)
    dtype, stored = (tl.float64, float) if isinstance(value, _Float64) else (tl.float32, "float32")
    return tl.tensor(TensorHandle(np.array([value], stored), dtype), dtype)


class _Float64(float):
    pass


def _launch_repaired(launch: Callable[..., Any], executor: Any, *args: Any, **kwargs: Any) -> Any:
    import triton.language as tl
    from triton.runtime import interpreter

    named = dict(zip(executor.arg_names, args)) | kwargs
    for name, annotation in executor.fn.__annotations__.items():
        if isinstance(named.get(name), float) and str(annotation).endswith(("fp64", "float64")):
            named[name] = _Float64(named[name])
    # The compiler gives a grid function Python's own numbers, and takes a list for a grid.
    if callable(executor.grid):
        defaults = zip(reversed(executor.arg_names), reversed(executor.fn.__defaults__ or ()))
        executor.grid = executor.grid(dict(defaults) | named)
    executor.grid = tuple(map(int, executor.grid))
    scopes: dict[object, Any] = {}

    def patch_once(patch: Callable[[Any], Any], function: Any) -> Any:
        # The interpreter does this at each call of a device function, which is most of its time.
        if (key := id(function.__globals__)) not in scopes:
            scopes[key] = patch(function)
            # In older versions this calls int() on an array, which NumPy 2.4 refuses.
            tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
        return scopes[key]

    with Patches() as patches:
        patches.wrap(interpreter, "_patch_lang", patch_once)
        return launch(executor, **named)


def _numpy_dtype(look_up: Callable[[Any], Any], dtype: Any) -> Any:
    """The interpreter builds its table anew for each value, which is a tenth of its time."""
    name = "pointer" if dtype.scalar.is_ptr() else dtype.scalar.name
    if name not in _NUMPY_DTYPES:
        _NUMPY_DTYPES[name] = look_up(dtype)
    return _NUMPY_DTYPES[name]


@functools.cache
def _interpreted(function: Callable[..., Any]) -> Any:
    from triton.runtime.interpreter import InterpretedFunction

    return InterpretedFunction(function)


def repair_language(patches: Patches) -> None:
    from triton.runtime import JITFunction, interpreter

    builder, transformer = interpreter.interpreter_builder, interpreter.ASTTransformer
    patches.put(interpreter.interpreter_semantic, "helpers", _KERNEL_HELPERS)
    patches.put(interpreter.InterpretedFunction, "rewritten_fn", _REWRITTEN)
    patches.put(
        transformer, "visit_Module", lambda own, tree: own.generic_visit(_Rewriter().visit(tree))
    )
    # Triton's own library is not interpreted if it was imported before TRITON_INTERPRET was set.
    patches.put(JITFunction, "__call__", lambda own, *a, **k: _interpreted(own.fn)(*a, **k))
    patches.wrap(interpreter, "_implicit_cvt", _argument_of_kernel)
    patches.wrap(interpreter.GridExecutor, "__call__", _launch_repaired)
    patches.wrap(interpreter, "_get_np_dtype", _numpy_dtype)
    # Outside Triton's debug mode, these checks are computed and never looked at.
    patches.put(builder, "options", dataclasses.replace(builder.options, sanitize_overflow=False))
