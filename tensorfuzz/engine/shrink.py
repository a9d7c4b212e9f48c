"""Making a failure small: Hypothesis on the structure, then a pass over the concrete tensors."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter

import hypothesis.errors
import numpy as np

from tensorfuzz.engine import moves
from tensorfuzz.engine.budget import Budget
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Origin, Plan, visit_plans
from tensorfuzz.engine.triggers import contrasts
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Mismatch, Passed, Verdict, failure_like, rank
from tensorfuzz_strategies.domains import contains
from tensorfuzz_strategies.numerics import (
    INEXACT,
    INTEGER,
    KINDS,
    NUMERIC,
    Shape,
    integer_range,
    kind_of,
    widen,
)

# An error that has shrunk to barely more than its bound gets dismissed.
_PLAINLY_LARGE = 8.0
# In steps: what a restart of the worker and the wait for a hang are charged.
_COSTS = {"crash": 4, "hang": 40}
_BUNDLED = 10
_CAUSE = attrgetter("kind", "severity", "symptom")


class _Fails(Exception):
    pass


class _OutOfBudget(BaseException):
    """Not an Exception, so that Hypothesis lets it through."""


def _holds(dtype: str, value: object) -> bool:
    """False only for an integer beyond an integer dtype's range, which cannot be an axis."""
    if dtype not in INTEGER or not isinstance(value, int):
        return True
    low, high = integer_range(dtype)
    return min(low, -128) <= value <= high


