"""Running a function on OpenVINO, through its TensorFlow frontend."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tensorfuzz.backends.openvino_session import (
    import_openvino,
    openvino_session,
    require_openvino_dtypes,
)
from tensorfuzz.backends.tensorflow.runtime.modes import input_specs


def _dtypes_within(graph_def: Any) -> set[str]:
    """The dtypes that a graph's nodes name, with those in its branches and loop bodies."""
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    values = (value for nodes in bodies for node in nodes for value in node.attr.values())
    return {tf.as_dtype(value.type).name for value in values if value.HasField("type")}


def to_openvino(
    graph: Callable, examples: list, free: list[bool], folder: Path, **properties: Any
) -> tuple:
    specs = input_specs(examples, free)
    concrete = tf.function(graph).get_concrete_function(*specs)
    require_openvino_dtypes(
        _dtypes_within(concrete.graph.as_graph_def()),
        (x.dtype.name for x in (*specs, *concrete.outputs)),
    )
    converted = import_openvino().convert_model(concrete, share_weights=False)
    # The frontend makes a result of every tensor that nothing reads, in the order of their names.
    results = [result.friendly_name for result in converted.results]
    if any(y.name not in results for y in concrete.outputs):
        raise NotImplementedError("the frontend leaves out a constant result")
    places = [results.index(y.name) for y in concrete.outputs]
    shapes = {spec.name: [-1 if side is None else side for side in spec.shape] for spec in specs}
    session, model = openvino_session(converted, shapes, folder, **properties)

    def run(*inputs: Any) -> list:
        arrays = session({spec.name: np.asarray(x) for spec, x in zip(specs, inputs)})
        return [tf.constant(arrays[place]) for place in places]

    return run, model
