"""Moving tensors between NumPy and TensorFlow."""

from typing import Any

import numpy as np
import tensorflow as tf


def version() -> str:
    return str(tf.__version__)


def devices() -> list[str]:
    names = [d.name.removeprefix("/device:").lower() for d in tf.config.list_logical_devices()]
    return ["cpu" if name == "cpu:0" else name for name in names]


def dtype_of(name: str | None) -> Any:
    return None if name is None else tf.as_dtype(name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    # NumPy does the cast, since TensorFlow's own would flush subnormals.
    with tf.device(device):
        return tf.identity(tf.constant(array.astype(dtype_of(dtype).as_numpy_dtype)))


def to_numpy(tensor: Any) -> np.ndarray:
    # The conversion makes IndexedSlices dense.
    array = np.asarray(tf.convert_to_tensor(tensor).numpy())
    is_foreign = array.dtype.name.startswith(("bfloat16", "float8"))
    return array.astype(np.float32) if is_foreign else array


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype.name)
