"""What one job has learnt from the programs that it ran on one target, for steering the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tensorfuzz.model.tags import Tag

# An op with its dtype.
Kernel = tuple[str, str]
# A kernel is avoided once so many programs with it were refused, and none was judged.
_STRIKES = 2


@dataclass
class Experience:
    # Hashes of the programs that were judged.
    judged: set[int] = field(default_factory=set)
    # The signatures of shrunk failures, whether they were filed or not.
    causes: list[frozenset[Tag]] = field(default_factory=list)
    rewrites: set[str] = field(default_factory=set)
    # How much each fragment has been used. A graph with a new rewrite wears it less.
    worn: Counter[str] = field(default_factory=Counter)
    _working: set[Kernel] = field(default_factory=set)
    _strikes: Counter[Kernel] = field(default_factory=Counter)

    def ran(self, kernels: Iterable[Kernel], was_refused: bool) -> None:
        if was_refused:
            self._strikes.update(set(kernels))
        else:
            self._working.update(kernels)

    def avoids(self, op: str, dtype: str) -> bool:
        return self._strikes[op, dtype] >= _STRIKES and (op, dtype) not in self._working

    def forgive(self) -> None:
        """Takes one strike from each kernel, since a refusal blames all those of its program."""
        self._strikes -= Counter(self._strikes.keys())

    def built(self, fragments: Iterable[str], rewrites: Iterable[str]) -> None:
        new = set(rewrites) - self.rewrites
        self.rewrites |= new
        for fragment in fragments:
            self.worn[fragment] += 1 if new else 2
