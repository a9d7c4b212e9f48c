"""Paddle's initialisers as expressions."""

from collections.abc import Callable
from typing import Any


def initialised(initialise: Callable, like: Any, *arguments: Any) -> Any:
    tensor = like.clone()
    initialise(tensor, *arguments)
    return tensor
