"""NumPy's in-place updates as expressions."""

from collections.abc import Callable
from typing import Any

import numpy as np


def assigned(array: np.ndarray, subscript: tuple, values: Any) -> np.ndarray:
    array[subscript] = values
    return array


def updated(update: Callable, array: np.ndarray, *arguments: Any) -> np.ndarray:
    result = array.copy()
    update(result, *arguments)
    return result


def changed(write: Any, array: Any, *arguments: Any) -> Any:
    """A copy of the array, after a function that works in place."""
    result = array.copy()
    write(result, *arguments)
    return result
