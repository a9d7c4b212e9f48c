"""One op on one target: running its cases and turning outcomes into verdicts."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tensorfuzz.backends import binding as notes
from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.source import op_source
from tensorfuzz.engine.filling import Filler, refit
from tensorfuzz.engine.graph_filling import GraphFiller
from tensorfuzz.engine.history import History
from tensorfuzz.engine.plans import Choices, Plan, simplest_plan
from tensorfuzz.engine.support import Support
from tensorfuzz.model.case import DERIVATIVES, FUNCTION, Case
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import (
    Mismatch,
    Verdict,
    failure_like,
    rank,
)
from tensorfuzz.model.limit import Limit
from tensorfuzz.model.outcome import Outcome, Raised
from tensorfuzz.model.target import ANY_DEVICE, EAGER, Target
from tensorfuzz.ops.spec import OpSpec, Slot
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.judge import Circumstances, judge
from tensorfuzz.workers.graphs import GraphRunner, in_mode
from tensorfuzz.workers.runner import Runner, encode
from tensorfuzz_strategies.numerics import INEXACT, float_info, integer_range

# Shares of the draws; the rest have 1. Most kernels, and most bugs, are for floats.
_WEIGHTS: dict[str | None, int] = {"float32": 6, "float64": 3, "float16": 3, "bfloat16": 2}
_WEIGHTS |= {"int32": 2, "int64": 2, None: 4, "reverse": 4}
# A check has few draws, so nearly all ask for a derivative, and each gets few fills.
_USER_WEIGHTS: dict[str | None, int] = {kind: 7 if kind == "reverse" else 3 for kind in DERIVATIVES}
_USER_FILLS = 5
_QUICK_ELEMENTS = 8192


@dataclass(frozen=True)
class Trial:
    case: Case
    # None for a call that must be refused.
    expectation: Expectation | None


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


class Subject:
    def __init__(
        self, spec: OpSpec, binding: notes.Binding, backend: Backend, target: Target, runner: Runner
    ) -> None:
        self.spec = bound_spec(spec, binding)
        self.binding, self.backend, self.target, self.runner = binding, backend, target, runner
        self.mode = backend.modes[target.mode]
        self.history = History() if spec.policy.may_keep_state else None
        if spec.policy.may_be_slow:
            # A user's kernel may compile itself on its first call.
            self.mode = replace(self.mode, patience=max(self.mode.patience, 5.0))
        self.runner = in_mode(runner, backend, target.mode)
        # For a mode that builds graphs: its runner again, and the same op run eagerly.
        self.graphs = self.runner if isinstance(self.runner, GraphRunner) else None
        self.eager: Subject | None = None
        if self.graphs is not None:
            eager = replace(target, mode=EAGER)
            self.eager = Subject(spec, binding, backend, eager, self.graphs.eager)
        self.support = Support(self)

    @cached_property
    def contract(self) -> Contract:
        # A subject that only writes source has no runner.
        runner = (self.eager or self).runner
        reported = runner.default_dtypes if runner else {}
        rules = self.backend.dtypes.with_defaults(reported)
        return Contract(
            self.spec, rules, self.backend.flushes_subnormals, self.backend.sums_in_half
        )

    def cpu_time(self) -> float:
        """A clock that counts the CPU seconds of this process and of its worker."""
        return time.process_time() + self.runner.cpu_seconds

    def choices(self, dtypes: Collection[str]) -> Choices:
        spec, forms = self.spec, list(self.binding.forms)
        offered = [
            d for d in self.mode.derivatives if spec.differentiable and d in spec.derivatives
        ]
        weights = _USER_WEIGHTS if spec.policy.may_be_slow else _WEIGHTS
        return Choices(
            dtypes=[d for d in spec.dtypes if d in dtypes for _ in range(weights.get(d, 1))],
            forms=[FUNCTION] * (len(forms) - 2) + forms,
            derivatives=[d for d in (None, *offered) for _ in range(weights.get(d, 1))],
            # Compilers drop checks on purpose, so only eager code must refuse a bad call.
            invalid=[] if self.graphs else list(spec.invalid),
            devices=self.devices(),
        )

    def devices(self) -> list[str]:
        device, present = self.target.device, self.runner.devices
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
        return simplest_plan(self.spec, dtype if dtype in self.spec.dtypes else self.spec.dtypes[0])

    @property
    def usual(self) -> Plan:
        """The simplest plan of all, whose attributes count as the defaults."""
        return self.simplest(self.spec.dtypes[0])

    def filler(self, plan: Plan, salt: int) -> Filler:
        strided = self.backend.strided and self.spec.strided
        filler = Filler(plan, salt, strided, self.mode.compiles)
        if self.graphs is not None:
            options = self.graphs.options
            filler = GraphFiller(plan, salt, strided, self.mode, options, self._count_outputs)
        filler.elementwise = self.spec.elementwise
        if self.spec.policy.may_be_slow:
            filler.limit = _USER_FILLS * (2 if self.mode.compiles else 1)
        return filler

    def _count_outputs(self, case: Case) -> int | None:
        trial = self.revise(case.as_function().without_derivative())
        return len(trial.expectation.outputs) if trial and trial.expectation else None

    @property
    def graphs_built(self) -> int:
        return self.graphs.graphs if self.graphs else 0

    def eager_verdict(self, trial: Trial) -> Verdict | None:
        """None unless this mode builds graphs."""
        if self.eager is None:
            return None
        return self.eager.run([replace(trial, case=trial.case.unstaged())])[0]

    def shared_with_eager(self, trial: Trial, mismatch: Mismatch) -> Mismatch | None:
        """Eager's own failure on this case, if the mode has merely inherited that."""
        eager = failure_like(self.eager_verdict(trial), mismatch)
        return eager if eager and rank(eager.severity) >= rank(mismatch.severity) else None

    def fill(self, filler: Filler, number: int) -> Trial | None:
        """None where the fill has no defined result."""
        trial = self.prepare(filler.case(self.spec.name, number))
        if trial is None or trial.expectation is None:
            return trial
        return Trial(filler.complete(trial.case, trial.expectation), trial.expectation)

    def prepare(self, case: Case) -> Trial | None:
        if case.invalid is not None:
            return Trial(case, None)
        with np.errstate(all="ignore"):
            if self.spec.defined is not None and not np.all(self.spec.defined(case.view)):
                return None
            if any(np.any(note.when(case.view)) for note in self.binding.each(notes.Undefined)):
                return None
        return Trial(case, Expectation(self.contract, case))

    def revise(self, case: Case) -> Trial | None:
        """A trial for a case that has been altered, or None if it is no longer valid."""
        try:
            trial = self.prepare(case)
        except (OracleError, ValueError, IndexError, TypeError, AttributeError):
            return None
        if trial is None or trial.expectation is None:
            return trial
        return Trial(refit(case, trial.expectation), trial.expectation)

    def source(self, trial: Trial) -> str:
        expectation = trial.expectation
        if expectation is None:
            expectation = Expectation(self.contract, self.support.plainest(trial.case.dtype))
        return op_source(trial.case, self.binding, expectation.several)

    def run(self, trials: Sequence[Trial], patience: float | None = None) -> list[Verdict]:
        """One verdict for each trial, or fewer if the last one killed the worker."""
        known = [self.support.known_gap(trial.case) for trial in trials]
        outcomes = iter(self.execute([t for t, k in zip(trials, known) if k is None], patience))
        verdicts: list[Verdict] = []
        for trial, verdict in zip(trials, known):
            if verdict is None and (outcome := next(outcomes, None)) is None:
                break
            verdicts.append(verdict or self._verdict(trial, outcome))
        return verdicts

    def execute(self, trials: Sequence[Trial], patience: float | None = None) -> list[Outcome]:
        calls = [encode(trial.case, self.source(trial), self.backend.strided) for trial in trials]
        patience = self.spec.cost * (patience or self.mode.patience)
        # An algorithm that is merely quadratic must not pass for a hang.
        patience *= max([1, *(trial.case.elements / _QUICK_ELEMENTS for trial in trials)])
        plain = self.spec.elementwise and not any(trial.case.derivative for trial in trials)
        if plain and self.mode.plain_patience is not None:
            patience *= self.mode.plain_patience / self.mode.patience
        if self.history is not None:
            self.history.add(trial.case for trial in trials)
        return self.runner.run(calls, patience) if calls else []

    def _verdict(self, trial: Trial, outcome: Outcome | None) -> Verdict:
        assert outcome is not None
        case, policy = trial.case, self.spec.policy
        gap, missing_kernel = None, False
        if isinstance(outcome, Raised) and policy.may_refuse:
            gap = self.support.refusal(case)
            missing_kernel = (
                self.graphs is None
                and self.mode.declines(outcome.exception, outcome.message)
                and case.dtype not in self.support.broken_dtypes
            )
        circumstances = Circumstances(
            backend=self.backend.name,
            scalar_out_of_range=self.has_scalar_out_of_range(case),
            gap=gap,
            missing_kernel=missing_kernel,
        )
        return judge(case, outcome, policy, trial.expectation, circumstances)

    def scalar_operands(self, case: Case) -> dict[str, bool | int | float]:
        """Python scalars in places where the simplest case has a tensor."""
        return {
            name: value
            for name, value in case.args.items()
            if isinstance(value, int | float)
            and (name in self.spec.scalar_operands or isinstance(self.usual.args.get(name), Slot))
        }

    def has_scalar_out_of_range(self, case: Case) -> bool:
        if not (scalars := self.scalar_operands(case).values()):
            return False
        if case.dtype in INEXACT:
            return any(float_info(case.dtype).max < abs(value) < np.inf for value in scalars)
        low, high = integer_range(case.dtype)
        # Frameworks read a Python integer as an int64, whatever it goes with.
        high = min(high, 2**63 - 1)
        return not all(low <= value <= high for value in scalars)
