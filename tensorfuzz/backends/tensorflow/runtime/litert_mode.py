"""Running a function on LiteRT's interpreter. `staging` says what a mode is."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tensorfuzz.backends.tensorflow.runtime.modes import input_specs


def _flatbuffer(function: Any, specs: list, attributes: dict[str, Any]) -> bytes:
    concrete = function.get_concrete_function(*specs)
    for x in (*concrete.inputs, *concrete.outputs):
        if x.dtype.name.startswith(("bfloat16", "float8")):
            raise NotImplementedError(f"LiteRT has no NumPy form for the dtype {x.dtype.name}")
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function)
    # With SELECT_TF_OPS, what LiteRT lacks would run on TensorFlow's kernels.
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    for name, value in attributes.items():
        if not hasattr(converter, name):
            raise TypeError(f"TFLiteConverter has no attribute {name!r}")
        setattr(converter, name, value)
    return bytes(converter.convert())


def _invoke(interpreter: Any, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
    inputs = interpreter.get_input_details()
    for detail in inputs:
        interpreter.resize_tensor_input(detail["index"], arrays[detail["name"]].shape, strict=True)
    interpreter.allocate_tensors()
    # The interpreter can neither set nor get a tensor with no elements.
    for detail in inputs:
        if arrays[detail["name"]].size:
            interpreter.set_tensor(detail["index"], arrays[detail["name"]])
    interpreter.invoke()
    return [
        np.asarray(interpreter.get_tensor(detail["index"]))
        if detail["shape"].all()
        else np.empty(detail["shape"], detail["dtype"])
        for detail in interpreter.get_output_details()
    ]


def to_litert(
    graph: Callable,
    examples: list,
    free: list[bool],
    folder: Path,
    xnnpack: bool = True,
    **attributes: Any,
) -> tuple:
    """Without `xnnpack`, LiteRT's own kernels run every op. `attributes` are the converter's."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    from ai_edge_litert.schema_py_generated import ModelT

    specs = input_specs(examples, free)
    content = _flatbuffer(tf.function(graph), specs, attributes)
    (folder / "model.tflite").write_bytes(content)
    model = ModelT.InitFromPackedBuf(content, 0)
    if not (examples or model.subgraphs[0].operators):
        raise NotImplementedError("the converter folded it all, with TensorFlow's kernels")
    kernels = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    @cache
    def interpreter() -> Any:
        return Interpreter(
            model_content=content, num_threads=1, experimental_op_resolver_type=kernels
        )

    def run(*inputs: Any) -> list:
        arrays = {spec.name: np.asarray(x) for spec, x in zip(specs, inputs)}
        try:
            return [tf.constant(array) for array in _invoke(interpreter(), arrays)]
        except Exception:
            # An interpreter that has failed repeats that error in each later one.
            interpreter.cache_clear()
            raise

    return run, model
