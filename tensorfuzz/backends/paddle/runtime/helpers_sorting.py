"""The results of `unique` in the catalogue's form."""

from typing import Any


def shaped_inverse(x: Any, *results: Any, place: int = 1) -> list:
    """The results, with the flat inverse at `place` given the shape of `x`."""
    return [one.reshape(x.shape) if index == place else one for index, one in enumerate(results)]
