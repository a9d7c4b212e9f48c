"""A tiny kernel with a known result, which shows whether the repairs hold on this Triton."""

from __future__ import annotations

from typing import Any

import torch
import triton.language as tl
from triton.runtime.interpreter import InterpretedFunction


def _known_kernel(x_pointer: Any, y_pointer: Any, scale: Any) -> None:
    offsets = tl.arange(0, 4)
    x = tl.load(x_pointer + offsets)
    if x.dtype.primitive_bitwidth == 8:
        x = x.to(tl.float32)
    for _ in range(tl.num_programs(0)):
        x = tl.where(x < 0, x + x, x * x)
    tl.store(y_pointer + offsets, x.to(tl.float32) * scale.to(tl.float32))


def known_kernel_is_right(dtype: str, length: int = 4) -> bool:
    """It reads 4 elements of `length`. Its last cast rounds up, and carries into the exponent."""
    x = torch.tensor([1.0, -1.5, 2.0, -0.75])[:length].to(getattr(torch, dtype), copy=True)
    y = torch.zeros(4).to(x.dtype)
    InterpretedFunction(_known_kernel)[(1,)](x, y, 1.999)
    wanted = (torch.tensor([1.0, -3.0, 4.0, -1.5]) * 1.999).to(y.dtype)
    return bool(torch.equal(y.float(), wanted.float()))
