"""Where PyTorch's tensors are, and where its calls run."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from tensorfuzz.backends.torch.runtime.precision import full_precision


def device_name(tensor: Any) -> str:
    return str(tensor.device)


def resolve_device(device: str) -> str:
    """Where a tensor that is sent to `device` lands. A bare "cuda" is the current GPU."""
    return device if device == "cpu" or ":" in device else device_name(torch.ones(0, device=device))


def set_threads(count: int) -> None:
    if count != torch.get_num_threads():
        torch.set_num_threads(count)


def synchronize(device: str) -> None:
    """Waits for the kernels on all of a GPU's streams, and raises any error of theirs."""
    if (kind := device.partition(":")[0]) in ("cuda", "xpu"):
        getattr(torch, kind).synchronize(device)


def device_scope(device: str, inputs: list) -> Any:
    return contextlib.nullcontext() if device == "cpu" else _accelerator_scope(device, inputs)


@contextlib.contextmanager
def _accelerator_scope(device: str, inputs: list) -> Iterator[None]:
    # Code with inputs must take its device from them, and a default would hide a lapse.
    with full_precision(), contextlib.nullcontext() if inputs else torch.device(device):
        yield