class Shrinker:
    def __init__(
        self, harness: Harness, plan: Plan | None, trial: Trial, mismatch: Mismatch, budget: Budget
    ) -> None:
        """Without the `plan`, whose slots say which values are valid, values stay as they are."""
        self.harness, self.plan, self.budget = harness, plan, budget
        self.trial, self.mismatch = trial, mismatch
        # The kinds of the other failures that the case began with.
        self.beside: Collection[str] = ()
        self._patience = harness.mode.patience / 4 if mismatch.kind == "hang" else None

    @property
    def case(self) -> Case:
        return self.trial.case

    def _verdict(self, trial: Trial) -> Verdict:
        return self._verdicts([trial])[0]

    def _verdicts(self, trials: list[Trial]) -> list[Verdict]:
        built = self.harness.graphs_built
        verdicts = self.harness.run(trials, self._patience)
        self.budget.steps -= sum(_COSTS.get(getattr(v, "kind", ""), 1) for v in verdicts)
        self.budget.steps -= (min(self.harness.spec.cost, 3) - 1) * len(verdicts)
        self.budget.steps -= (self.harness.graphs_built - built) * self.harness.mode.cost
        return verdicts

    def _still_fails(
        self, trial: Trial | None, any_severity: bool = False, verdict: Verdict | None = None
    ) -> Mismatch | None:
        whole, best = verdict or (self._verdict(trial) if trial else None), self.mismatch
        if (verdict := failure_like(whole, best)) is None or self._has_new_cause(whole):
            return None
        if trial and self.harness.shared_with_eager(trial, verdict):
            return None
        gain = rank(verdict.severity) - rank(best.severity)
        if gain and best.kind != "error":
            return verdict if gain > 0 or any_severity else None
        plain = verdict.excess >= min(best.excess, _PLAINLY_LARGE)
        return verdict if plain and gain >= 0 and verdict.symptom == best.symptom else None

    def _has_new_cause(self, verdict: Verdict | None) -> bool:
        """True if a wrong value or gradient may now merely follow from a new, other failure."""
        if not isinstance(verdict, Mismatch) or self.mismatch.kind not in ("value", "gradient"):
            return False
        kinds = {failure.kind for failure in verdict.failures if failure.severity != "imprecise"}
        return bool(kinds - {self.mismatch.kind, "gradient", *self.beside})

    def _adopt(self, trial: Trial | None, any_severity: bool = False) -> bool:
        mismatch = self._still_fails(trial, any_severity)
        if trial is not None and mismatch is not None:
            self.trial, self.mismatch = trial, mismatch
        return mismatch is not None

    def try_ordinary_values(self) -> None:
        """Whether edge values are needed decides the severity, so no budget limits this."""
        with np.errstate(all="ignore"):
            for case in moves.with_ordinary_values(self.case):
                if self._adopt(self._revised(case), any_severity=True):
                    break

    def amplify(self, origin: Origin) -> None:
        """The first failure is often a marginal one, so look for a plainer one in its structure."""
        if self.plan is None:
            return
        filler = self.harness.generator.filler(self.plan, origin.salt)
        for fill in range(100, 100 + int(self.budget.steps / 8)):
            if self.mismatch.excess >= _PLAINLY_LARGE or self.budget.spent:
                break
            self._adopt(self.harness.generator.fill(filler, fill))

    def shrink_structure(self, origin: Origin) -> None:
        whole, self.budget = self.budget, self.budget.share(0.3)
        allotted, drawn = self.budget.steps, 0

        def fails(plan: Plan) -> bool:
            nonlocal drawn
            drawn += 1
            # Hypothesis draws up to the failing plan, and then runs that again to be sure.
            if drawn <= origin.index + 2:
                return drawn > origin.index
            self.budget.steps -= 1
            if self.budget.spent:
                raise _OutOfBudget
            filler = self.harness.generator.filler(plan, origin.salt)
            for fill in dict.fromkeys([origin.fill, 0, 1, 2][: 1 + filler.count // 2]):
                trial = self.harness.generator.fill(filler, fill)
                if trial and trial.case.elements <= self.case.elements and self._adopt(trial):
                    self.plan = plan
                    return True
            return False

        def visit(plan: Plan) -> None:
            # Hypothesis tells failures apart by where they are raised, so there is one such place.
            if fails(plan):
                raise _Fails

        # The best failure is kept here, so it does not matter how Hypothesis ends.
        with contextlib.suppress(_Fails, _OutOfBudget, OracleError, hypothesis.errors.Flaky):
            visit_plans(origin.strategy, origin.seed, origin.count, visit, shrink=True)
        whole.steps -= allotted - self.budget.steps
        self.budget = whole

    def _revised(self, case: Case, rebuilt: bool = False) -> Trial | None:
        """Exact values may only change in a case that the op's own spec has `rebuilt`."""
        if self.trial.is_undefined and (undefined := self.harness.generator.crash_trial(case)):
            return undefined
        slots = self.plan.slots if self.plan else {}
        for path, tensor in case.tensors.items():
            slot, before = slots.get(path), self.case.tensors.get(path)
            if slot is None or (before is not None and tensor.values is before.values):
                continue
            if slot.values is not None and not rebuilt:
                return None
            if not contains(slot.domain, tensor.values, tensor.dtype):
                return None
        return self.harness.generator.revise(case)

    def _output_shapes(self, case: Case) -> list[Shape] | None:
        # Slicing one operand of an elementwise op would add broadcasting, which is no simpler.
        kinds = [len({tensor.shape for tensor in c.tensors.values()}) for c in (self.case, case)]
        if self.harness.spec.elementwise and kinds[1] > kinds[0]:
            return None
        trial = self._revised(case)
        if trial is None:
            return None
        return [output.shape for output in trial.expectation.outputs] if trial.expectation else []

    def _first(self, candidates: Iterable[Case], any_severity: bool = False) -> bool:
        for case in candidates:
            if self.budget.spent:
                break
            if self._adopt(self._revised(case), any_severity):
                return True
        return False

    def _exhaust(
        self, candidates: Callable[[], Iterable[Case]], any_severity: bool = False
    ) -> None:
        first = self._first_of_bundle if self.harness.mode.bundle > 1 else self._first
        while first(candidates(), any_severity):
            pass

    def _first_of_bundle(self, candidates: Iterable[Case], any_severity: bool) -> bool:
        """Like `_first`, with one graph for many candidates."""
        valid = filter(None, map(self._revised, candidates))
        while not self.budget.spent and (trials := list(itertools.islice(valid, _BUNDLED))):
            for trial, verdict in zip(trials, self._verdicts(trials)):
                if mismatch := self._still_fails(trial, any_severity, verdict):
                    self.trial, self.mismatch = trial, mismatch
                    return True
        return False

    def shrink_tensors(self, dtypes: Collection[str]) -> None:
        """`dtypes` are those that the failure may be moved to."""
        if self.case.invalid is not None:
            return
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if self.plan is not None and self.mismatch.kind not in ("value", "gradient"):
                # These seldom need any values, and each crash costs a new process.
                self._first(moves.all_ones(self.case))
            if self.harness.graphs is not None:
                self._leap()
            for parts in (2, 32):
                self._shrink_shapes()
                self._first(self._retyped(self._usual_dtypes(dtypes)))
                if self.plan is not None:
                    # A case that had a NaN but does not need it gets the severity it has without.
                    self._exhaust(lambda: moves.without_edges(self.case), any_severity=True)
                    sweep = moves.plainer_values(lambda: self.case, parts)
                    while self._first(sweep):
                        pass
            self._shrink_shapes()

    def _leap(self) -> None:
        """Each step costs a graph, so first try many steps at once."""
        plain = moves.plainest_call(self.case, self.mismatch)
        candidates = [plain]
        if self.harness.spec.elementwise and plain.tensors:
            flat = plain
            if len({tensor.shape for tensor in plain.tensors.values()}) > 1:
                flat = next(moves.single_elements(plain, self.mismatch), plain)
            singles = sorted(moves.single_elements(flat, self.mismatch), key=lambda c: c.elements)
            candidates = [*singles, plain]
        first = self._first_of_bundle if self.harness.mode.bundle > 1 else self._first
        first(candidates, False)

    def _shrink_shapes(self) -> None:
        harness = self.harness
        usual, device = harness.generator.usual.args, harness.generator.devices()[0]

        def plainer() -> Iterable[Case]:
            return moves.plainer_calls(self.case, self.mismatch, device, usual)

        if harness.spec.elementwise:
            self._exhaust(lambda: moves.single_elements(self.case, self.mismatch))
        self._exhaust(plainer)
        if self.plan is not None:
            self._first(moves.without_empty_dims(self.case))
        while any(map(self._adopt, self._rebuilt())):
            pass
        self._exhaust(lambda: moves.switched_off(self.case, harness.spec.switches))
        if harness.spec.elementwise:
            self._exhaust(
                lambda: moves.scalars_as_tensors(
                    self.case, harness.generator.scalar_operands(self.case)
                )
            )
            self._exhaust(lambda: moves.single_elements(self.case, self.mismatch))
            for name in harness.generator.scalar_operands(self.case):
                self._first(moves.plainer_scalars(self.case, name))
        self._exhaust(lambda: moves.slices(self.case, self._output_shapes))
        self._exhaust(lambda: moves.fewer_dims(self.case))
        shaped = [path for path, slot in harness.generator.usual.slots.items() if slot.shape]
        self._first(moves.without_scalar_shapes(self.case, shaped))

    def _rebuilt(self) -> Iterable[Trial | None]:
        for case in moves.rebuilt(self.case, self.harness.spec.simpler):
            if not self.budget.spent:
                yield self._revised(case, rebuilt=True)

    def _usual_dtypes(self, allowed: Collection[str]) -> list[str]:
        group = kind_of(self.case.dtype)
        simpler = group[: min(group.index(self.case.dtype), 2)]
        return [dtype for dtype in simpler if dtype in allowed]

    def _retyped(self, dtypes: Iterable[str]) -> Iterable[Case]:
        case, operands = self.case, self.harness.spec.operands(self.case)
        # A fill value that fits the case's own dtype must fit the other too.
        held = [value for value in case.args.values() if _holds(case.dtype, value)]
        for dtype in dtypes if operands else ():
            if not all(_holds(dtype, value) for value in held):
                continue
            other = moves.retyped(case, dtype, operands)
            # Rounding is fine, but an overflow would be another test.
            if all(
                np.allclose(
                    widen(other.tensors[p].values), widen(case.tensors[p].values), 0.01, 0, True
                )
                for p in operands
            ):
                yield other

    def needed_tags(self) -> list[str]:
        """Those without which the shrunk case passes."""
        variants = () if self.case.invalid else contrasts(self.harness.generator, self.case)
        trials = ((tag, self.harness.generator.revise(case)) for tag, case in variants)
        return [tag for tag, trial in trials if trial and self._passes(trial)]

    def _passes(self, trial: Trial) -> bool:
        return not self.budget.spent and isinstance(self._verdict(trial), Passed)

    def other_failing_dtypes(self, allowed: Collection[str]) -> list[str]:
        """Where the shrunk case fails too: in dtypes of its kind, and in one of each other kind."""
        if self.case.invalid or self.mismatch.kind == "hang":
            return []
        own = kind_of(self.case.dtype)
        kinds = [[dtype for dtype in kind if dtype in allowed] for kind in KINDS if kind != own]
        others = [dtype for dtype in own if dtype in allowed and dtype != self.case.dtype]
        possible = INEXACT if self.case.derivative else NUMERIC
        others += [kind[0] for kind in kinds if kind and kind[0] in possible]
        with np.errstate(all="ignore"):
            trials = [self._revised(case) for case in self._retyped(others)]
        verdicts = [(t.case.dtype, self._verdict(t)) for t in trials if t and not self.budget.spent]
        failures = ((dtype, failure_like(verdict, self.mismatch)) for dtype, verdict in verdicts)
        return [
            d for d, failure in failures if failure and _CAUSE(failure) == _CAUSE(self.mismatch)
        ]
