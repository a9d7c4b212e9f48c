"""Watching each load, store and atomic of an interpreted kernel."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import counted, source_line
from tensorfuzz.guards.triton.patching import Patches, is_kernel_frame

OVERFLOW = "an offset overflows int32"
# Programs that share memory are not looked for in a storage of more elements than this.
_TRACKED_ELEMENTS = 2**24


def kernel_line() -> str:
    frame: Any = sys._getframe()
    while frame.f_back is not None and not is_kernel_frame(frame):
        frame = frame.f_back
    place, text = source_line(frame)
    return f"{frame.f_code.co_name}, {place}: {text}"


class _Storage:
    """The memory that a pointer argument may reach, and which programs have touched it."""

    def __init__(self, storage: Any, itemsize: int, gaps: np.ndarray | None) -> None:
        self.start, self.size = storage.data_ptr(), storage.nbytes()
        self.itemsize, self.gaps = itemsize, gaps
        self._first: Any = None

    def is_shared(self, elements: np.ndarray, program: int, writes: bool) -> bool:
        """Records an access. True if it meets another program's, and one of them is a write."""
        if (length := self.size // self.itemsize + 1) > _TRACKED_ELEMENTS:
            return False
        if self._first is None:
            self._first, self._written = np.zeros(length, np.int32), np.zeros(length, bool)
        first = self._first[elements]
        self._first[elements] = first = np.where(first == 0, program, first)
        if writes:
            self._written[elements] = True
        return bool(((first != program) & self._written[elements]).any())


class Watch:
    """Keeps a kernel inside its arguments: a lane that would leave one is masked off and reported.

    A pointer belongs to the argument that it was computed from. The interpreter hands a pointer's
    dtype object on to whatever is derived from it, so the argument is noted there.
    `gaps` marks, by the address of a storage, its elements that are no part of the input's view.
    """

    def __init__(self, patches: Patches, gaps: Mapping[int, np.ndarray], tracks: bool) -> None:
        from triton.runtime import interpreter

        self._gaps, self._tracks, builder = gaps, tracks, interpreter.interpreter_builder
        self.faults: dict[str, str] = {}
        self.launches = self.unwatched = 0
        # Where two programs of a launch first met in memory, if `tracks`.
        self.shared: str | None = None
        patches.wrap(interpreter.GridExecutor, "__call__", self._launch)
        patches.wrap(interpreter, "_implicit_cvt", self._argument)
        patches.wrap(builder, "set_grid_idx", self._program)
        patches.wrap(builder, "create_bitcast", _recast_pointer)
        for name in ("create_select", "create_join", "create_cat"):
            patches.wrap(builder, name, _mixed_pointers)
        patches.wrap(builder, "create_masked_load", self._load)
        patches.wrap(builder, "create_masked_store", self._store)
        patches.wrap(builder, "create_atomic_rmw", self._update)
        patches.wrap(builder, "create_atomic_cas", self._swap)

    def _launch(self, launch: Callable[..., Any], executor: Any, *args: Any, **kwargs: Any) -> Any:
        named = reversed([*zip(executor.arg_names, args), *kwargs.items()])
        self._names = {x.data_ptr(): name for name, x in named if hasattr(x, "data_ptr")}
        self._storages: dict[int, _Storage] = {}
        self.launches, self._number = self.launches + 1, 0
        return launch(executor, *args, **kwargs)

    def _argument(self, convert: Callable[[Any], Any], value: Any) -> Any:
        converted = convert(value)
        tensor = getattr(value, "base", value)
        if hasattr(value, "data_ptr") and hasattr(tensor, "untyped_storage"):
            whole, address = tensor.untyped_storage(), tensor.data_ptr()
            new = _Storage(whole, tensor.itemsize, self._gaps.get(whole.data_ptr()))
            storage = self._storages.setdefault(new.start, new)
            converted.handle.dtype.origin = self._names.get(address, "a tensor"), address, storage
        return converted

    def _program(self, enter: Callable[..., None], *ids: int) -> None:
        from triton.runtime.interpreter import interpreter_builder

        grid = interpreter_builder.grid_dim
        self._number, self._is_alone = self._number + 1, math.prod(grid) == 1
        self._ids = [n for n, side in zip(ids, grid) if side > 1] or [0]
        enter(*ids)

    def _load(
        self, load: Callable[..., Any], pointers: Any, mask: Any, *rest: Any, **more: Any
    ) -> Any:
        return load(pointers, self._allowed("read", pointers, mask), *rest, **more)

    def _store(
        self, store: Callable[..., Any], pointers: Any, value: Any, mask: Any, *rest: Any
    ) -> Any:
        return store(pointers, value, self._allowed("write", pointers, mask), *rest)

    def _update(
        self,
        update: Callable[..., Any],
        kind: Any,
        pointers: Any,
        value: Any,
        mask: Any,
        *rest: Any,
    ) -> Any:
        return update(kind, pointers, value, self._allowed("write", pointers, mask), *rest)

    def _swap(self, swap: Callable[..., Any], pointers: Any, expected: Any, *rest: Any) -> Any:
        import triton.language as tl

        everywhere = type(pointers)(np.ones(pointers.data.shape, bool), tl.int1)
        if self._allowed("write", pointers, everywhere) is not everywhere:
            # It has no mask, and a kernel may spin until it succeeds.
            raise IndexError("an atomic compare-and-swap is out of bounds")
        return swap(pointers, expected, *rest)

    def _allowed(self, access: str, pointers: Any, mask: Any) -> Any:
        """The mask, without the lanes that are out of bounds."""
        if (origin := getattr(pointers.dtype, "origin", None)) is None:
            self.unwatched += 1
            return mask
        name, address, storage = origin
        width = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        live = np.broadcast_to(mask.data, pointers.data.shape).astype(bool)
        offsets = pointers.data[live].view(np.int64) - storage.start
        outside = (offsets < 0) | (offsets > storage.size - width)
        elements = offsets[~outside] // storage.itemsize
        if self._tracks and not (self._is_alone or self.shared):
            is_shared = storage.is_shared(elements, self._number, access == "write")
            self.shared = f"{name} in {kernel_line()}" if is_shared else None
        if storage.gaps is not None:
            outside[~outside] = storage.gaps[elements]
        if not outside.any():
            return mask
        self._report(access, name, offsets[outside], address - storage.start, storage)
        live[live] = ~outside
        return type(mask)(live, mask.dtype)

    def _report(
        self, access: str, name: str, offsets: np.ndarray, base: int, storage: _Storage
    ) -> None:
        first, verb = int(offsets[0]), {"read": "read", "write": "wrote"}[access]
        offset, count = (first - base) // storage.itemsize, counted(len(np.unique(offsets)))
        if 0 <= first <= storage.size - storage.itemsize and storage.gaps is not None:
            symptom, where = f"a {access} between elements", f"between those of {name}"
        else:
            side = "before the start" if first < 0 else "past the end"
            symptom, where = f"a {access} {side}", f"{side} of {name}"
        program = ",".join(map(str, self._ids))
        summary = f"Program {program} {verb} {count} {where}, first at offset {offset:,}."
        if offset < -(2**30) and storage.size // storage.itemsize > 2**31:
            symptom = OVERFLOW
            summary = (
                f"An offset overflows int32 once {name} spans 2**31 elements: program {program} "
                f"{verb} at offset {offset:,}."
            )
        self.faults.setdefault(symptom, f"{summary} In {kernel_line()}")


def _recast_pointer(cast: Callable[..., Any], source: Any, dtype: Any) -> Any:
    result = cast(source, dtype)
    if result.dtype.is_ptr():
        result.dtype.origin = getattr(source.dtype, "origin", None)
    return result


def _mixed_pointers(combine: Callable[..., Any], *operands: Any) -> Any:
    """Pointers from two arguments in one block belong to neither."""
    result = combine(*operands)
    if len({getattr(operand.dtype, "origin", None) for operand in operands[-2:]}) > 1:
        result.dtype = type(result.dtype)(result.dtype.element_ty)
    return result
