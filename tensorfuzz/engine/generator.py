"""Making the cases of one op for one target, each with the reference's results."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tensorfuzz.backends import binding as notes
from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.source import op_source
from tensorfuzz.engine.filling import Filler, refit, tame_filler
from tensorfuzz.engine.graph_filling import GraphFiller
from tensorfuzz.engine.plans import Choices, Plan, simplest_plan
from tensorfuzz.model.case import DERIVATIVES, FUNCTION, Case, Tensor
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit
from tensorfuzz.model.tags import Tag
from tensorfuzz.model.target import ANY_DEVICE, Target
from tensorfuzz.ops.spec import OpSpec, Slot
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.workers.runner import Installation
from tensorfuzz_strategies.domains import contains
from tensorfuzz_strategies.numerics import DTYPES, INEXACT, INTEGER, float_info, integer_range

# Shares of the draws, by kind of derivative; the rest have 1.
_WEIGHTS: dict[str | None, int] = {None: 4, "reverse": 4}
# Slow code gets few draws, so nearly all ask for a derivative, and each gets few fills.
_SLOW_WEIGHTS: dict[str | None, int] = {kind: 7 if kind == "reverse" else 3 for kind in DERIVATIVES}
_SLOW_FILLS = 5
# A reference in a framework costs more to run than one in NumPy.
_FRAMEWORK_FILLS = 4
# What a reference or a predicate may raise on arguments that do not go together.
MISFITS = (OracleError, ValueError, IndexError, TypeError, AttributeError)


@dataclass(frozen=True)
class Trial:
    """A case that is ready to be run and judged."""

    case: Case
    # None for a call that must be refused, and for input that has no defined result.
    expectation: Expectation | None

    @property
    def is_undefined(self) -> bool:
        """True if the input has no defined result, so that the call is only watched for crashes."""
        return self.expectation is None and self.case.invalid is None


def bound_spec(spec: OpSpec, binding: notes.Binding) -> OpSpec:
    """The spec with what the binding's framework documents about the op."""
    for convention in binding.each(notes.Convention):
        if convention.reference is not None:
            spec = replace(spec, reference=partial(convention.reference, spec.reference))
        if convention.returns is not None:
            spec = replace(spec, returns=convention.returns)
    for absent in binding.each(notes.NoGradient):
        differentiable = spec.differentiable and bool(absent.inputs)
        spec = replace(
            spec, differentiable=differentiable, no_gradient=spec.no_gradient + absent.inputs
        )
    accepted = {note.invalid for note in binding.each(notes.Accepts)}
    invalid = {reason: draw for reason, draw in spec.invalid.items() if reason not in accepted}
    return replace(spec, limits=(*spec.limits, *binding.each(Limit)), invalid=invalid)


