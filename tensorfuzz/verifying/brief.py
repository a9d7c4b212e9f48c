"""Values in few words, for messages and for telling whether one has changed."""

from __future__ import annotations

from typing import Any

import torch


def brief(arguments: Any) -> str:
    """Arguments as they would be written in a call, with a dtype and a shape for each tensor."""
    return ", ".join(map(_brief, arguments))


def _brief(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}[{','.join(map(str, value.shape))}]"
    if isinstance(value, list):
        return f"[{brief(value)}]"
    if isinstance(value, tuple):
        return f"({brief(value)}{',' * (len(value) == 1)})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_brief(item)}' for key, item in value.items())}}}"
    if isinstance(value, type):
        numbers = {
            name: item for name, item in vars(value).items() if isinstance(item, int | tuple)
        }
        return value.__name__ + _brief(numbers) * bool(numbers)
    if " object at 0x" in repr(value) and hasattr(value, "__dict__"):
        return f"{type(value).__name__}({_brief(vars(value))})"
    return repr(value)
