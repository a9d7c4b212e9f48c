"""Where PyTorch's tensors are, and what a call on an accelerator needs."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch


def device_name(tensor: Any) -> str:
    return str(tensor.device)


@contextlib.contextmanager
def device_scope(device: str, inputs: list) -> Iterator[None]:
    if device == "cpu":
        yield
        return
    # TF32 keeps 10 bits of a float32, and is the default for convolutions.
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    before = cudnn.allow_tf32, matmul.allow_tf32
    cudnn.allow_tf32 = matmul.allow_tf32 = False
    try:
        # Code with inputs must take its device from them, and a default would hide a lapse.
        with contextlib.nullcontext() if inputs else torch.device(device):
            yield
    finally:
        cudnn.allow_tf32, matmul.allow_tf32 = before
