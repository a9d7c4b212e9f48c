"""What becomes of a failing program: it is blamed on one of its ops, or shrunk into a finding."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from tensorfuzz.engine.budget import Budget, program_budget
from tensorfuzz.engine.findings import UNFINISHED, make_finding
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask, mask_for
from tensorfuzz.engine.plans import Origin, Plan, plan_for
from tensorfuzz.engine.repeating import is_steady, repeats, with_frequency
from tensorfuzz.engine.triage import TOO_LATE, Triage
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import (
    Inconclusive,
    Mismatch,
    Passed,
    Unsupported,
    Verdict,
    failure_like,
)
from tensorfuzz.model.tags import Need
from tensorfuzz.model.target import Target
from tensorfuzz.programs import kinds
from tensorfuzz.programs.expectation import Course
from tensorfuzz.programs.harness import IMPRECISE, ProgramHarness, expected
from tensorfuzz.programs.shrink import ProgramShrinker
from tensorfuzz.programs.signatures import signature
from tensorfuzz.programs.singles import singles
from tensorfuzz.programs.walk import Step

OpMasks = Mapping[tuple[str, Target], Sequence[Mask]]
_IN_COMPANY = Inconclusive("it failed in a graph with other programs, and not in its own")
_ONCE = Inconclusive("it failed once, and not when it was repeated")
_NUMERIC = ("value", "gradient")


@dataclass(kw_only=True)
class ProgramTriage(Triage):
    harness: ProgramHarness
    harness_for: Callable[[str, Target], Harness]
    # For single ops, on this target and on its eager one.
    op_masks: OpMasks = field(default_factory=dict)
    _of_ops: dict[tuple[str, Target], list[Mask]] = field(default_factory=dict)

    def masks_of(self, op: str, target: Target) -> list[Mask]:
        if (op, target) not in self._of_ops:
            lists = (self.op_masks.get((name, target), ()) for name in (op, Need.ANY_OP))
            self._of_ops[op, target] = [mask for masks in lists for mask in masks]
        return self._of_ops[op, target]

    def _of_op(self, op: str) -> Triage:
        harness = self.harness_for(op, self.harness.target)
        own, eager = (self.masks_of(op, one.target) for one in (harness, harness.eager or harness))
        dtypes = [dtype for dtype in harness.spec.dtypes if dtype in self.dtypes]
        triage = Triage(harness, dtypes, own, eager, self.deadline, self.fail_on, self.upstream)
        triage.tally, triage.findings = self.tally, self.findings
        return triage

    def _mask_for(self, case: Case, mismatch: Mismatch) -> Mask | None:
        """A graph is too dear to build for each statement, so their masks are taken on trust."""
        own = super()._mask_for(case, mismatch)
        if own is not None or not case.is_program or self.harness.graphs is None:
            return own
        dialect, target = self.harness.generator.dialect, self.harness.target
        # Later statements may make anything of an error.
        carried = replace(mismatch, is_arbitrary=True)
        masks = (
            mask_for(self.masks_of(one.op, target), dialect.generator(one.op), one, carried)
            for _, one in singles(Course(dialect, case))
        )
        return next(filter(None, masks), None)

    def _investigate(
        self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin | None
    ) -> Verdict:
        harness, mismatch = self.harness, failed.failures[0]
        if harness.eager and (shared := harness.shared_with_eager(trial, mismatch)):
            trial = replace(trial, case=trial.case.unstaged())
            return self.under(harness.eager)._settle_first(plan, trial, shared, None)
        course = expected(trial).course
        if harness.graphs is None and (blamed := self._on_an_op(singles(course), mismatch)):
            return blamed
        if self._is_too_late_for(trial.case, mismatch):
            return TOO_LATE
        shrinker = ProgramShrinker(
            harness, plan, trial, mismatch, self._budget(mismatch), self.dtypes
        )
        shrinker.beside = [other.kind for other in failed.others]
        if mismatch.severity == "edge":
            shrinker.try_ordinary_values()
        shrinker.run_passes(self._is_masked)
        return self._conclude(shrinker, trial, mismatch)

    def _conclude(self, shrinker: ProgramShrinker, first: Trial, mismatch: Mismatch) -> Verdict:
        harness, notes = self.harness, (UNFINISHED,) * shrinker.budget.spent
        if self._masked(shrinker.case, shrinker.mismatch):
            return mismatch
        course = expected(shrinker.trial).course
        harness.experience.causes.append(frozenset(signature(course, True, shrinker.mismatch)))
        suspects = (pair for pair in singles(course) if _is_suspect(pair[0], course, mismatch))
        if blamed := self._on_an_op(suspects, mismatch):
            return blamed
        if mismatch.kind == "error" and (gap := self._lacking(course)):
            return gap
        # Eager code is cheap to try in a fresh worker, where earlier programs have left nothing.
        is_confirmed = shrinker.confirm() and harness.graphs is not None
        if not (is_confirmed or repeats(harness, shrinker.trial, mismatch)):
            if not repeats(harness, first, mismatch):
                return _IN_COMPANY if harness.mode.bundle > 1 else _ONCE
            shrinker.trial, shrinker.mismatch, notes = first, mismatch, (UNFINISHED,)
        if is_steady(harness, shrinker.trial, mismatch):
            shrinker.finish()
        else:
            shrinker.mismatch = with_frequency(harness, shrinker.trial, shrinker.mismatch)
        notes += self._stage(shrinker.trial, shrinker.mismatch)
        self.record(make_finding(harness, shrinker.trial, shrinker.mismatch, notes))
        return mismatch

    def _on_an_op(self, calls: Iterable[tuple[Step, Case]], mismatch: Mismatch) -> Verdict | None:
        """The program's verdict, if one of these statements fails by itself and so explains it."""
        for _, case in calls:
            triage = self._of_op(case.op)
            harness = triage.harness
            kind = case.derivative_kind
            if kind and not (kind in harness.spec.derivatives and kind in harness.mode.derivatives):
                case = case.without_derivative()
            trial = harness.generator.revise(case)
            failed = harness.run([trial])[0] if trial else None
            if trial is None or not isinstance(failed, Mismatch) or not _explains(failed, mismatch):
                continue
            is_new = not all(triage._is_masked(trial.case, one) for one in failed.failures)
            plan = plan_for(harness.spec, trial.case) if is_new else Plan(case.dtype, {})
            verdict = triage.settle(plan, trial, failed, None)
            if isinstance(verdict, Mismatch):
                return IMPRECISE if verdict.severity == "imprecise" else mismatch
        return None

    def _lacking(self, course: Course) -> Unsupported | None:
        """Why a statement is unsupported by itself. A converter may fail before it says so."""
        for _, case in singles(course):
            harness = self.harness_for(case.op, self.harness.target)
            trial = harness.generator.revise(case.without_derivative())
            if trial and isinstance(verdict := harness.run([trial])[0], Unsupported):
                return verdict
        return None

    def _stage(self, trial: Trial, mismatch: Mismatch) -> tuple[str, ...]:
        """A note on the first part of the compiler that goes wrong."""
        for stage in self.harness.mode.programs.stages:
            if self.deadline and time.monotonic() > self.deadline:
                return ()
            if stage.options:
                case = trial.case.with_staging(options=trial.case.options | dict(stage.options))
                verdict = self.harness.run([replace(trial, case=case)])[0]
                stays, goes = failure_like(verdict, mismatch), isinstance(verdict, Passed)
                if not (stays if stage.is_enough else goes):
                    continue
            return (f"It first goes wrong in {stage.name}.",)
        return ()

    def under(self, harness: Harness) -> ProgramTriage:
        return cast(ProgramTriage, super().under(harness))

    def _budget(self, mismatch: Mismatch) -> Budget:
        return program_budget(self.harness, mismatch, self.deadline)


def _is_suspect(step: Step, course: Course, mismatch: Mismatch) -> bool:
    """In a shrunk program: a lone statement, or one whose lesser error the others may magnify."""
    if len(course.walk.steps) == 1:
        return True
    is_plain = step.statement.op in kinds.VIEWS | kinds.ARITHMETIC
    return (
        mismatch.kind in _NUMERIC and not is_plain and (bool(course.case.wrt) or not step.is_exact)
    )


def _explains(failed: Mismatch, mismatch: Mismatch) -> bool:
    """Any failure of a statement can spoil later numbers, but a wrong gradient spoils no value."""
    kinds = {failure.kind for failure in failed.failures}
    if mismatch.kind in ("alias", "error"):
        return bool(kinds & {mismatch.kind, "shape", "dtype"})
    return bool(kinds - {"error"} - ({"gradient"} - {mismatch.kind}))
