"""Where JAX's arrays are: on one device, or sharded over the host's."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np


def add_devices() -> None:
    """Split the CPU in two, unless it is split already or JAX has started."""
    by_flag = "host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if not by_flag and jax.config.jax_num_cpu_devices < 1:
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", 2)


def placement_of(device: str, shape: tuple = ()) -> Any:
    """The device "sharded" splits the first dim that divides evenly; without one, it replicates."""
    if device != "sharded":
        platform, _, index = device.partition(":")
        return jax.devices(platform)[int(index or 0)]
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), "host")
    axis = next((axis for axis, side in enumerate(shape) if side and side % mesh.size == 0), None)
    parts = () if axis is None else (*[None] * axis, "host")
    return jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*parts))


def device_name(tensor: Any) -> str | None:
    """None for an array that is not committed, and so follows whatever it is used with."""
    if not getattr(tensor, "committed", False):
        return None
    device, *others = tensor.devices()
    return (
        "sharded" if others else f"{device.platform}:{jax.devices(device.platform).index(device)}"
    )


@contextlib.contextmanager
def device_scope(device: str, inputs: list) -> Iterator[None]:
    # On accelerators, float32 products default to TF32 or bfloat16.
    default = placement_of("cpu" if device == "sharded" else device)
    with jax.default_device(default), jax.default_matmul_precision("highest"):
        yield
