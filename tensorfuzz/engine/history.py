"""The calls that a user's function has seen, in case a later result depends on them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from tensorfuzz.model.case import Case

_RECENT = 48
_FIRSTS = 2000


def _keys(case: Case) -> list[object]:
    """What a cache might be keyed by: nothing, or the shape of an input, with or without dtype."""
    tensors = case.tensors.items()
    shapes = [(path, tensor.shape) for path, tensor in tensors]
    return [*((path, tensor.shape, tensor.dtype) for path, tensor in tensors), *shapes, None]


class History:
    def __init__(self) -> None:
        self._recent: deque[Case] = deque(maxlen=_RECENT)
        self._first: dict[object, Case] = {}

    def add(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self._recent.append(case)
            if len(self._first) < _FIRSTS:
                for key in _keys(case):
                    self._first.setdefault(key, case)

    def before(self, case: Case) -> list[Case]:
        """Earlier calls that could matter, oldest first: those that were first, and recent ones."""
        recent = list(self._recent)
        recent = recent[: recent.index(case)] if case in recent else recent
        firsts = [self._first[key] for key in reversed(_keys(case)) if key in self._first]
        return [other for other in dict.fromkeys([*firsts, *recent]) if other is not case]