class CaseGenerator:
    """Makes trials for one op on one target. It evaluates the reference, and never the target.

    Without an `installation`, the target is taken to have one CPU and its usual default dtypes.
    `options` are the user's own for the mode's compiler, and go into every case.
    """

    def __init__(
        self,
        spec: OpSpec,
        binding: notes.Binding,
        backend: Backend,
        target: Target,
        installation: Installation | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._unbound, self._noted = spec, binding.lacking(spec.optional).noting(*backend.notes)
        # For a target that stands for any device, these two have only the notes that name none.
        self.binding = self._noted.on(target.device)
        self.spec = bound_spec(spec, self.binding)
        self.backend, self.target = backend, target
        self._on_device: dict[str, CaseGenerator] = {}
        self.mode, self.options = backend.modes[target.mode], options or {}
        self._installation = installation
        self._gives_several: dict[str, bool] = {}

    @cached_property
    def contract(self) -> Contract:
        backend = self.backend
        defaults = self._installation.default_dtypes if self._installation else {}
        rules = backend.dtypes.with_defaults(defaults)
        allocates = self.spec.policy.part_of_framework and backend.memory.allocates(self.spec.name)
        return Contract(
            self.spec, rules, backend.flushes_subnormals, backend.sums_in_half, allocates
        )

    def for_case(self, case: Case) -> CaseGenerator:
        """The generator whose binding and spec have the notes that hold on the case's device."""
        if self.target.device != ANY_DEVICE:
            return self
        if case.device not in self._on_device:
            self._on_device[case.device] = CaseGenerator(
                self._unbound,
                self._noted,
                replace(self.backend, notes=()),
                replace(self.target, device=case.device),
                self._installation,
            )
        return self._on_device[case.device]

    def choices(self, dtypes: Collection[str]) -> Choices:
        """What plans may be drawn from, among `dtypes`, with repeats for the likelier choices."""
        spec, forms = self.spec, list(self.binding.forms)
        offered = spec.derivatives_among(self.mode.derivatives)
        weights = _SLOW_WEIGHTS if spec.policy.may_be_slow else _WEIGHTS
        shares = {} if spec.policy.may_be_slow else {d.name: d.share for d in DTYPES.values()}
        return Choices(
            dtypes=[d for d in spec.dtypes if d in dtypes for _ in range(shares.get(d, 1))],
            forms=[FUNCTION] * (len(forms) - 2) + forms,
            derivatives=[d for d in (None, *offered) for _ in range(weights.get(d, 1))],
            # Compilers drop checks on purpose, so only eager code must refuse a bad call.
            invalid=[] if self.mode.function else list(spec.invalid),
            devices=self.devices(),
        )

    def devices(self) -> list[str]:
        """The devices that the target stands for. Raises UsageError if it names an absent one."""
        device = self.target.device
        present = self._installation.devices if self._installation else ["cpu"]
        if self.mode.exports or self.mode.cpu_only:
            if device not in ("cpu", ANY_DEVICE):
                raise UsageError(f"{self.target} cannot be had: that mode only runs on the CPU.")
            return ["cpu"]
        if device == ANY_DEVICE:
            return present
        if device not in present and f"{device}:0" not in present:
            raise UsageError(
                f"{self.backend.name} has no device {device!r}; it has {', '.join(present)}."
            )
        return [device]

    def simplest(self, dtype: str) -> Plan:
        """The op's simplest plan in `dtype`, or in its first dtype if it does not take that."""
        return simplest_plan(self.spec, dtype if dtype in self.spec.dtypes else self.spec.dtypes[0])

    @property
    def usual(self) -> Plan:
        """The simplest plan of all, whose attributes count as the defaults."""
        return self.simplest(self.spec.dtypes[0])

    def plainest(self, dtype: str) -> Case:
        """The simplest plan in `dtype`, filled with small positive values."""
        return tame_filler(self.simplest(dtype)).case(self.spec.name, 0)

    def filler(self, plan: Plan, salt: int) -> Filler:
        """The fills of a plan. Another `salt` gives other values."""
        strided = self.backend.strided and self.spec.strided
        if self.mode.function is None:
            filler = Filler(plan, salt, strided, self.mode.compiles)
        else:
            filler = GraphFiller(plan, salt, strided, self.mode, self.options, self._count_outputs)
        filler.elementwise = self.spec.elementwise
        if self.spec.policy.may_be_slow:
            fills = _FRAMEWORK_FILLS if self.spec.expect else _SLOW_FILLS
            filler.limit = fills * (2 if self.mode.compiles else 1)
        return filler

    def _count_outputs(self, case: Case) -> int | None:
        trial = self.revise(case.as_function().without_derivative())
        return len(trial.expectation.outputs) if trial and trial.expectation else None

    def fill(self, filler: Filler, number: int) -> Trial | None:
        """The trial for one fill, or None if the fill has no defined result."""
        return self._completed(filler, filler.case(self.spec.name, number))

    def _completed(self, filler: Filler, case: Case) -> Trial | None:
        trial = self.prepare(case)
        if trial is None or trial.expectation is None:
            return trial
        return Trial(filler.complete(trial.case, trial.expectation), trial.expectation)

    def fills(self, filler: Filler) -> Iterator[tuple[int, Trial]]:
        """All the trials that a plan is worth, each with the number of its fill.

        Those with no defined result come last, since a crash ends the worker's list of calls.
        """
        count, undefined = max(filler.count // self.spec.cost, 1), []
        for number in range(count):
            case = filler.case(self.spec.name, number)
            if (trial := self._completed(filler, case)) is not None:
                yield number, trial
            else:
                undefined.append((number, case))
        if self.spec.elementwise and filler.plan.dtype in INTEGER and not filler.plan.invalid:
            undefined += [(count, case) for case in filler.beyond_domain(self.spec.name, count)]
        for number, case in undefined:
            if (trial := self.crash_trial(case)) is not None:
                yield number, trial

    def crash_trial(self, case: Case) -> Trial | None:
        """For input with no defined result, a trial that only watches for crashes; else None.

        The call is in the function form and has no derivative, as its outputs are not known.
        Compilers drop checks on purpose, so a mode that builds graphs gets no such trial.
        """
        if self.mode.function or case.invalid or not self.spec.policy.survives_undefined:
            return None
        case = case.as_function().without_derivative()
        try:
            is_defined = self._is_defined(case) and self.is_within_domains(case)
        except MISFITS:
            return None
        return None if is_defined else Trial(case, None)

    def is_within_domains(self, case: Case) -> bool:
        """False for an elementwise op's integer outside its domain, such as a divisor of 0."""
        if not (self.spec.elementwise and case.dtype in INTEGER):
            return True
        slots = self.simplest(case.dtype).slots
        # A scalar beyond the dtype's range is another matter, which the judge weighs.
        scalars = {} if self.has_scalar_out_of_range(case) else self.scalar_operands(case)
        tensors = {p: Tensor(np.array(n, case.dtype)) for p, n in scalars.items() if type(n) is int}
        return all(
            contains(slots[path].domain, tensor.values, tensor.dtype)
            for path, tensor in (tensors | case.tensors).items()
            if path in slots and tensor.dtype == slots[path].dtype
        )

    def prepare(self, case: Case) -> Trial | None:
        """The trial for exactly this case, or None if it has no defined result.

        Raises OracleError if the reference raises.
        """
        placed = self.for_case(case)
        if case.invalid is not None:
            is_accepted = case.invalid in self.spec.invalid.keys() - placed.spec.invalid.keys()
            return None if is_accepted else Trial(case, None)
        expect = self.spec.expect or Expectation
        expectation = expect(placed.contract, case) if self._is_defined(case) else None
        return None if expectation is None else Trial(case, expectation)

    def _is_defined(self, case: Case) -> bool:
        undefined = self.for_case(case).binding.each(notes.Undefined)
        if self.spec.defined is None and not undefined:
            return True
        with np.errstate(all="ignore"):
            if self.spec.defined is not None and not np.all(self.spec.defined(case.view)):
                return False
            return not any(np.any(note.when(case.view)) for note in undefined)

    def revise(self, case: Case) -> Trial | None:
        """The trial for a case whose arguments were altered, or None if it is no longer valid.

        Its form, upstream gradients and tangents are made to suit the new arguments.
        """
        try:
            trial = self.prepare(case)
        except MISFITS:
            return None
        if trial is None or trial.expectation is None:
            return trial
        return Trial(refit(case, trial.expectation), trial.expectation)

    def source(self, trial: Trial) -> str:
        """The Python source of a function that makes the trial's call in the framework."""
        case = trial.case
        if trial.expectation is not None:
            return op_source(case, self.binding, trial.expectation.several)
        if case.dtype not in self._gives_several:
            self._gives_several[case.dtype] = (
                bool(self.spec.expect)
                or Expectation(self.contract, self.plainest(case.dtype)).several
            )
        return op_source(case, self.binding, self._gives_several[case.dtype])

    def stray(self, case: Case) -> str | None:
        """For a program: why it is none that could have been drawn. An op has `spec.stray`."""
        return None

    def signature(self, case: Case, mismatch: Mismatch, essential: bool) -> set[Tag] | None:
        """For a program: all its tags, or those of its trigger. An op's are in `triggers`."""
        return None

    def scalar_operands(self, case: Case) -> dict[str, bool | int | float]:
        """The Python scalars in places where the simplest case has a tensor, by name."""
        return {
            name: value
            for name, value in case.args.items()
            if isinstance(value, int | float)
            and (name in self.spec.scalar_operands or isinstance(self.usual.args.get(name), Slot))
        }

    def has_scalar_out_of_range(self, case: Case) -> bool:
        """True if a finite scalar operand is too large or too small for the case's dtype."""
        if not (scalars := self.scalar_operands(case).values()):
            return False
        if case.dtype in INEXACT:
            return any(float_info(case.dtype).max < abs(value) < np.inf for value in scalars)
        low, high = integer_range(case.dtype)
        # Frameworks read a Python integer as an int64, whatever it goes with.
        high = min(high, 2**63 - 1)
        return not all(low <= value <= high for value in scalars)
