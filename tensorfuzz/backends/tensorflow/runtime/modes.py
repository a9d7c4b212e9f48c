"""TensorFlow's graphs, its compiler and its exporters. `staging` says what a mode is."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tensorfuzz.backends.onnx_session import onnx_session
from tensorfuzz.backends.tensorflow.runtime.tables import convert_with_tables


def as_constant(tensor: Any) -> Callable:
    array = tensor.numpy()
    return lambda: tf.constant(array, tensor.dtype)


def as_variable(tensor: Any) -> Callable:
    variable = tf.Variable(tensor, trainable=False)
    return lambda: tf.convert_to_tensor(variable)


def doubled(tensor: Any) -> Any:
    return tf.constant(np.concatenate([tensor.numpy()] * 2))


def input_specs(examples: list, free: list[bool]) -> list:
    return [
        tf.TensorSpec([None, *x.shape[1:]] if is_free else x.shape, x.dtype, f"input_{position}")
        for position, (x, is_free) in enumerate(zip(examples, free))
    ]


def _trace(graph: Callable, examples: list, free: list[bool], **options: Any) -> Any:
    """A concrete function, which is a graph even under `run_functions_eagerly`."""
    return tf.function(graph, **options).get_concrete_function(*input_specs(examples, free))


def function_twice(graph: Callable, examples: list, free: list[bool], **options: Any) -> Callable:
    if tf.config.functions_run_eagerly():
        raise NotImplementedError("tf.function is set to run eagerly")
    function = tf.function(graph, input_signature=input_specs(examples, free), **options)
    function(*examples)
    return function


def xla(graph: Callable, examples: list, free: list[bool], **options: Any) -> Callable:
    return _trace(graph, examples, free, jit_compile=True, **options)


def _in_session(graph: Any, feeds: list, fetches: list) -> Callable:
    session = tf.compat.v1.Session(graph=graph)

    def run(*inputs: Any) -> list:
        arrays = session.run(fetches, {feed: x.numpy() for feed, x in zip(feeds, inputs)})
        return [tf.constant(array) for array in arrays]

    return run


def v1_session(graph: Callable, examples: list, free: list[bool]) -> Callable:
    with tf.Graph().as_default() as built:
        feeds = [tf.compat.v1.placeholder(s.dtype, s.shape) for s in input_specs(examples, free)]
        fetches = list(graph(*feeds))
    if any(isinstance(fetch, bool) for fetch in fetches):
        raise NotImplementedError("in a v1 graph, == and != compare identities and not values")
    return _in_session(built, feeds, fetches)


def freeze(graph: Callable, examples: list, free: list[bool], folder: Path) -> tuple:
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
    from tensorflow.python.grappler.tf_optimizer import OptimizeGraph

    frozen = convert_variables_to_constants_v2(_trace(graph, examples, free))
    feeds, fetches = [x.name for x in frozen.inputs], [y.name for y in frozen.outputs]
    with frozen.graph.as_default():
        meta_graph = tf.compat.v1.train.export_meta_graph()
    # Grappler keeps the nodes of this collection, and is free to rewrite the others.
    meta_graph.collection_def["train_op"].node_list.value.extend(feeds + fetches)
    optimised = OptimizeGraph(tf.compat.v1.ConfigProto(), meta_graph)
    (folder / "frozen.pb").write_bytes(optimised.SerializeToString())
    graph_def = tf.compat.v1.GraphDef.FromString((folder / "frozen.pb").read_bytes())
    with tf.Graph().as_default() as loaded:
        tf.graph_util.import_graph_def(graph_def, name="")
    return _in_session(loaded, feeds, fetches), graph_def


def saved_model(graph: Callable, examples: list, free: list[bool], folder: Path) -> tuple:
    module = tf.Module()
    module.run = tf.function(graph, input_signature=input_specs(examples, free))
    module.weights = list(module.run.get_concrete_function().variables)
    tf.saved_model.save(module, str(folder), signatures={})
    loaded = tf.saved_model.load(str(folder))
    # The closure keeps `loaded` alive, and with it the variables.
    return (lambda *inputs: loaded.run(*inputs)), loaded.run.concrete_functions[
        0
    ].graph.as_graph_def()


def to_onnx(
    graph: Callable,
    examples: list,
    free: list[bool],
    folder: Path,
    fold_constants: bool = True,
    large_model: bool = False,
    optimization: str = "ENABLE_ALL",
    **options: Any,
) -> tuple:
    from unittest.mock import patch

    import tf2onnx

    if any(x.dtype == tf.bfloat16 or x.dtype.is_complex for x in examples):
        raise NotImplementedError("onnxruntime has no NumPy form for bfloat16 or complex inputs")
    specs, path = input_specs(examples, free), folder / "model.onnx"
    with contextlib.ExitStack() as patches:
        # tf2onnx has no switch for folding, which it does before, while and after it converts.
        if not fold_constants:
            patches.enter_context(patch("tf2onnx.tf_loader.tf_optimize", lambda *given: given[2]))
            evaluate = "tf2onnx.tfonnx.compute_const_folding_using_tf"
            patches.enter_context(patch(evaluate, return_value=({}, {})))
            patches.enter_context(patch.dict(tf2onnx.optimizer._optimizers))
            del tf2onnx.optimizer._optimizers["fold_constants"]
        # Its external storage calls a function that NumPy 2 has dropped.
        if large_model:
            patches.enter_context(patch.object(np, "product", np.prod, create=True))
        model, storage = convert_with_tables(
            tf.function(graph), specs, large_model=large_model, **options
        )
    path.write_bytes(model.SerializeToString())
    for name, data in storage.name_to_tensor_data.items() if storage else ():
        (folder / name).write_bytes(data)
    session = onnx_session(path, fold_constants, optimization)

    def run(*inputs: Any) -> list:
        arrays = session({spec.name: np.asarray(x) for spec, x in zip(specs, inputs)})
        return [tf.constant(array) for array in arrays]

    return run, model
