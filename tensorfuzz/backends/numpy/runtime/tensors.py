"""NumPy arrays as the tensors under test."""

from typing import Any

import numpy as np


def version() -> str:
    return np.__version__


def devices() -> list[str]:
    return ["cpu"]


def dtype_of(name: str | None) -> Any:
    if name and name.startswith(("bfloat16", "float8")):
        raise TypeError(f"NumPy has no {name}")
    return None if name is None else np.dtype(name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> np.ndarray:
    return array.astype(dtype_of(dtype), copy=False)


def to_view(storage: np.ndarray, axes: tuple, index: tuple, shape: tuple) -> np.ndarray:
    view = storage.transpose(axes)[index]
    return view if view.shape == shape else np.broadcast_to(view, shape)


def to_numpy(tensor: Any) -> np.ndarray:
    return np.asarray(tensor)


def dtype_name(tensor: Any) -> str:
    return str(np.asarray(tensor).dtype)
