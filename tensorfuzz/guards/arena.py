"""Memory between guard bands, filled with poison."""

from __future__ import annotations

import ctypes
import functools
import linecache
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

# Repeated, these bytes are a NaN, a huge number and a huge negative one in the usual float dtypes.
NAN_POISON, HIGH_POISON, LOW_POISON = 0xFF, 0x7B, 0xFB
BAND_BYTES = 8192
# As PyTorch aligns its own tensors.
_ALIGNMENT = 64
# Blocks live until the call ends, so past this size no more are made for what a call allocates.
_ARENA_BYTES = 2**28
_M_PERTURB = -6


def counted(count: int) -> str:
    return f"{count:,} element{'s' * (count != 1)}"


def source_line(frame: Any) -> tuple[str, str]:
    """Where a frame is, as "file:line", and the text of that line."""
    file, number = frame.f_code.co_filename, frame.f_lineno
    return f"{os.path.basename(file)}:{number}", linecache.getline(file, number).strip()


def allocation_name(frame: Any) -> str:
    place, text = source_line(frame)
    variable = re.match(r"([\w.]+)\s*=[^=]", text)
    return f"{variable[1] if variable else 'a tensor'} (allocated at {place})"


@functools.cache
def _band(poison: int, itemsize: int, tag: int) -> bytes:
    """Bands differ in their elements' lowest bits, so that a copy from one to another shows."""
    element = bytes([poison ^ tag if poison else 0]) + bytes([poison]) * (itemsize - 1)
    return element * (BAND_BYTES // itemsize)


class Block:
    """The memory of one tensor. `raw` holds a band, `size` bytes of its own, and another band."""

    def __init__(self, name: str, size: int, itemsize: int, before: bytes, after: bytes) -> None:
        self.name, self.size, self.itemsize = name, size, itemsize
        self._before, self._after = before, after
        self._memory = memory = bytearray(size + 2 * BAND_BYTES + _ALIGNMENT)
        self._start = start = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % _ALIGNMENT
        self.raw: np.ndarray = np.ndarray(size + 2 * BAND_BYTES, np.uint8, memory, start)
        end = start + BAND_BYTES + size
        memory[start : start + BAND_BYTES], memory[end : end + BAND_BYTES] = before, after
        # For a block that was moved to a device: gives `raw` as it is there.
        self.fetch: Any = None

    def read(self) -> np.ndarray:
        return self.fetch() if self.fetch else self.raw

    @property
    def inside(self) -> np.ndarray:
        return self.raw[BAND_BYTES : BAND_BYTES + self.size]

    def damage(self) -> Iterator[tuple[str, str]]:
        """The symptom and the summary of each band that was written to."""
        holds, end = self._memory.startswith, self._start + BAND_BYTES + self.size
        if not self.fetch and holds(self._before, self._start) and holds(self._after, end):
            return
        raw, length = self.read(), self.size // self.itemsize
        for where, band, now, first in (
            ("past the end", self._after, raw[BAND_BYTES + self.size :], length),
            ("before the start", self._before, raw[:BAND_BYTES], -BAND_BYTES // self.itemsize),
        ):
            if now.tobytes() != band:
                changed = np.flatnonzero(now != np.frombuffer(band, np.uint8)) // self.itemsize
                offsets = np.unique(changed) + first
                yield (
                    f"a write {where}",
                    f"It wrote {counted(len(offsets))} {where} of {self.name}, first at offset "
                    f"{offsets[0]}, where it has {counted(length)}.",
                )


class Arena:
    """Makes the blocks of one call.

    `only` limits the poison to one place, and leaves zeros in the others. It is "inside" for
    unfilled memory, or a block's number, "before", "after" or "between", and how many elements.
    """

    def __init__(self, poison: int, only: Any = None) -> None:
        self.poison, self._only = poison, only
        self.blocks: list[Block] = []
        self._size = 0

    @property
    def unfilled(self) -> int:
        """The byte that memory holds until it is written to."""
        return self.poison if self._only in (None, "inside") else 0

    def poison_for(self, number: int, side: str) -> int:
        return self.poison if self._only is None or self._only[:2] == (number, side) else 0

    def has_room(self, size: int) -> bool:
        return self._size + size <= _ARENA_BYTES

    def block(self, name: str, size: int, itemsize: int) -> Block:
        number = len(self.blocks)
        before = _band(self.poison_for(number, "before"), itemsize, number % 15 + 1)
        after = _band(self.poison_for(number, "after"), itemsize, number % 15 + 1)
        if isinstance(self._only, tuple):
            near = self._only[2] * itemsize
            before = before[-near:].rjust(BAND_BYTES, b"\0")
            after = after[:near].ljust(BAND_BYTES, b"\0")
        self._size += size + 2 * BAND_BYTES
        self.blocks.append(Block(name, size, itemsize, before, after))
        return self.blocks[-1]


@functools.cache
def _mallopt() -> Any:
    found = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None
    return found or (lambda option, value: 0)


@functools.cache
def _usual_perturbation() -> int:
    return int(os.environ.get("MALLOC_PERTURB_") or 0)


def poison_heap(poison: int | None) -> None:
    """Has glibc fill what compiled code allocates, until it is called with None.

    Small pieces that glibc reuses escape this.
    """
    # It fills with the complement of the low byte, and 0 would turn it off.
    _mallopt()(_M_PERTURB, _usual_perturbation() if poison is None else 0x100 | poison ^ 0xFF)
