"""Filling a plan for a mode that builds a graph: what is baked in, and what is left free."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tensorfuzz.backends.backend import Mode
from tensorfuzz.engine.filling import Filler, refit
from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.case import FUNCTION, Case, Tensor
from tensorfuzz.oracle.expectation import Expectation

# Tracers walk over a constant element by element.
_LARGEST_CONSTANT = 2048


class GraphFiller(Filler):
    """Fills that all fit one graph: they share its constants, its free dims and its options."""

    def __init__(
        self,
        plan: Plan,
        salt: int,
        strided: bool,
        mode: Mode,
        options: Mapping[str, Any],
        count_outputs: Callable[[Case], int | None],
    ) -> None:
        """`options` are the user's. `count_outputs` gives None for a case that is not valid."""
        if not mode.views and plan.form in ("inplace", "out"):
            plan = replace(plan, form=FUNCTION)
        chooser = random.Random(f"{salt} {plan.seed}")
        self._options = drawn_options(mode, chooser) | dict(options)
        self._constants = _constants(plan, mode, chooser)
        self._free = _batched(plan, self._constants) if chooser.random() < 0.3 else ()
        # A graph that also differentiates would need upstream gradients for the other size.
        if not mode.dynamic or (mode.inside and plan.derivative) or plan.form == "out":
            self._free = ()
        self._count_outputs, self._fills = count_outputs, mode.fills
        self._baked: dict[str, Tensor] | None = None
        super().__init__(plan, salt, strided and mode.views and not self._free, compiles=True)

    @property
    def count(self) -> int:
        usual = super().count
        if usual == 1 or len(self._constants) == len(self.plan.slots):
            return 1
        # The usual count is 32, or less for large tensors, which are slow to judge.
        return self._fills if usual == 32 else min(usual, self._fills)

    def case(self, op: str, number: int) -> Case:
        if self._baked is None:
            first = super().case(op, 0)
            self._baked = {path: Tensor(first.tensors[path].values) for path in self._constants}
            if self._free and not self._takes_another_batch(first):
                self._free = ()
        case = super().case(op, number).with_tensors(self._baked)
        return case.with_staging(constants=self._constants, free=self._free, options=self._options)

    def _takes_another_batch(self, case: Case) -> bool:
        doubled = {p: Tensor(np.concatenate([case.tensors[p].values] * 2)) for p in self._free}
        outputs = self._count_outputs(case.with_tensors(doubled))
        return outputs is not None and outputs == self._count_outputs(case)

    def complete(self, case: Case, expectation: Expectation) -> Case:
        case = super().complete(case, expectation)
        # No graph takes a strided buffer.
        if case.out is not None:
            case = case.with_statement(out=Tensor(case.out.values))
        wrt = tuple(path for path in case.wrt if path not in self._constants)
        return case if wrt == case.wrt else refit(case.with_derivative(wrt=wrt), expectation)


def drawn_options(mode: Mode, chooser: random.Random) -> dict[str, Any]:
    return {k: chooser.choice(v) for k, v in mode.choices.items() if chooser.random() < 0.4}


def _constants(plan: Plan, mode: Mode, chooser: random.Random) -> tuple[str, ...]:
    # Variables are what freezing and saving are about, so those modes get more of them.
    if chooser.random() > (0.6 if mode.constant == "as_variable" else 0.3):
        return ()
    paths = [p for p, slot in plan.slots.items() if math.prod(slot.shape) <= _LARGEST_CONSTANT]
    if plan.form == "inplace":
        paths = [path for path in paths if path != next(iter(plan.slots))]
    if len(plan.slots) > 1 and paths and chooser.random() < 0.8:
        return (chooser.choice(paths),)
    # A graph of constants alone serves one case, so it is the rarer kind.
    return tuple(paths) if plan.derivative is None and chooser.random() < 0.5 else ()


def _batched(plan: Plan, constants: tuple[str, ...]) -> tuple[str, ...]:
    """The inputs that seem to share a first dim. Tracers treat the sizes 0 and 1 as fixed."""
    slots = {path: slot for path, slot in plan.slots.items() if path not in constants}
    widest = max((slot.shape for slot in slots.values()), key=len, default=())
    if not widest or widest[0] < 2:
        return ()
    return tuple(
        path
        for path, slot in slots.items()
        if len(slot.shape) == len(widest) and slot.shape[0] == widest[0] and slot.values is None
    )
