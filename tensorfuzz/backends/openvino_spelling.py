"""How short scripts run a model on OpenVINO, whichever framework it comes from."""

from __future__ import annotations

from tensorfuzz.backends.openvino_session import OPENVINO_PROPERTIES
from tensorfuzz.backends.spelling import Graph, Staged, indented

_IMPORT = "sys.modules['openvino_telemetry'] = None  # Keeps telemetry off.\nimport openvino as ov"


def on_openvino(graph: Graph, before: list[str], source: str, results: list[str]) -> Staged:
    """`before` defines the model `source`. `results` runs `compiled` on `feeds`, and returns."""
    shapes = {name: graph.shape(name, -1) for name in graph.inputs}
    reshape = f"model.reshape({{i: {shapes}[name] for i, name in enumerate(fed)}})"
    arrays = ", ".join(f"{name!r}: {name}" for name in graph.inputs)
    run = [
        f"feeds = [np.array({{{arrays}}}[name].numpy()) for name in fed]",
        *results,
    ]
    lines = [
        *before,
        _IMPORT,
        f"model = ov.convert_model({source})",
        f"fed = [min(i.names.intersection({list(shapes)})) for i in model.inputs]",
        *[reshape] * bool(shapes),
        "folder = tempfile.TemporaryDirectory()",
        "ov.save_model(model, folder.name + '/model.xml', compress_to_fp16=False)",
        f"properties = {OPENVINO_PROPERTIES}",
        "compiled = ov.compile_model(folder.name + '/model.xml', 'CPU', properties)",
        "\n".join([f"def converted({graph.arguments}):", *indented(run)]),
    ]
    return Staged("converted", lines, gives_sequence=True)
