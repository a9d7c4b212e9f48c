"""One call under guard."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import BAND_BYTES, NAN_POISON, Arena, Block, counted, poisoned_heap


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
        number, shape = len(self.arena.blocks), tuple(storage.shape)
        block = self.arena.block(name, storage.nbytes, storage.itemsize)
        block.inside[:] = self._bytes_of(storage)
        if axes is not None:
            left_out = np.ones(shape, bool)
            left_out.transpose(axes)[index] = False
            if (gaps := left_out.ravel()).any():
                elements = block.inside.reshape(-1, block.itemsize)
                if self._fills_gaps:
                    elements[gaps] = self.arena.poison_for(number, "between")
                self.gaps[block] = gaps, elements[gaps]
        return self._tensor_in(block, storage)

    def gap_masks(self) -> dict[int, np.ndarray]:
        """By the address of a storage, which of its elements its view leaves out."""
        return {block.inside.ctypes.data: gaps for block, (gaps, _) in self.gaps.items()}

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        allocating = self._allocating or (lambda arena: contextlib.nullcontext())
        with poisoned_heap(self.arena.unfilled), allocating(self.arena):
            yield

    def faults(self) -> dict[str, str]:
        """A summary for each symptom."""
        found = [fault for block in self.arena.blocks for fault in block.damage()]
        for block, (gaps, before) in self.gaps.items():
            after = block.read()[BAND_BYTES:-BAND_BYTES].reshape(-1, block.itemsize)[gaps]
            if len(offsets := np.flatnonzero(gaps)[(after != before).any(1)]):
                summary = (
                    f"It wrote {counted(len(offsets))} between those of {block.name}, first at "
                    f"offset {offsets[0]} of its storage."
                )
                found.append(("a write between elements", summary))
        return dict(reversed(found))
