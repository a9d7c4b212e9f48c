"""Running an exported program on OpenVINO, through its PyTorch frontend."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch

from tensorfuzz.backends.openvino_session import (
    import_openvino,
    openvino_session,
    require_openvino_dtypes,
)
from tensorfuzz.backends.torch.runtime.modes import exported_program
from tensorfuzz.backends.torch.runtime.tensors import dtype_name


def _dtypes_of(nodes: Iterable) -> set[str]:
    values = (node.meta.get("val") for node in nodes)
    return {dtype_name(value) for value in values if isinstance(value, torch.Tensor)}


def to_openvino(
    graph: Callable, examples: list, free: list[bool], folder: Path, **properties: Any
) -> tuple:
    require_openvino_dtypes((), map(dtype_name, examples))
    program = exported_program(graph, examples, free)
    bodies = [m.graph for m in program.graph_module.modules() if hasattr(m, "graph")]
    # Indices that an op returns and nothing reads are not computed.
    used = (node for body in bodies for node in body.nodes if node.users)
    *_, returned = program.graph.nodes
    require_openvino_dtypes(_dtypes_of(used), _dtypes_of(returned.all_input_nodes))
    names = program.graph_signature.user_inputs
    shapes = {
        name: [-1, *x.shape[1:]] if is_free else list(x.shape)
        for name, x, is_free in zip(names, examples, free)
    }
    converted = import_openvino().convert_model(program, share_weights=False)
    session, model = openvino_session(converted, shapes, folder, **properties)

    def run(*inputs: Any) -> list:
        arrays = session({name: x.numpy(force=True) for name, x in zip(names, inputs)})
        return list(map(torch.from_numpy, arrays))

    return run, model
