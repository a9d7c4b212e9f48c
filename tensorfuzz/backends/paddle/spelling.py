"""How scripts write Paddle."""

from __future__ import annotations

from tensorfuzz.backends.spelling import Graph, Spelling, Staged, Unspelled, indented
from tensorfuzz.backends.torch_like.spelling import Autograd, grad_function


def _to_static(graph: Graph) -> Staged:
    graph.require(free=not graph.differentiated)
    # Paddle rewrites an assignment in `f`, and its gradient then differs from a worker's.
    if graph.assigns and graph.differentiated:
        raise Unspelled
    specs = ", ".join(
        f"paddle.static.InputSpec({graph.shape(name, -1)}, {tensor.dtype!r})"
        for name, tensor in graph.inputs.items()
    )
    signature = f"input_spec=[{specs}], " * bool(graph.free)
    return Staged(f"paddle.jit.to_static(f, {signature}full_graph=True)")


def _static(graph: Graph) -> Staged:
    graph.require(free=True)
    if graph.differentiated:
        raise Unspelled
    data = ", ".join(
        f"paddle.static.data({name!r}, {graph.shape(name, -1)}, {tensor.dtype!r})"
        for name, tensor in graph.inputs.items()
    )
    arrays = ", ".join(f"{name!r}: {name}.numpy()" for name in graph.inputs)
    body = [
        "paddle.enable_static()",
        "with paddle.static.program_guard(graph := paddle.static.Program()):",
        f"    result = paddle.utils.flatten(f({data}))",
        f"result = paddle.static.Executor('cpu').run(graph, {{{arrays}}}, result)",
        "paddle.disable_static()",
        "return [paddle.to_tensor(array) for array in result]",
    ]
    definition = "\n".join([f"def converted({graph.arguments}):", *indented(body)])
    return Staged("converted", [definition], gives_sequence=True)


SPELLING = Spelling(
    namespace="paddle",
    constructor="paddle.to_tensor",
    inferred=("bool", "int64", "float32"),
    readable="{}.numpy()",
    readable_foreign="{}.astype('float32').numpy()",
    leaf="{name} = {tensor}\n{name}.stop_gradient = False",
    differentiate=Autograd("not {}.stop_gradient", grad_function("paddle.grad")),
    modes={"to_static": _to_static, "static": _static},
)
