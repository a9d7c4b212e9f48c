"""Assignment as an expression."""

from typing import Any


def assigned(tensor: Any, subscript: tuple, values: Any) -> Any:
    tensor[subscript] = values
    return tensor
