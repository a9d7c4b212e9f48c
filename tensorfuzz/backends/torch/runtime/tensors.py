"""Moving tensors between NumPy and PyTorch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F  # noqa: F401
from torch import nn  # noqa: F401


def version() -> str:
    return str(torch.__version__)


def devices() -> list[str]:
    # In torch 2.6 current_accelerator() raises where there is none.
    if not (hasattr(torch, "accelerator") and torch.accelerator.is_available()):
        return ["cpu"]
    accelerator, count = torch.accelerator.current_accelerator(), torch.accelerator.device_count()
    return ["cpu", *(f"{accelerator}:{index}" for index in range(count))]


def dtype_of(name: str | None) -> Any:
    return None if name is None else getattr(torch, name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    tensor, wanted = torch.from_numpy(array), dtype_of(dtype)
    return tensor if device == "cpu" and tensor.dtype is wanted else tensor.to(device, wanted)


def to_view(storage: Any, axes: tuple, index: tuple, shape: tuple) -> Any:
    return storage.permute(axes)[index].expand(shape)


def to_numpy(tensor: Any) -> np.ndarray:
    is_foreign = str(tensor.dtype).startswith(("torch.bfloat16", "torch.float8"))
    return (tensor.float() if is_foreign else tensor).numpy(force=True)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def storage_address(tensor: Any) -> int | None:
    """Equal for two tensors if they share a storage. An empty one has no address."""
    is_dense = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided
    return tensor.untyped_storage().data_ptr() if is_dense and tensor.numel() else None


def under_autocast(op: Callable, dtype: str, device: str) -> Callable:
    """`op` inside an autocast, with its outputs brought back to float32 outside."""
    from torch._functorch import config

    # The backward pass runs outside too. torch.compile assumes otherwise unless it is told.
    told = {"backward_pass_autocast": "off"} if hasattr(config, "backward_pass_autocast") else {}

    def run(*inputs: Any) -> list:
        with config.patch(told), torch.autocast(device.partition(":")[0], dtype_of(dtype)):
            outputs = op(*inputs)
        return [y.float() if y.dtype == dtype_of(dtype) else y for y in outputs]

    return run
