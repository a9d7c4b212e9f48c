"""Moving tensors between NumPy and Paddle."""

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F  # noqa: F401
from paddle import nn  # noqa: F401


def version() -> str:
    return str(paddle.__version__)


def devices() -> list[str]:
    others = [*paddle.device.get_available_device(), *paddle.device.get_available_custom_device()]
    return ["cpu", *(name for name in dict.fromkeys(others) if not name.startswith("cpu"))]


def dtype_of(name: str | None) -> Any:
    # Paddle would read uint16 as the bits of bfloat16.
    if name in ("uint16", "uint32", "uint64"):
        raise TypeError(f"Paddle has no {name}")
    return None if name is None else getattr(paddle, name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    wanted = dtype_of(dtype)
    tensor = paddle.to_tensor(array, place=device)
    return tensor if tensor.dtype == wanted else tensor.astype(wanted)


def to_view(storage: Any, axes: tuple, index: tuple, shape: tuple) -> Any:
    view = storage.transpose(list(axes))[index]
    if tuple(view.shape) == tuple(shape):
        return view
    # Paddle's own expand makes a dense copy, and lacks kernels for some dtypes.
    return to_tensor(np.broadcast_to(to_numpy(view), shape).copy(), dtype_name(view), view.place)


def to_numpy(tensor: Any) -> np.ndarray:
    array = tensor.numpy()
    if tensor.dtype == paddle.bfloat16:
        return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)
    return array


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).rpartition(".")[2].lower()
