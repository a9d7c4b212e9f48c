"""PyTorch's tensors in guarded blocks of memory."""

import sys
from typing import Any

import numpy as np
import torch

from tensorfuzz.guards.arena import BAND_BYTES, allocation_name

_UNFILLED = {
    torch.empty,
    torch.empty_like,
    torch.empty_strided,
    torch.Tensor.new_empty,
    torch.Tensor.new_empty_strided,
}
_FILLED = {
    *(torch.zeros, torch.zeros_like, torch.Tensor.new_zeros),
    *(torch.ones, torch.ones_like, torch.Tensor.new_ones),
    *(torch.full, torch.full_like, torch.Tensor.new_full),
    *(torch.clone, torch.Tensor.clone),
}


def bytes_of(tensor: Any) -> np.ndarray:
    return tensor.as_strided([tensor.numel()], [1]).view(torch.uint8).numpy(force=True)


def tensor_in(block: Any, like: Any) -> Any:
    """A tensor such as `like`, whose storage is the inside of the block and no more."""
    if like.device.type not in ("cpu", "cuda"):
        # Elsewhere, as on MPS, a storage's address is a handle, and cannot be offset.
        return like
    raw = torch.from_numpy(block.raw).to(like.device)
    if not like.is_cpu:
        block.fetch = lambda: raw.numpy(force=True)
    storage = raw.untyped_storage()[BAND_BYTES : BAND_BYTES + block.size]
    return like.new_empty(0).set_(storage, 0, like.shape, like.stride())


def _is_plain(tensor: Any) -> bool:
    """Whether another tensor can take its place unnoticed."""
    if type(tensor) is not torch.Tensor or tensor.layout != torch.strided or tensor.requires_grad:
        return False
    is_marked = tensor.is_quantized or tensor.is_conj() or tensor.is_neg() or tensor.is_nested
    if is_marked or tensor.is_meta or torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return False
    return tensor.numel() > 0 and torch.autograd.forward_ad.unpack_dual(tensor).tangent is None


def _runs_users_code(function: Any) -> bool:
    """A mode is off within the function that it is handling, and these call back into Python."""
    name = getattr(function, "_qualified_op_name", None) or getattr(function, "_name", "aten::")
    return function is torch.autograd.grad or not str(name).startswith("aten::")


class _Allocations(torch.overrides.TorchFunctionMode):
    def __init__(self, arena: Any) -> None:
        super().__init__()
        self.arena = arena

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return function(*args, **kwargs)
        if _runs_users_code(function) and hasattr(torch.overrides, "redispatch_function"):
            with self:
                return torch.overrides.redispatch_function(function, types, args, kwargs)
        result = function(*args, **kwargs)
        is_new = (function in _UNFILLED or function in _FILLED) and kwargs.get("out") is None
        if not (is_new and _is_plain(result)) or kwargs.get("pin_memory"):
            return result
        if not self.arena.has_room(size := result.untyped_storage().nbytes()):
            return result
        block = self.arena.block(allocation_name(sys._getframe(1)), size, result.itemsize)
        block.inside[:] = self.arena.unfilled
        guarded = tensor_in(block, result)
        return guarded if function in _UNFILLED else guarded.copy_(result)


def allocating(arena: Any) -> Any:
    """A context in which the tensors that Python code allocates lie in the arena."""
    return _Allocations(arena)
