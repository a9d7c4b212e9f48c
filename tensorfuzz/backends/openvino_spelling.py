"""How short scripts run a model on OpenVINO, whichever framework it comes from."""

from __future__ import annotations

from tensorfuzz.backends.openvino_session import OPENVINO_EXACT
from tensorfuzz.backends.spelling import Graph, Staged, indented

_IMPORT = "sys.modules['openvino_telemetry'] = None  # Keeps telemetry off.\nimport openvino as ov"


def on_openvino(graph: Graph, before: list[str], arguments: str, tensor: str) -> Staged:
    """`arguments` are those of `convert_model`, and `tensor` makes a tensor of an array."""
    arrays = ", ".join(f"{name}.numpy()" for name in graph.inputs)
    run = f"return [{tensor}(y) for y in compiled([{arrays}]).to_tuple()]"
    lines = [
        *before,
        _IMPORT,
        f"model = ov.convert_model({arguments})",
        f"compiled = ov.compile_model(model, 'CPU', {OPENVINO_EXACT})",
        "\n".join([f"def converted({graph.arguments}):", *indented([run])]),
    ]
    return Staged("converted", lines, gives_sequence=True)
