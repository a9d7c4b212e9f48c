"""Branches and loops. Eager code has Python's own, and a graph needs PyTorch's operators."""

from collections.abc import Callable
from typing import Any

import torch

from tensorfuzz.backends.control_flow import stepped  # noqa: F401


def branch(condition: Any, then: Callable, otherwise: Callable, *operands: Any) -> Any:
    if torch.compiler.is_compiling():
        return torch.cond(condition, then, otherwise, operands)
    return (then if condition else otherwise)(*operands)


def loop(goes_on: Callable, body: Callable, *state: Any) -> Any:
    if torch.compiler.is_compiling():
        return torch.while_loop(goes_on, body, state)
    while goes_on(*state):
        state = body(*state)
    return state
