"""Converting a model for OpenVINO and running it, from any framework. Repro scripts quote this."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

# How OpenVINO says that it has no translation or no kernel for an op, or for one of its arguments.
OPENVINO_LACKS = (
    r"No conversion rule found|This is OpenVINO internal type"
    r"|(?i:(\bnot|n't) (yet )?(supported|support|implemented)\b|\bunsupported\b)"
    r"|(?i:only support(s|ed)?\b)"
    r"|(?i:\bsupport(s|ed) only\b|\bonly [^\n]{0,80}(is|are|mode) supported)"
    r"|The supported shape of the input"
    r"|input tensor must be a floating point number|data input must be numeric|Batch size is zero"
)
# The CPU plugin silently computes these dtypes in a narrower one.
_NARROWED = {
    "float64": "float32",
    "complex128": "complex64",
    "int64": "int32",
    "uint64": "int32",
    "uint32": "int32",
}
OPENVINO_LACKS_DTYPES = (*_NARROWED, "bfloat16", "complex64")
OPENVINO_PROPERTIES = {
    # By default it computes in bfloat16 or float16 where the processor can.
    "INFERENCE_PRECISION_HINT": "f32",
    "EXECUTION_MODE_HINT": "ACCURACY",
    "INFERENCE_NUM_THREADS": 1,
}


def import_openvino() -> Any:
    """Import OpenVINO without its telemetry, which reports an import and writes to the home folder.

    OpenVINO uses a stub if it cannot import that package. The variable is for one already imported.
    """
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def require_openvino_dtypes(inside: Iterable[str], at_ends: Iterable[str]) -> None:
    """Decline a graph by the dtypes of all its tensors, and those of its inputs and outputs."""
    ends = sorted(at_ends)
    for dtype in (*ends, *sorted(inside)):
        if dtype in _NARROWED:
            raise NotImplementedError(
                f"OpenVINO narrows the dtype of a tensor: {dtype} to {_NARROWED[dtype]}"
            )
    for dtype in ends:
        if dtype.startswith(("bfloat16", "float8", "complex", "string")):
            raise NotImplementedError(f"OpenVINO has no NumPy form for the dtype {dtype}")


def _require_float32(compiled: Any, model: Any) -> None:
    """Decline a compiled model that has a layer in a half precision that `model` does not have."""
    asked = {y.element_type.get_type_name() for op in model.get_ops() for y in op.outputs()}
    layers = compiled.get_runtime_model().get_ops()
    used = {layer.rt_info["runtimePrecision"].astype(str) for layer in layers}
    used = (used - asked) | {compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()}
    if halves := used & {"bf16", "f16"}:
        raise NotImplementedError(f"OpenVINO would compute float32 in {min(halves)}")


def openvino_session(
    model: Any, shapes: dict[str, list[int]], folder: Path, **properties: Any
) -> tuple[Callable, Any]:
    """Save a converted model and read it back. Returns a function that runs it, and the model.

    The function takes arrays by name, and gives all the results. `shapes` has -1 for a free dim,
    and `properties` are the CPU plugin's.
    """
    ov = import_openvino()
    # A frontend may drop the inputs that nothing reads, and PyTorch's leaves every dim free.
    names = [min(port.names & shapes.keys()) for port in model.inputs]
    if names:
        model.reshape({place: ov.PartialShape(shapes[name]) for place, name in enumerate(names)})
    ov.save_model(model, folder / "model.xml", compress_to_fp16=False)
    core = ov.Core()
    # Its folder may be removed before the first call.
    core.set_property({"ENABLE_MMAP": False})
    loaded = core.read_model(folder / "model.xml")
    compiled = core.compile_model(loaded, "CPU", OPENVINO_PROPERTIES | properties)
    _require_float32(compiled, loaded)

    def run(arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        return list(compiled([np.array(arrays[name], order="C") for name in names]).to_tuple())

    return run, loaded
