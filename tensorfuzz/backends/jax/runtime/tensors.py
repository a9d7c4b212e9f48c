"""Moving tensors between NumPy and JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy as jsp  # noqa: F401
import numpy as np
from jax import lax  # noqa: F401


def setup() -> None:
    # Without this, 64-bit values are silently cut to 32 bits.
    jax.config.update("jax_enable_x64", True)


def version() -> str:
    return str(jax.__version__)


def devices() -> list[str]:
    others = [device for device in jax.devices() if device.platform != "cpu"]
    return ["cpu", *(f"{device.platform}:{index}" for index, device in enumerate(others))]


def dtype_of(name: str | None) -> Any:
    return None if name is None else jnp.dtype(name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    platform, _, index = device.partition(":")
    tensor = jax.device_put(array.astype(dtype_of(dtype)), jax.devices(platform)[int(index or 0)])
    if tensor.dtype.name != dtype:
        raise TypeError(f"JAX holds {dtype} only with jax_enable_x64")
    return tensor


def to_numpy(tensor: Any) -> np.ndarray:
    array = np.asarray(tensor)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype.name)
