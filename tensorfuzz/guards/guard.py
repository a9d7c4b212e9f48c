"""One call under guard."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import BAND_BYTES, NAN_POISON, Arena, Block, counted, poison_heap


class Guard:
    """Places a call's inputs between guard bands, and afterwards names what it wrote outside.

    The three functions come from the framework's runtime. Without `allocating`, what the call
    allocates is poisoned by the C library alone. With no `poison` it is NaN, and what lies
    between the elements of a view stays as it was given.
    """

    def __init__(
        self,
        bytes_of: Callable[[Any], np.ndarray],
        tensor_in: Callable[..., Any],
        allocating: Callable[..., Any] | None = None,
        poison: int | None = None,
        only: Any = None,
    ) -> None:
        self._bytes_of, self._tensor_in, self._allocating = bytes_of, tensor_in, allocating
        self._fills_gaps = poison is not None
        self.arena = Arena(NAN_POISON if poison is None else poison, only)
        # For each input with elements that its view leaves out: which, and what they held.
        self.gaps: dict[Block, tuple[np.ndarray, np.ndarray]] = {}

    def place(self, storage: Any, name: str, axes: Any = None, index: Any = None) -> Any:
        """A guarded copy of a contiguous tensor. The call gets its `transpose(axes)[index]`."""
        if not storage.nbytes:
            return storage
        block = self.arena.block(name, storage.nbytes, storage.itemsize)
        block.inside[:] = self._bytes_of(storage)
        if axes is not None:
            self._watch_gaps(block, tuple(storage.shape), axes, index)
        return self._tensor_in(block, storage)

    def place_array(
        self, array: np.ndarray, name: str, axes: Any = None, index: Any = None
    ) -> np.ndarray:
        """Like `place`, but quicker, for a framework that can share a NumPy array's memory."""
        if not array.nbytes:
            return array.copy()
        block = self.arena.block(name, array.nbytes, array.itemsize)
        placed: np.ndarray = np.ndarray(array.shape, array.dtype, block.raw, BAND_BYTES)
        placed[...] = array
        if axes is not None:
            self._watch_gaps(block, array.shape, axes, index)
        return placed

    def _watch_gaps(self, block: Block, shape: tuple, axes: Any, index: Any) -> None:
        left_out = np.ones(shape, bool)
        left_out.transpose(axes)[index] = False
        if np.count_nonzero(gaps := left_out.ravel()):
            elements = block.inside.reshape(-1, block.itemsize)
            if self._fills_gaps:
                elements[gaps] = self.arena.poison_for(len(self.arena.blocks) - 1, "between")
            self.gaps[block] = gaps, elements.compress(gaps, 0)

    def gap_masks(self) -> dict[int, np.ndarray]:
        """By the address of a storage, which of its elements its view leaves out."""
        return {block.inside.ctypes.data: gaps for block, (gaps, _) in self.gaps.items()}

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        poison_heap(self.arena.unfilled)
        try:
            with self._allocating(self.arena) if self._allocating else contextlib.nullcontext():
                yield
        finally:
            poison_heap(None)

    def faults(self) -> dict[str, str]:
        """A summary for each symptom."""
        found = [fault for block in self.arena.blocks for fault in block.damage()]
        for block, (gaps, before) in self.gaps.items():
            elements = block.read()[BAND_BYTES:-BAND_BYTES].reshape(-1, block.itemsize)
            if (after := elements.compress(gaps, 0)).tobytes() != before.tobytes():
                offsets = np.flatnonzero(gaps)[(after != before).any(1)]
                summary = (
                    f"It wrote {counted(len(offsets))} between those of {block.name}, first at "
                    f"offset {offsets[0]} of its storage."
                )
                found.append(("a write between elements", summary))
        return dict(reversed(found))
