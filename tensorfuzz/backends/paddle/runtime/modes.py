"""Paddle's static graphs, and its saved models. `staging` says what a mode is."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import paddle
from paddle.jit import sot

from tensorfuzz.backends.staging import fresh_copy


def as_constant(tensor: Any) -> Callable:
    array, dtype = tensor.numpy(), tensor.dtype
    if array.itemsize >= 4 or dtype == paddle.bool:
        return lambda: paddle.assign(array)
    # paddle.assign takes no narrower dtype.
    wide = tensor.astype("float32").numpy()
    return lambda: paddle.assign(wide).astype(dtype)


def doubled(tensor: Any) -> Any:
    result = paddle.concat([tensor.detach()] * 2)
    result.stop_gradient = tensor.stop_gradient
    return result


def _specs(examples: list, free: list[bool]) -> list:
    return [
        paddle.static.InputSpec(
            [-1, *x.shape[1:]] if is_free else x.shape,
            x.dtype,
            f"input_{position}",
            x.stop_gradient,
        )
        for position, (x, is_free) in enumerate(zip(examples, free))
    ]


def _by_ast(graph: Callable, examples: list, free: list[bool]) -> Any:
    def static_only(inputs: list) -> Any:
        if paddle.in_dynamic_mode():
            raise NotImplementedError("to_static ran it eagerly")
        return list(graph(*inputs))

    return paddle.jit.to_static(static_only, input_spec=[_specs(examples, free)], full_graph=True)


def _by_sot(graph: Callable) -> Callable:
    def with_proof(inputs: list) -> tuple:
        # `in_sot` is true only where SOT has translated the call.
        return graph(*inputs), sot.psdb.in_sot()

    whole = sot.psdb.check_no_breakgraph(fresh_copy(with_proof))
    translated = paddle.jit.to_static(whole, full_graph=False)

    def run(*inputs: Any) -> Any:
        with sot.utils.min_graph_size_guard(0):
            outputs, was_translated = translated(list(inputs))
        if not was_translated:
            raise NotImplementedError("SOT ran it eagerly")
        return outputs

    return run


def to_static(
    graph: Callable, examples: list, free: list[bool], full_graph: bool = True
) -> Callable:
    """By rewriting the source, or without `full_graph` by simulating the bytecode (SOT)."""
    if not full_graph:
        run = _by_sot(graph)
        if any(free):
            run(*examples)
        return run
    function = _by_ast(graph, examples, free)
    function(examples)
    return lambda *inputs: function(list(inputs))


@contextlib.contextmanager
def _static_mode() -> Iterator[None]:
    paddle.enable_static()
    try:
        yield
    finally:
        paddle.disable_static()


def _in_executor(executor: Any, program: Any, fetches: list, scope: Any) -> Callable:
    names = {op.attrs()["name"] for op in program.global_block().ops if op.name() == "pd_op.data"}

    def run(*inputs: Any) -> list:
        feeds = {f"input_{i}": x.numpy() for i, x in enumerate(inputs) if f"input_{i}" in names}
        with _static_mode():
            arrays = executor.run(program, feeds, fetches, scope=scope)
        return [paddle.to_tensor(array) for array in arrays]

    return run


def _program(graph: Callable, examples: list, free: list[bool]) -> tuple:
    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()):
        feeds = [paddle.static.data(s.name, s.shape, s.dtype) for s in _specs(examples, free)]
        return program, feeds, list(graph(*feeds))


def _executor_for(examples: list) -> Any:
    place = examples[0].place if examples else paddle.CPUPlace()
    return paddle.static.Executor(str(place).removeprefix("Place(").removesuffix(")"))


def static_program(graph: Callable, examples: list, free: list[bool]) -> Callable:
    with _static_mode():
        program, _, fetches = _program(graph, examples, free)
        return _in_executor(_executor_for(examples), program, fetches, paddle.static.Scope())


def save_and_load(graph: Callable, examples: list, free: list[bool], folder: Path) -> tuple:
    paddle.jit.save(_by_ast(graph, examples, free), str(folder / "model"), skip_prune_program=True)
    layer = paddle.jit.load(str(folder / "model"))
    # A loaded layer starts in eval mode, where it records no gradients.
    if not all(x.stop_gradient for x in examples):
        layer.train()

    def run(*inputs: Any) -> list:
        outputs = layer(*inputs)
        return list(outputs) if isinstance(outputs, list | tuple) else [outputs]

    return run, layer.program()


def inference_model(graph: Callable, examples: list, free: list[bool], folder: Path) -> tuple:
    path, scope = str(folder / "model"), paddle.static.Scope()
    with _static_mode(), paddle.static.scope_guard(scope):
        executor = _executor_for(examples)
        program, feeds, fetches = _program(graph, examples, free)
        for op in program.global_block().ops:
            if "batch_norm" in op.name() and not op.attrs()["is_test"]:
                raise NotImplementedError("saving for inference turns training mode off")
        paddle.static.save_inference_model(path, feeds, fetches, executor, program=program)
        loaded, _, fetches = paddle.static.load_inference_model(path, executor)
    return _in_executor(executor, loaded, fetches, scope), loaded
