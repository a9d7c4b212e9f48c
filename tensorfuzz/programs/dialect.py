"""What programs may hold on one target."""

from __future__ import annotations

from tensorfuzz.backends.backend import Backend
from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.programs.kinds import LAYERS, VALUE_SIZED
from tensorfuzz.workers.runner import Installation


class Invalid(Exception):
    """The program has no single defined result on this target. The message says why."""


def demand(condition: object, reason: str) -> None:
    if not condition:
        raise Invalid(reason)


class Dialect:
    def __init__(
        self, backend: Backend, target: Target, installation: Installation | None = None
    ) -> None:
        self.backend, self.target, self.mode = backend, target, backend.modes[target.mode]
        self._installation = installation
        self._generators: dict[str, CaseGenerator] = {}
        self.writes = backend.memory.writable and self.mode.programs.writes
        # The caller's own tensors reach the function, so that strides, writes and sharing show.
        self.passes_memory = self.mode.function is None or self.mode.views

    def offers(self, op: str) -> bool:
        """False for an op with several right results, or with state, and for a user's op."""
        spec = catalogue().get(op)
        if spec is None or op not in self.backend.ops or not spec.policy.part_of_framework:
            return False
        if self.mode.bundle > 1 and op in LAYERS:
            return False
        return not (spec.observe or spec.eager_only or (self.mode.function and op in VALUE_SIZED))

    def generator(self, op: str) -> CaseGenerator:
        """The generator for single calls of an op. Raises Invalid if no program can hold it."""
        if op not in self._generators:
            demand(self.offers(op), f"no program on {self.target} can hold {op[:80]!r}")
            self._generators[op] = CaseGenerator(
                catalogue()[op], self.backend.ops[op], self.backend, self.target, self._installation
            )
        return self._generators[op]
