"""Moving tensors between NumPy and JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy as jsp  # noqa: F401
import numpy as np
from jax import lax  # noqa: F401

from tensorfuzz.backends.jax.runtime.placement import placement_of


def setup() -> None:
    # Without this, 64-bit values are silently cut to 32 bits.
    jax.config.update("jax_enable_x64", True)


def version() -> str:
    return str(jax.__version__)


def devices() -> list[str]:
    others = [device for device in jax.devices() if device.platform != "cpu"]
    hosts = [f"cpu:{index}" for index in range(1, len(jax.devices("cpu")))]
    names = [f"{device.platform}:{index}" for index, device in enumerate(others)]
    return ["cpu", *hosts, *["sharded"] * bool(hosts), *names]


def dtype_of(name: str | None) -> Any:
    return None if name is None else jnp.dtype(name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    tensor = jax.device_put(array.astype(dtype_of(dtype)), placement_of(device, array.shape))
    if tensor.dtype.name != dtype:
        raise TypeError(f"JAX holds {dtype} only with jax_enable_x64")
    return tensor


def to_numpy(tensor: Any) -> np.ndarray:
    array = np.asarray(tensor)
    is_foreign = array.dtype.name.startswith(("bfloat16", "float8"))
    return array.astype(np.float32) if is_foreign else array


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype.name)
