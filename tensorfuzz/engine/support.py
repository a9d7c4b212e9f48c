"""What a target lacks for an op: whatever it refuses even in the op's simplest case."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.refusals import lacks_support
from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.case import Case, substitute
from tensorfuzz.model.finding import Unsupported
from tensorfuzz.model.outcome import Raised
from tensorfuzz.model.target import EAGER
from tensorfuzz.workers.runner import ran_out_of_memory
from tensorfuzz_strategies.numerics import HALF

if TYPE_CHECKING:
    from tensorfuzz.engine.harness import Harness


class DeviceFull(Exception):
    """The device had no memory for a simple call, which says nothing about what it supports."""


class Support:
    """Learns which dtypes, forms and derivatives a target lacks, by trying simple calls."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        # For each kind of call, why even its simplest case is refused, or None if it is not.
        self._refusals: dict[tuple[object, ...], str | None] = {}
        self.refused_dtypes: set[str] = set()
        # Refused, although this very version of the framework is on record as taking them.
        self.broken_dtypes: set[str] = set()

    def dtypes(self) -> Iterator[str]:
        """The dtypes whose simplest case the target takes."""
        harness = self._harness
        return (
            dtype
            for dtype in harness.spec.dtypes
            if self.known_gap(harness.generator.plainest(dtype)) is None
            and not self._refuses(
                replace(harness.generator.simplest(dtype), device=harness.generator.devices()[0])
            )
        )

    @cached_property
    def _too_old(self) -> Unsupported | None:
        harness = self._harness
        cause = harness.spec.policy.part_of_framework and harness.backend.too_old(
            harness.runner.version
        )
        return Unsupported(cause) if cause else None

    def known_gap(self, case: Case) -> Unsupported | None:
        """Why the target cannot run this case, if that is known without running it."""
        if self._harness.spec.eager_only and self._harness.graphs is not None:
            return Unsupported("it has state, so it only runs eagerly")
        if self._too_old is not None:
            return self._too_old
        for note in self._harness.generator.for_case(case).binding.each(Lacks):
            if np.any(note.when(case.view)):
                return Unsupported(note.reason)
        if case.dtype in self.refused_dtypes:
            return Unsupported(f"no {case.dtype}")
        refusal = any(self._refusals.values()) and self._refusals.get(self._kind_of_call(case))
        return Unsupported(refusal) if refusal else None

    def refusal(self, case: Case) -> str | None:
        """Why the simplest case of this kind is refused too, if it is. Raises DeviceFull."""
        kind = self._kind_of_call(case)
        if kind not in self._refusals:
            self._refusals[kind] = self._find_refusal(case)
        return self._refusals[kind]

    def _kind_of_call(self, case: Case) -> tuple[object, ...]:
        dtypes = tuple((path, tensor.dtype) for path, tensor in case.tensors.items())
        scalars = tuple(
            (k, type(v)) for k, v in self._harness.generator.scalar_operands(case).items()
        )
        return dtypes, scalars, case.args.get("dtype"), case.form, case.derivative_kind

    def _find_refusal(self, case: Case) -> str | None:
        plan = replace(self._harness.generator.simplest(case.dtype), device=case.device)
        if plan.dtype == case.dtype and self._refuses(plan):
            on_record = self._is_on_record(case.dtype)
            (self.broken_dtypes if on_record else self.refused_dtypes).add(case.dtype)
            return None if on_record else f"no {case.dtype}"
        alike: dict[str, object] = {
            path: replace(slot, dtype=case.tensors[path].dtype)
            for path, slot in plan.slots.items()
            if path in case.tensors and slot.values is None
        }
        alike |= {"dtype": case.args["dtype"]} if "dtype" in case.args else {}
        scalars = {k: type(v)(1) for k, v in self._harness.generator.scalar_operands(case).items()}
        with_scalars = substitute(plan.args, alike | scalars)
        steps: dict[str, dict[str, Any]] = {
            "these dtypes together": {"args": substitute(plan.args, alike)},
            f"a Python scalar as {', '.join(scalars)}": {"args": with_scalars},
            f"the {case.form} form": {"form": case.form},
            f"{case.derivative_kind} derivatives": {"derivative": case.derivative_kind},
        }
        for what, change in steps.items():
            plan = replace(plan, **change)
            if self._refuses(plan):
                return f"{what}, in {case.dtype}"
        return None

    def _is_on_record(self, dtype: str) -> bool:
        harness = self._harness
        recorded = harness.backend.supported(harness.runner.version).get(harness.spec.name, "")
        plain = (harness.target.mode, harness.target.device) == (EAGER, "cpu")
        # Whether there is a half-precision kernel can depend on the processor.
        return plain and dtype in recorded.split() and dtype not in HALF

    def _refuses(self, plan: Plan) -> bool:
        harness, filler = self._harness, tame_filler(plan)
        trials = (harness.generator.fill(filler, number) for number in range(8))
        trial = next((t for t in trials if t and t.case.derivative_kind == plan.derivative), None)
        eager = harness.eager or harness
        if trial is None or not isinstance(outcome := eager.execute([trial])[0], Raised):
            return False
        if ran_out_of_memory(outcome, plan.device):
            raise DeviceFull(outcome.message)
        return lacks_support(outcome) or eager.mode.declines(outcome.exception, outcome.message)
