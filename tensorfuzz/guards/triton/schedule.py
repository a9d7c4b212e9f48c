"""Running a launch's programs in other orders that a GPU may choose."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.guards.triton.patching import CannotRun, Patches

ORDERS = {"backward": "run in reverse order", "together": "run at the same time"}
# A program that makes so many atomic or volatile accesses in a row is waiting for another.
_SPINS = 2000


class Schedule:
    """Programs that run `together` do not see each other's stores, until an atomic publishes them.

    The interpreter still runs them in turn. A program's stores are undone when it ends, and all
    are made again when the launch does.
    """

    def __init__(self, patches: Patches, order: str) -> None:
        from triton.runtime import interpreter

        self._order, self._builder = order, interpreter.interpreter_builder
        self._memory = interpreter._interpreter
        # The addresses, the mask, and the old and the new values of each store.
        self._own: list[tuple] = []
        self._hidden: list[tuple] = []
        self._spins = 0
        patches.wrap(interpreter.GridExecutor, "__call__", self._launch)
        patches.wrap(self._builder, "set_grid_idx", self._program)
        patches.wrap(self._builder, "create_masked_load", self._load)
        patches.wrap(self._builder, "create_masked_store", self._store)
        for name in ("create_atomic_rmw", "create_atomic_cas"):
            patches.wrap(self._builder, name, self._atomic)

    def _launch(self, launch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = launch(*args, **kwargs)
        for addresses, mask, _, new in self._hidden + self._own:
            self._memory.store(addresses, new, mask)
        self._own, self._hidden = [], []
        return result

    def _program(self, enter: Callable[..., None], *ids: int) -> None:
        for addresses, mask, old, _ in reversed(self._own):
            self._memory.store(addresses, old, mask)
        self._hidden += self._own
        self._own, self._spins = [], 0
        if self._order == "backward":
            ids = tuple(side - 1 - n for n, side in zip(ids, self._builder.grid_dim))
        enter(*ids)

    def _load(self, load: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._count_spin(kwargs.get("is_volatile", args[-1]) is True)
        return load(*args, **kwargs)

    def _store(
        self, store: Callable[..., Any], pointers: Any, value: Any, mask: Any, *rest: Any
    ) -> Any:
        self._spins = 0
        if self._order == "together":
            addresses = pointers.data
            new, live = (np.broadcast_to(x.data, addresses.shape) for x in (value, mask))
            old = self._memory.load(addresses, live, new, new.dtype)
            self._own.append((addresses, live, old, new))
        return store(pointers, value, mask, *rest)

    def _atomic(self, atomic: Callable[..., Any], *args: Any) -> Any:
        self._count_spin(True)
        self._own = []
        return atomic(*args)

    def _count_spin(self, may_wait: bool) -> None:
        self._spins += may_wait
        if self._spins > _SPINS:
            raise CannotRun("a program waits for one that has not run")
