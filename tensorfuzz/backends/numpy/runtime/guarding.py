"""NumPy's arrays in guarded blocks of memory."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import BAND_BYTES, allocation_name

_ALLOCATORS = [
    f"{name}{end}" for name in ("empty", "zeros", "ones", "full") for end in ("", "_like")
]
_LIBRARIES = ("numpy", "scipy", "tensorfuzz")


def bytes_of(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def tensor_in(block: Any, like: np.ndarray) -> np.ndarray:
    return np.ndarray(like.shape, like.dtype, block.raw, BAND_BYTES, like.strides)


def _in_arena(allocate: Callable[..., Any], arenas: list) -> Callable[..., Any]:
    @functools.wraps(allocate)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        result, caller = allocate(*args, **kwargs), sys._getframe(1)
        is_plain = type(result) is np.ndarray and result.dtype.kind in "biufc" and result.size
        if not (arenas and is_plain) or caller.f_globals.get("__name__", "").startswith(_LIBRARIES):
            return result
        if not (arena := arenas[0]).has_room(result.nbytes):
            return result
        block = arena.block(allocation_name(caller), result.nbytes, result.itemsize)
        block.inside[:] = arena.unfilled
        array = tensor_in(block, result)
        if not allocate.__name__.startswith("empty"):
            array[...] = result
        return array

    return guarded


@contextlib.contextmanager
def allocating(arena: Any) -> Iterator[None]:
    """A context in which the arrays that the user's code allocates lie in the arena."""
    # Numba knows NumPy's functions by their identity, and allocates for itself.
    originals = {name: getattr(np, name) for name in _ALLOCATORS if "numba" not in sys.modules}
    arenas = [arena]
    vars(np).update({name: _in_arena(allocate, arenas) for name, allocate in originals.items()})
    try:
        yield
    finally:
        vars(np).update(originals)
        # A module that was imported meanwhile may keep one of the wrappers.
        arenas.clear()
