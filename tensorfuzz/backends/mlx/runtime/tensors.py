"""Moving tensors between NumPy and MLX."""

from typing import Any

import mlx.core as mx
import mlx.nn as nn  # noqa: F401
import numpy as np


def version() -> str:
    return str(mx.__version__)


def devices() -> list[str]:
    return ["cpu"]


def device_scope(device: str, inputs: list) -> Any:
    """An array belongs to no device. Ops run on the default one, which is a GPU if there is one."""
    return mx.stream(mx.cpu)


def dtype_of(name: str | None) -> Any:
    return None if name is None else getattr(mx, "bool_" if name == "bool" else name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    # Unless it is given the dtype, MLX turns float64 into float32.
    return mx.array(array, dtype_of(dtype))


def to_view(storage: Any, axes: tuple, index: tuple, shape: tuple) -> Any:
    """Kernels see the strides of a view, although writing to one never changes its storage."""
    with mx.stream(mx.cpu):
        view = mx.broadcast_to(storage.transpose(axes)[index], shape)
    mx.eval(view)
    return view


def to_numpy(tensor: Any) -> np.ndarray:
    if tensor.dtype == mx.bfloat16:
        tensor = tensor.astype(mx.float32, stream=mx.cpu)
    # MLX is lazy. An error that NumPy's conversion meets would not be raised as it is.
    mx.eval(tensor)
    return np.array(tensor)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).rpartition(".")[2]
