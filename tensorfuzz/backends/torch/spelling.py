"""How scripts write PyTorch."""

from __future__ import annotations

from tensorfuzz.backends.openvino_spelling import on_openvino
from tensorfuzz.backends.source import literal
from tensorfuzz.backends.spelling import (
    Differentiated,
    Differentiation,
    Graph,
    Spelling,
    Staged,
    Unspelled,
    as_tuple,
    indented,
)
from tensorfuzz.backends.torch_like.spelling import Autograd, grad_function

_AUTOGRAD = Autograd("{}.requires_grad", grad_function("torch.autograd.grad"))


def _forward(asked: Differentiation) -> Differentiated:
    suffixes = range(len(asked.outputs)) if len(asked.outputs) > 1 else [""]
    primals, pushed = ([f"{stem}{n}" for n in suffixes] for stem in ("primal", "jvp"))
    inside = [f"{x} = forward_ad.make_dual({x}, {v})" for x, v in zip(asked.leaves, asked.tangents)]
    inside += asked.statements
    for primal, tangent, output in zip(primals, pushed, asked.outputs):
        inside.append(f"{primal}, {tangent} = forward_ad.unpack_dual({output})")
    return Differentiated(["with forward_ad.dual_level():", *indented(inside)], pushed, primals)


def _differentiate(asked: Differentiation) -> Differentiated:
    if asked.kind == "forward":
        return _forward(asked)
    if asked.kind != "reverse_over_forward":
        return _AUTOGRAD(asked)
    forward, leaves, names = _forward(asked), asked.names("leaf_"), asked.names("dd")
    lines = [f"{', '.join(leaves)} = {', '.join(asked.leaves)}", *forward.lines]
    lines += _AUTOGRAD.pull_back(
        names, forward.derivatives, leaves, asked.upstream, may_be_none=asked.may_be_none
    )
    return Differentiated(lines, names, forward.outputs)


def _compile(graph: Graph) -> Staged:
    graph.require(
        options=graph.options.keys() - {"freezing", "up_to", "without"},
        free=not (graph.writes or graph.differentiated),
    )
    options = dict(graph.options)
    arguments = ["f", "fullgraph=True"]
    arguments += ["dynamic=True"] * (options.pop("dynamic", False) is True)
    arguments += [f"options={literal(options)}"] * bool(options)
    compiled = f"torch.compile({', '.join(arguments)})"
    if not graph.free:
        return Staged(compiled)
    lines = [f"model = {compiled}"]
    for name in graph.free:
        lines.append(f"doubled_{name} = torch.cat([{name}, {name}])")
        lines.append(f"torch._dynamo.maybe_mark_dynamic(doubled_{name}, 0)")
    first = ", ".join("doubled_" * (name in graph.free) + name for name in graph.inputs)
    return Staged("model", [*lines, f"model({first})  # It is built for another batch size."])


def _examples(graph: Graph) -> str:
    graph.require()
    return as_tuple(f"{name}.clone()" if graph.writes else name for name in graph.inputs)


def _model(graph: Graph) -> str:
    parameters = ", ".join(["self", *graph.inputs])
    forward = [f"def forward({parameters}):", f"    return f({graph.arguments})"]
    return "\n".join(["class Model(torch.nn.Module):", *indented(forward)])


def _jit(graph: Graph) -> Staged:
    examples = _examples(graph)
    lines = [
        f"traced = torch.jit.trace(f, {examples}, check_trace=False)",
        "loaded = torch.jit.load(io.BytesIO(traced.save_to_buffer()))",
        "for _ in range(2):  # The optimised graph runs from the third call.",
        f"    loaded({examples[1:-1].rstrip(',')})",
    ]
    return Staged("loaded", lines)


def _export(graph: Graph) -> Staged:
    program = f"torch.export.export(Model(), {_examples(graph)})"
    lines = [_model(graph), "saved = io.BytesIO()", f"torch.export.save({program}, saved)"]
    return Staged("torch.export.load(saved).module()", lines)


def _onnx(graph: Graph) -> Staged:
    if graph.writes:
        raise Unspelled
    program = f"torch.export.export(Model(), {_examples(graph)})"
    line = f"model = torch.onnx.export({program}, verbose=False)  # A call runs onnxruntime."
    return Staged("model", [_model(graph), line], gives_sequence=True)


def _openvino(graph: Graph) -> Staged:
    if graph.writes:
        raise Unspelled
    lines = [_model(graph), f"program = torch.export.export(Model(), {_examples(graph)})"]
    results = ["return [torch.from_numpy(y) for y in compiled(feeds).to_tuple()]"]
    return on_openvino(graph, lines, "program", results)


SPELLING = Spelling(
    namespace="torch",
    constructor="torch.tensor",
    inferred=("bool", "int64", "float32", "complex64"),
    permute="{tensor}.permute({axes})",
    expand="{tensor}.expand({shape})",
    address="{}.untyped_storage().data_ptr()",
    imports={"forward_ad": "from torch.autograd import forward_ad"},
    leaf="{name} = {tensor}.requires_grad_()",
    differentiate=_differentiate,
    modes={
        "compile": _compile,
        "jit": _jit,
        "export": _export,
        "onnx": _onnx,
        "openvino": _openvino,
    },
    inner_constants=("compile",),
)
