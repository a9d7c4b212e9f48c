"""Where Paddle's tensors are."""

import contextlib
from collections.abc import Iterator
from typing import Any

import paddle


def device_name(tensor: Any) -> str:
    return str(tensor.place).removeprefix("Place(").removesuffix(")")


@contextlib.contextmanager
def device_scope(device: str, inputs: list) -> Iterator[None]:
    """Paddle makes new tensors and layers on its current device."""
    before = paddle.device.get_device()
    if device != before:
        paddle.device.set_device(device)
    try:
        yield
    finally:
        if device != before:
            paddle.device.set_device(before)
