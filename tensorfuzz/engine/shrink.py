"""Making a failure small: Hypothesis shrinks its plan, and then passes shrink the case itself."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Collection, Iterator
from operator import attrgetter

import hypothesis.errors
import numpy as np

from tensorfuzz.engine import moves
from tensorfuzz.engine.budget import Budget
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask, mask_for
from tensorfuzz.engine.order import is_simpler
from tensorfuzz.engine.passes import CLOSING, OPENING, PASSES, Pass
from tensorfuzz.engine.plans import Origin, Plan, visit_plans
from tensorfuzz.engine.triggers import contrasts
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Mismatch, Passed, Verdict, failure_like, rank
from tensorfuzz.model.manner import ANY_MANNER, Manner, spanning
from tensorfuzz.model.tags import Tag
from tensorfuzz_strategies.domains import contains
from tensorfuzz_strategies.numerics import INEXACT, KINDS, NUMERIC, kind_of

# An error that has shrunk to barely more than its bound gets dismissed.
_PLAINLY_LARGE = 8.0
# In steps: what a restart of the worker and the wait for a hang are charged.
_COSTS = {"crash": 4, "hang": 40}
_BUNDLED = 10
# Further fills that show how the error varies with the values.
_SURVEYED = 16
_CAUSE = attrgetter("kind", "severity", "symptom")


class _Fails(Exception):
    pass


class _OutOfBudget(BaseException):
    """Not an Exception, so that Hypothesis lets it through."""


class Shrinker:
    """Holds the simplest `trial` known to fail, with its `mismatch`, and looks for simpler ones.

    The slots of the `plan` say which values are valid. Without one, values stay as they are.
    The failure may be moved to any of `dtypes`. Each call of the target is charged to `budget`.
    """

    def __init__(
        self,
        harness: Harness,
        plan: Plan | None,
        trial: Trial,
        mismatch: Mismatch,
        budget: Budget,
        dtypes: Collection[str] = (),
    ) -> None:
        self.harness, self.generator = harness, harness.generator
        self.plan, self.budget, self.dtypes = plan, budget, dtypes
        self.trial, self.mismatch = trial, mismatch
        # The kinds of the other failures that the case began with.
        self.beside: Collection[str] = ()
        # Known defects that the failure is unlike, and must not be shrunk into.
        self.avoided: Collection[Mask] = ()
        # Every error of this failure's kind that was seen on the way.
        self.manners: list[Manner] = []
        self._note(trial, mismatch)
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
        for trial, verdict in zip(trials, verdicts):
            self._note(trial, verdict)
        return verdicts

    def _note(self, trial: Trial, verdict: Verdict) -> None:
        failure = failure_like(verdict, self.mismatch)
        is_alike = failure is not None and _CAUSE(failure) == _CAUSE(self.mismatch)
        if failure and is_alike and (manner := failure.manner(trial.case.dtype)):
            self.manners.append(manner)

    def _still_fails(
        self, trial: Trial | None, any_severity: bool = False, verdict: Verdict | None = None
    ) -> Mismatch | None:
        """The trial's failure, if it is like the best one and no less severe or plain."""
        whole, best = verdict or (self._verdict(trial) if trial else None), self.mismatch
        if (verdict := failure_like(whole, best)) is None or self._has_new_cause(whole):
            return None
        if trial and self.harness.shared_with_eager(trial, verdict):
            return None
        if trial and mask_for(self.avoided, self.generator, trial.case, verdict):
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

    def _adopt(
        self, trial: Trial | None, any_severity: bool = False, verdict: Verdict | None = None
    ) -> bool:
        """Makes a trial the best if it still fails. It is run unless its `verdict` is given."""
        mismatch = self._still_fails(trial, any_severity, verdict)
        if trial is not None and mismatch is not None:
            self.trial, self.mismatch = trial, mismatch
        return mismatch is not None

    def try_ordinary_values(self) -> None:
        """Replaces all edge values if it still fails. That decides the severity, so it is free."""
        with np.errstate(all="ignore"):
            for case in moves.with_ordinary_values(self.case):
                if self._adopt(self.revised(case), any_severity=True):
                    break

    def amplify(self, origin: Origin) -> None:
        """Tries further fills of the plan for a larger error, as the first is often marginal."""
        if self.plan is None:
            return
        filler = self.generator.filler(self.plan, origin.salt)
        # Some errors are never plain, and each fill of a large plan is slow to judge.
        allotted = self.budget.share(1 / 8)
        for fill in range(100, 100 + int(allotted.steps)):
            if self.mismatch.excess >= _PLAINLY_LARGE or allotted.spent:
                break
            self._adopt(self.generator.fill(filler, fill))

    def survey(self, origin: Origin) -> None:
        """Runs further fills of the plan, only to see what other errors the defect makes."""
        if self.plan is None or not self.manners:
            return
        filler, allotted = self.generator.filler(self.plan, origin.salt), self.budget.share(1 / 64)
        steps = self.budget.steps
        for fill in range(_SURVEYED):
            if allotted.spent or spanning(self.manners) == ANY_MANNER:
                break
            if trial := self.generator.fill(filler, fill):
                self._verdict(trial)
        self.budget.steps = steps

    def shrink_structure(self, origin: Origin) -> None:
        """Has Hypothesis shrink the plan, in its own order, with part of the budget."""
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
            filler = self.generator.filler(plan, origin.salt)
            for fill in dict.fromkeys([origin.fill, 0, 1, 2][: 1 + filler.count // 2]):
                trial = self.generator.fill(filler, fill)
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

    def revised(self, case: Case, from_spec: bool = False) -> Trial | None:
        """The trial for a variant of the best case, or None if it is no valid call.

        A slot's exact values may only change in a variant that comes `from_spec`.
        """
        if self.trial.is_undefined and (undefined := self.generator.crash_trial(case)):
            return undefined
        slots = self.plan.slots if self.plan else {}
        for path, tensor in case.tensors.items():
            slot, before = slots.get(path), self.case.tensors.get(path)
            if slot is None or (before is not None and tensor.values is before.values):
                continue
            if slot.values is not None and not from_spec:
                return None
            if not contains(slot.domain, tensor.values, tensor.dtype):
                return None
        # The plan's domains are those of its own dtype: a float divisor may be 0, but no integer.
        is_retyped = case.dtype != (self.plan or self.case).dtype
        if is_retyped and not self.generator.is_within_domains(case):
            return None
        return self.generator.revise(case)

    def run_passes(self) -> None:
        """Adopts simpler variants that still fail, until there is none or the budget is spent."""
        if self.case.invalid is not None:
            return
        # For each pass, the case on which it last found nothing more.
        exhausted: dict[Pass, Case] = {}
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for once in (OPENING, CLOSING):
                for one in once:
                    self._run(one)
                while not self.budget.spent and any(
                    exhausted.get(one) is not self.case for one in PASSES
                ):
                    for one in PASSES:
                        if exhausted.get(one) is not self.case:
                            self._run(one)
                            exhausted[one] = self.case

    def _run(self, one: Pass) -> None:
        if one.invents_values and self.plan is None:
            return
        variants = iter(one.variants(self))
        while self._adopt_first(variants, one):
            if not one.resumes:
                variants = iter(one.variants(self))

    def _adopt_first(self, variants: Iterator[Case], one: Pass) -> bool:
        """Adopts the first variant that is simpler, valid and failing. False if there is none."""
        in_time = itertools.takewhile(lambda _: not self.budget.spent, variants)
        simpler = (c for c in in_time if one.from_spec or is_simpler(self.generator, c, self.case))
        valid = filter(None, (self.revised(case, one.from_spec) for case in simpler))
        # Variants share a graph where a mode bundles them. New values need no new graph.
        together = _BUNDLED if self.harness.mode.bundle > 1 and not one.invents_values else 1
        while trials := list(itertools.islice(valid, together)):
            for trial, verdict in zip(trials, self._verdicts(trials)):
                if self._adopt(trial, one.any_severity, verdict):
                    return True
        return False

    def needed_tags(self) -> list[Tag]:
        """The tags among the case's `contrasts` without which it passes."""
        variants = () if self.case.invalid else contrasts(self.generator, self.case)
        trials = ((tag, self.generator.revise(case)) for tag, case in variants)
        return [tag for tag, trial in trials if trial and self._passes(trial)]

    def _passes(self, trial: Trial) -> bool:
        return not self.budget.spent and isinstance(self._verdict(trial), Passed)

    def other_failing_dtypes(self) -> list[str]:
        """Where the shrunk case fails too: in dtypes of its kind, and in one of each other kind."""
        if self.case.invalid or self.mismatch.kind == "hang":
            return []
        own, allowed = kind_of(self.case.dtype), self.dtypes
        kinds = [[dtype for dtype in kind if dtype in allowed] for kind in KINDS if kind != own]
        others = [dtype for dtype in own if dtype in allowed and dtype != self.case.dtype]
        possible = INEXACT if self.case.derivative else NUMERIC
        others += [kind[0] for kind in kinds if kind and kind[0] in possible]
        with np.errstate(all="ignore"):
            retyped = moves.in_dtypes(self.case, others, self.harness.spec.operands(self.case))
            trials = [self.revised(case) for case in retyped]
        verdicts = [(t.case.dtype, self._verdict(t)) for t in trials if t and not self.budget.spent]
        failures = ((dtype, failure_like(verdict, self.mismatch)) for dtype, verdict in verdicts)
        return [
            d for d, failure in failures if failure and _CAUSE(failure) == _CAUSE(self.mismatch)
        ]
