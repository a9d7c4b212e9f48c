"""Converting a function to ONNX along with the lookup tables that it reads."""

from typing import Any

import tensorflow as tf


def convert_with_tables(function: Any, specs: list, **options: Any) -> tuple:
    """Like tf2onnx's `from_function`, which would leave each table as an input of the graph."""
    import tf2onnx

    concrete = function.get_concrete_function(*specs)
    resources = [x for x in concrete.captured_inputs if x.dtype == tf.resource]
    if len(resources) <= len(concrete.variables):
        return tf2onnx.convert.from_function(function, specs, **options)
    # These are the steps that tf2onnx's command line takes for a SavedModel.
    feeds = [x.name for x in concrete.inputs[: len(specs)]]
    fetches = [y.name for y in concrete.outputs]
    names = dict(zip(feeds, (spec.name for spec in specs)))
    frozen, tables = tf2onnx.tf_loader.from_trackable(
        tf.Module(), concrete, feeds, fetches, options["large_model"]
    )
    return tf2onnx.convert._convert_common(
        frozen,
        continue_on_error=True,
        input_names=feeds,
        output_names=fetches,
        tensors_to_rename=names,
        initialized_tables=tables,
        **options,
    )
