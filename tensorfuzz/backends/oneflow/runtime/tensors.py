"""Moving tensors between NumPy and OneFlow."""

from typing import Any

import numpy as np
import oneflow as flow
import oneflow.nn.functional as F  # noqa: F401
from oneflow import nn  # noqa: F401


def version() -> str:
    return str(flow.__version__)


def devices() -> list[str]:
    count = flow.cuda.device_count() if flow.cuda.is_available() else 0
    return ["cpu", *(f"cuda:{index}" for index in range(count))]


def dtype_of(name: str | None) -> Any:
    if name is not None and (name.startswith("complex") or not hasattr(flow, name)):
        raise TypeError(f"OneFlow has no {name}")
    return None if name is None else getattr(flow, name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    wanted = dtype_of(dtype)
    return flow.tensor(array, dtype=dtype_of(array.dtype.name), device=device).to(wanted)


def to_view(storage: Any, axes: tuple, index: tuple, shape: tuple) -> Any:
    view = storage.permute(axes)[index]
    return view if tuple(view.shape) == tuple(shape) else view.expand(shape)


def to_numpy(tensor: Any) -> np.ndarray:
    if min(tensor.shape, default=0) < 0:
        # NumPy would refuse this shape, and so pass for the op refusing a negative size.
        return np.empty([max(side, 0) for side in tensor.shape])
    # A copy, since the array would share memory that OneFlow is free to reuse.
    return np.array((tensor.float() if tensor.dtype == flow.bfloat16 else tensor).numpy())


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("oneflow.")
