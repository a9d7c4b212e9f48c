"""MLX's compiler. `staging` says what a mode is."""

import io
from collections.abc import Callable
from typing import Any

import mlx.core as mx

from tensorfuzz.backends.staging import REWRITES


def as_constant(tensor: Any) -> Callable:
    return lambda: tensor


def compiled(graph: Callable, examples: list, free: list[bool], **options: Any) -> Callable:
    """`mx.compile`. If that is switched off or finds no g++, it silently runs the function."""
    traces: list[None] = []

    def traced(*inputs: Any) -> Any:
        traces.append(None)
        return graph(*inputs)

    # A function that is first called before the default stream exists is traced a second time.
    mx.default_stream(mx.default_device())
    function = mx.compile(traced, **options)

    def run(*inputs: Any) -> Any:
        outputs = function(*inputs)
        if len(traces) > 1:
            raise NotImplementedError("MLX ran it eagerly: compiling is off, or there is no g++")
        return outputs

    # The first call traces in either case. It computes nothing, since MLX is lazy.
    drawing = io.StringIO()
    mx.export_to_dot(drawing, *function(*examples))
    REWRITES.extend(["fused kernel"] * drawing.getvalue().count('"Compiled'))
    return run


def unfused(function: Callable, *arguments: Any) -> Any:
    """Call one of the functions that `mlx.nn` compiles by itself, without its own compilation.

    That takes g++ a second for each dtype, rank and constant. Inside a graph it is still fused.
    """
    mx.disable_compile()
    try:
        return function(*arguments)
    finally:
        mx.enable_compile()
