"""How scripts write TensorFlow."""

from __future__ import annotations

from collections.abc import Sequence

from tensorfuzz.backends.openvino_spelling import on_openvino
from tensorfuzz.backends.source import literal
from tensorfuzz.backends.spelling import (
    Differentiated,
    Differentiation,
    Graph,
    Spelling,
    Staged,
    Unspelled,
    indented,
    one_or_list,
)


def _taped(
    asked: Differentiation,
    tape: str,
    statements: Sequence[str],
    outputs: Sequence[str],
    seeds: Sequence[str],
    names: Sequence[str],
) -> list[str]:
    leaves = one_or_list(asked.leaves)
    arguments = [one_or_list(outputs), leaves, one_or_list(seeds)]
    arguments += ["unconnected_gradients='zero'"] * (asked.may_be_none or len(names) > 1)
    gradients = f"{tape}.gradient({', '.join(arguments)})"
    # The gradient of a gather is an IndexedSlices.
    if not asked.is_elementwise:
        dense = "map(tf.convert_to_tensor, {})" if len(names) > 1 else "tf.convert_to_tensor({})"
        gradients = dense.format(gradients)
    return [
        f"with tf.GradientTape() as {tape}:",
        *indented([f"{tape}.watch({leaves})", *statements]),
        f"{', '.join(names)} = {gradients}",
    ]


def _differentiate(asked: Differentiation) -> Differentiated:
    if asked.kind == "forward":
        pairs = f"{one_or_list(asked.leaves)}, {one_or_list(asked.tangents)}"
        head = f"with tf.autodiff.ForwardAccumulator({pairs}) as accumulator:"
        zero = ", unconnected_gradients='zero'" * asked.may_be_none
        pushed = [f"accumulator.jvp({output}{zero})" for output in asked.outputs]
        return Differentiated([head, *indented(asked.statements)], pushed)
    first, second = asked.names("d"), asked.names("dd")
    lines = _taped(asked, "tape", asked.statements, asked.outputs, asked.upstream, first)
    if asked.kind == "reverse":
        return Differentiated(lines, first)
    if asked.kind == "second":
        return Differentiated(_taped(asked, "outer", lines, first, asked.tangents, second), second)
    raise Unspelled


def _signature(graph: Graph) -> str:
    specs = (
        f"tf.TensorSpec({graph.shape(name, None)}, tf.{tensor.dtype}, {name!r})"
        for name, tensor in graph.inputs.items()
    )
    return f"[{', '.join(specs)}]"


def _function(graph: Graph, *arguments: str) -> Staged:
    graph.require(free=True)
    signature = [f"input_signature={_signature(graph)}"] * bool(graph.free)
    return Staged(f"tf.function({', '.join(['f', *arguments, *signature])})")


def _saved_model(graph: Graph) -> Staged:
    graph.require(free=True)
    lines = [
        "module = tf.Module()",
        f"module.f = tf.function(f, input_signature={_signature(graph)})",
        "with tempfile.TemporaryDirectory() as folder:",
        "    tf.saved_model.save(module, folder, signatures={})",
        "    loaded = tf.saved_model.load(folder)",
    ]
    return Staged("loaded.f", lines)


def _onnx(graph: Graph) -> Staged:
    graph.require(options=["opset"], free=True)
    arguments = ["tf.function(f)", _signature(graph)]
    arguments += [f"opset={literal(opset)}" for opset in graph.options.values()]
    arrays = ", ".join(f"{name!r}: {name}" for name in graph.inputs)
    feeds = f"{{i.name: np.asarray({{{arrays}}}[i.name]) for i in session.get_inputs()}}"
    run = [f"feeds = {feeds}", "return [tf.constant(y) for y in session.run(None, feeds)]"]
    lines = [
        f"model, _ = tf2onnx.convert.from_function({', '.join(arguments)})",
        "session = onnxruntime.InferenceSession(model.SerializeToString())",
        "\n".join([f"def converted({graph.arguments}):", *indented(run)]),
    ]
    return Staged("converted", lines, gives_sequence=True)


def _concrete(graph: Graph) -> str:
    return f"concrete = tf.function(f).get_concrete_function({_signature(graph)[1:-1]})"


def _litert(graph: Graph) -> Staged:
    graph.require(options=["xnnpack"])
    # The interpreter cannot be given an empty tensor in the usual way.
    if not all(tensor.values.size for tensor in graph.inputs.values()):
        raise Unspelled
    arguments = ["model_content=converter.convert()"]
    if not graph.options.get("xnnpack", True):
        kernels = "litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES"
        arguments.append(f"experimental_op_resolver_type={kernels}")
    run = ["interpreter.allocate_tensors()"]
    run += [
        f"interpreter.set_tensor(interpreter.get_input_details()[{place}]['index'], {name})"
        for place, name in enumerate(graph.inputs)
    ]
    run += [
        "interpreter.invoke()",
        "details = interpreter.get_output_details()",
        "return [tf.constant(interpreter.get_tensor(y['index'])) for y in details]",
    ]
    lines = [
        _concrete(graph),
        # With a module as its owner, the converter would put inputs and outputs in another order.
        "converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], concrete)",
        f"interpreter = litert.Interpreter({', '.join(arguments)})",
        "\n".join([f"def converted({graph.arguments}):", *indented(run)]),
    ]
    return Staged("converted", lines, gives_sequence=True)


def _openvino(graph: Graph) -> Staged:
    graph.require(free=True)
    results = [
        "named = dict(zip([y.friendly_name for y in model.results], compiled(feeds).to_tuple()))",
        "return [tf.constant(named[y.name]) for y in concrete.outputs]",
    ]
    return on_openvino(graph, [_concrete(graph)], "concrete", results)


SPELLING = Spelling(
    namespace="tf",
    constructor="tf.constant",
    inferred=("bool", "float32"),
    reshape="tf.reshape({tensor}, {shape})",
    readable="{}.numpy()",
    imports={name: f"import {name}" for name in ("onnxruntime", "tf2onnx")}
    | {"litert": "from ai_edge_litert import interpreter as litert"},
    differentiate=_differentiate,
    modes={
        "function": _function,
        "xla": lambda graph: _function(graph, "jit_compile=True"),
        "savedmodel": _saved_model,
        "onnx": _onnx,
        "litert": _litert,
        "openvino": _openvino,
    },
    inner_constants=("function", "xla", "onnx", "litert", "openvino"),
)
