"""Running an ONNX file, whichever framework wrote it. Repro scripts quote this."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from tensorfuzz.backends.staging import REWRITES

# How onnxruntime says that it has no kernel for an op, or that the converter left one untranslated.
ONNX_LACKS = (
    r"NOT_IMPLEMENTED|No Op registered|is not a registered function/op"
    r"|is not currently registered or supported"
    # ONNX's type constraints leave the narrow and the unsigned integers out of many operators.
    r"|Type 'tensor\((int8|int16|uint\d+)\)' of input parameter \S+ of operator .* is invalid"
)


def onnx_session(path: Path, fold_constants: bool = True, level: str = "ENABLE_ALL") -> Callable:
    """A function from arrays by name to the model's outputs, on onnxruntime's CPU kernels."""
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
    optimised = path.with_name("optimised.onnx")
    options.optimized_model_filepath = str(optimised)
    session = onnxruntime.InferenceSession(
        str(path),
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=set() if fold_constants else {"ConstantFolding"},
    )
    before, after = (
        {node.op_type for node in onnx.load(file, load_external_data=False).graph.node}
        for file in (path, optimised)
    )
    optimised.unlink()
    REWRITES.extend(sorted(after - before))
    for value in (*session.get_inputs(), *session.get_outputs()):
        if "bfloat16" in value.type or "complex" in value.type:
            raise NotImplementedError(f"onnxruntime has no NumPy form for {value.type}")

    def run(arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        # A converter drops the inputs that the outputs do not depend on.
        feeds = {value.name: arrays[value.name] for value in session.get_inputs()}
        for name, array in feeds.items():
            # onnxruntime would read the bytes b"a" as the text "b'a'".
            if array.dtype.kind in "OS":
                feeds[name] = np.vectorize(bytes.decode, otypes=[object])(array.astype(object))
        return list(session.run(None, feeds))

    return run
