"""Paddle's initialisers as expressions."""

from collections.abc import Callable
from typing import Any


def initialised(initialise: Callable, like: Any, *arguments: Any) -> Any:
    tensor = like.clone()
    # In a static graph they return a new value, and leave their argument alone.
    result = initialise(tensor, *arguments)
    return tensor if result is None else result
