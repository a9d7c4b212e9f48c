"""PyTorch's compiler, tracer and exporters. `staging` says what a mode is."""

import contextlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from tensorfuzz.backends.onnx_session import onnx_session
from tensorfuzz.backends.staging import fresh_copy
from tensorfuzz.backends.torch.runtime.passes import leaving_out, watch_rewrites


def as_constant(tensor: Any) -> Callable:
    return lambda: tensor


def as_literal(tensor: Any) -> Callable:
    """torch.compile makes an input of any tensor that it finds, unless it is spelled out."""
    values, shape = tensor.flatten().tolist(), tuple(tensor.shape)
    dtype, device = tensor.dtype, tensor.device
    return lambda: torch.tensor(values, dtype=dtype, device=device).reshape(shape)


def doubled(tensor: Any) -> Any:
    return torch.cat([tensor.detach()] * 2).requires_grad_(tensor.requires_grad)


def _copy_of(tensor: Any) -> Any:
    """Building a graph runs the op, which may update its input in place."""
    return tensor.detach().clone().requires_grad_(tensor.requires_grad)


def as_parameter(tensor: Any) -> Callable:
    """A weight that inductor may fold into its graph, under the option `freezing`."""
    parameter = torch.nn.Parameter(tensor.detach(), requires_grad=False)
    return lambda: parameter


def inductor(
    graph: Callable,
    examples: list,
    free: list[bool],
    dynamic: bool | str = False,
    up_to: str | None = None,
    without: str | None = None,
    **options: Any,
) -> Callable:
    """`dynamic` is True for all dims, or "auto" for those that change between calls.

    `up_to` names a backend of torch.compile that stops short of inductor, and `without` a graph
    pass to leave out. Other options are keys of inductor's configuration.
    """
    ran = []
    watch_rewrites()

    def backend(module: Any, inputs: list) -> Callable:
        from torch._inductor.compile_fx import compile_fx

        if up_to:
            kernels = torch._dynamo.lookup_backend(up_to)(module, inputs)
        else:
            kernels = compile_fx(module, inputs, config_patches=options)

        def counted(*tensors: Any) -> Any:
            ran.append(kernels)
            return kernels(*tensors)

        return counted

    dims = None if dynamic == "auto" else dynamic
    compiled = torch.compile(fresh_copy(graph), backend=backend, fullgraph=True, dynamic=dims)

    def call(*inputs: Any) -> Any:
        with contextlib.ExitStack() as scope:
            if options.get("freezing"):
                # Dynamo must know of it too, and it only holds for inference.
                scope.enter_context(torch._inductor.config.patch(freezing=True))
                scope.enter_context(torch.no_grad())
            if without:
                scope.enter_context(leaving_out(without))
            return compiled(*inputs)

    def run(*inputs: Any) -> Any:
        if any(free) and not ran:
            first = [x if is_free else _copy_of(x) for x, is_free in zip(examples, free)]
            for example in (x for x, is_free in zip(first, free) if is_free):
                torch._dynamo.maybe_mark_dynamic(example, 0)
            call(*first)
        before = len(ran)
        outputs = call(*inputs)
        if len(ran) == before:
            raise NotImplementedError("torch.compile ran it eagerly")
        del ran[:-1]
        return outputs

    return run


def _as_module(graph: Callable) -> Any:
    class Graph(torch.nn.Module):
        def forward(self, *inputs: Any) -> Any:
            return graph(*inputs)

    return Graph().eval()


def exported_program(graph: Callable, examples: list, free: list[bool], **options: Any) -> Any:
    dims = tuple({0: torch.export.Dim.DYNAMIC} if is_free else None for is_free in free)
    shapes = (dims,) if any(free) else None
    copies = tuple(map(_copy_of, examples))
    return torch.export.export(_as_module(graph), copies, dynamic_shapes=shapes, **options)


def export_and_load(
    graph: Callable, examples: list, free: list[bool], folder: Path, **options: Any
) -> tuple:
    torch.export.save(exported_program(graph, examples, free, **options), folder / "model.pt2")
    program = torch.export.load(folder / "model.pt2")
    return program.module(), program


def _with_parameters(graph: Callable, examples: list) -> Any:
    """The tracer refuses a parameter that its module does not own, so a first call finds them."""
    found = {}

    def note(layer: Any, _: Any) -> None:
        found.update({id(p): p for p in layer.parameters() if isinstance(p, torch.nn.Parameter)})

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        graph(*map(_copy_of, examples))
    module = _as_module(graph)
    module.used = torch.nn.ParameterList(p for p in found.values() if not p.is_meta)
    return module


def trace_and_load(graph: Callable, examples: list, free: list[bool], folder: Path) -> tuple:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        traced = torch.jit.trace(
            _with_parameters(graph, examples), tuple(map(_copy_of, examples)), check_trace=False
        )
    for warning in caught:
        # The tracer's way to say that the graph holds only for the values that it saw.
        # PyTorch's own functions raise it from their checks of sizes, and it ignores those too.
        # Its initialisers are plain loops over those sizes, like a user's.
        is_own = warning.filename.startswith(torch.__path__[0])
        is_own = is_own and warning.filename != torch.nn.init.__file__
        if "might cause the trace to be incorrect" in str(warning.message) and not is_own:
            raise NotImplementedError(str(warning.message))
    torch.jit.save(traced, folder / "model.pt")
    loaded = torch.jit.load(folder / "model.pt")
    # The first two calls only profile; the optimised graph runs from the third.
    for _ in range(2):
        loaded(*map(_copy_of, examples))
    return loaded, loaded


def to_onnx(
    graph: Callable,
    examples: list,
    free: list[bool],
    folder: Path,
    optimization: str = "ENABLE_ALL",
    **options: Any,
) -> tuple:
    names = [f"input_{position}" for position in range(len(examples))]
    program = exported_program(graph, examples, free)
    for value in (node.meta.get("val") for node in program.graph.nodes):
        if isinstance(value, torch.Tensor) and (
            value.is_complex() or value.dtype == torch.bfloat16
        ):
            raise NotImplementedError(f"onnxruntime has no NumPy form for {value.dtype}")
    converted = torch.onnx.export(program, input_names=names, verbose=False, **options)
    converted.save(folder / "model.onnx")
    session = onnx_session(folder / "model.onnx", level=optimization)

    def run(*inputs: Any) -> list:
        arrays = session({name: x.numpy(force=True) for name, x in zip(names, inputs)})
        # onnxruntime spells uint64 as unsigned long long, which PyTorch does not know.
        return [torch.from_numpy(array.view(array.dtype.name)) for array in arrays]

    return run, converted.model_proto
