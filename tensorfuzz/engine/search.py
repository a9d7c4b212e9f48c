"""One batch of fuzzing: draw plans, fill and run them, and turn new failures into findings."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version

import numpy as np

from tensorfuzz.engine.graph_filling import unstaged
from tensorfuzz.engine.plans import Choices, Plan, draw_plans, plans, stable_seed
from tensorfuzz.engine.shrink import Budget, Origin, Shrinker
from tensorfuzz.engine.state import with_earlier_calls
from tensorfuzz.engine.subject import Subject, Trial
from tensorfuzz.engine.triggers import Mask, is_masked, trigger_of
from tensorfuzz.model.finding import Finding, Inconclusive, Mismatch, Passed, Verdict, rank
from tensorfuzz.model.tally import Tally
from tensorfuzz.oracle.values import NON_FINITE

# Steps and seconds that shrinking may take, by severity.
SHRINK_LIMITS = {
    "crash": (500, 6.0),
    "wrong": (700, 6.0),
    "edge": (250, 1.5),
    "imprecise": (16, 0.2),
}
# In a longer run, four of Hypothesis' examples in five are near copies of the one before.
_EXAMPLES_PER_RUN = 9
# If so many first fills are unsupported, that is for their structure, and the rest would be too.
_GAPS = 2
_TOO_LATE = Inconclusive("time ran out, and a like failure is on file")
_UNFINISHED = "Shrinking stopped at its limit, so less may be needed."
_SLOW = Inconclusive("a large call was slow, but it ended")
_LARGE = 1024
_UNREPEATABLE = Inconclusive("a failure did not happen again")


@dataclass
class Search:
    subject: Subject
    choices: Choices
    # Failures that these cover are counted and not shrunk again. New findings add to them.
    masks: list[Mask] = field(default_factory=list)
    # On the monotonic clock: when even shrinking must stop. None limits it by steps alone.
    deadline: float | None = None
    tally: Tally = field(default_factory=Tally)
    findings: list[Finding] = field(default_factory=list)
    # What a mode shares with eager is filed under eager, and masked by these.
    eager_masks: list[Mask] = field(default_factory=list)
    # For a user's op that runs in this process: the same op in a worker that can start afresh.
    pristine: Callable[[], Subject | None] | None = None
    # True once no further failure is worth shrinking.
    decided: Callable[[], bool] = lambda: False
    # Sees each generated case and its verdict.
    watch: Callable[[Trial, Verdict], None] = lambda trial, verdict: None
    # In a run that has little time for each op: the most seconds to shrink a lesser failure.
    haste: float = math.inf
    # The part of `tally.seconds` that went into failures, and not into searching.
    seconds_shrinking: float = 0.0

    def run(
        self, seed: int, draws: int, first: bool = True, enough: Callable[[], bool] = lambda: False
    ) -> None:
        """Only the `first` batch keeps the simplest plan, which Hypothesis starts each with."""
        started = time.monotonic()
        # Where an op may get only one graph, the simplest would be a waste of it.
        first = first and not (self.subject.graphs and self.deadline)
        drawn, built = itertools.islice(self._plans(seed, first), draws), self.subject.graphs_built
        while bundle := list(itertools.islice(drawn, self.subject.mode.bundle)):
            self._run_plans(bundle)
            if enough():
                break
        self.tally.graphs += self.subject.graphs_built - built
        self.tally.seconds += time.monotonic() - started

    def _plans(self, seed: int, first: bool) -> Iterator[tuple[Plan, Origin]]:
        strategy = plans(self.subject.spec, self.choices)
        for number in itertools.count():
            run_seed = stable_seed(seed, number)
            drawn = draw_plans(strategy, run_seed, _EXAMPLES_PER_RUN)
            for index, plan in enumerate(drawn):
                if index or (first and number == 0) or len(drawn) == 1:
                    yield plan, Origin(strategy, run_seed, _EXAMPLES_PER_RUN, index)

    def _run_plans(self, bundle: list[tuple[Plan, Origin]]) -> None:
        """Plans that go to the runner together can share a compiled graph."""
        subject, trials = self.subject, []
        for plan, origin in bundle:
            trials += [(plan, origin, *fill) for fill in self._fills(plan, origin)]
        self.tally.draws += len(bundle)
        for (plan, origin, number, trial), verdict in zip(
            trials, self._run([t[3] for t in trials])
        ):
            if isinstance(verdict, Mismatch):
                if self.decided() or is_masked(self.masks, subject, trial.case, verdict):
                    self.tally.masked += 1
                else:
                    began = time.monotonic()
                    verdict = self._investigate(plan, trial, verdict, replace(origin, fill=number))
                    self.seconds_shrinking += time.monotonic() - began
            self.tally.count(verdict, trial.case.dtype, trial.case.derivative is not None)
            self.watch(trial, verdict)

    def _fills(self, plan: Plan, origin: Origin) -> Iterator[tuple[int, Trial]]:
        subject, gaps = self.subject, 0
        filler = subject.filler(plan, origin.salt)
        for number in range(max(filler.count // subject.spec.cost, 1)):
            if (trial := subject.fill(filler, number)) is not None:
                yield number, trial
                gaps += number < _GAPS and subject.support.known_gap(trial.case) is not None
            if gaps == _GAPS:
                return

    def _run(self, trials: list[Trial]) -> list[Verdict]:
        reported = {(m.kind, m.symptom) for m in self.masks if m.severity == "imprecise"}
        return self.subject.run(trials, reported=reported)

    def _investigate(self, plan: Plan, trial: Trial, mismatch: Mismatch, origin: Origin) -> Verdict:
        if self.subject.eager and (shared := self.subject.shared_with_eager(trial, mismatch)):
            eager = replace(self, subject=self.subject.eager, masks=self.eager_masks)
            trial = replace(trial, case=unstaged(trial.case))
            if not is_masked(eager.masks, eager.subject, trial.case, shared):
                return eager._investigate(plan, trial, shared, origin)
            self.tally.masked += 1
            return shared
        if self._is_too_late_for(mismatch):
            return _TOO_LATE
        history = self.subject.history
        before = history.before(trial.case) if history is not None else []
        if mismatch.severity == "imprecise" or self.repeats(trial, mismatch):
            finding = self.shrunk(plan, trial, mismatch, origin)
            if self._is_only_slow(finding):
                return _SLOW
        elif history is None or mismatch.kind == "hang":
            return _UNREPEATABLE
        else:
            finding = self.finding((trial,), mismatch, ("It does not fail every time.",))
        if history is not None and finding.severity != "imprecise":
            fresh = self.pristine() if self.pristine else self.subject
            finding = with_earlier_calls(fresh, finding, trial.case, before) if fresh else finding
        self.record(finding)
        return mismatch

    def _is_only_slow(self, finding: Finding) -> bool:
        """A hang that needs a large input may be a quadratic loop over subnormals, and end."""
        large_hang = finding.kind == "hang" and finding.case.elements >= _LARGE
        if not large_hang or (trial := self.subject.prepare(finding.case)) is None:
            return False
        (verdict,) = self.subject.run([trial], 8 * self.subject.mode.patience)
        return not isinstance(verdict, Mismatch) or verdict.severity != "crash"

    def _is_too_late_for(self, mismatch: Mismatch) -> bool:
        """One bundle can hold dozens of failures, and each takes new graphs to look into."""
        if self.deadline is None or time.monotonic() < self.deadline:
            return False
        alike = (mask for mask in self.masks if mask.symptom == mismatch.symptom)
        return any(Mask(mask.kind, mask.severity, ()).covers(mismatch, set()) for mask in alike)

    def repeats(self, trial: Trial, mismatch: Mismatch) -> bool:
        """After a crash the worker is a fresh one, so the case alone must bring it down."""
        if self._may_be_inherited(trial, mismatch):
            self.subject.runner.restart()
        patience = 2 * self.subject.mode.patience
        verdicts = (self.subject.run([trial], patience)[0] for _ in range(2))
        return any(isinstance(v, Mismatch) and v.kind == mismatch.kind for v in verdicts)

    def _may_be_inherited(self, trial: Trial, mismatch: Mismatch) -> bool:
        """Whether to rule out what other ops left in the worker, which would blame them all."""
        subject = self.subject
        cheap = subject.backend.forks and subject.graphs is None and subject.spec.catalogue
        # TensorFlow and OneFlow cache scalars by ==, so an earlier -0.0 can stand in for a 0.
        has_zero = 0 in subject.scalar_operands(trial.case).values()
        return has_zero or (cheap and mismatch.severity == "wrong")

    def shrunk(self, plan: Plan, trial: Trial, mismatch: Mismatch, origin: Origin) -> Finding:
        shrinker = Shrinker(self.subject, plan, trial, mismatch, self._budget(mismatch))
        dtypes = set(self.choices.dtypes) - self.subject.support.refused_dtypes
        # Slicing alone takes an elementwise case to its failing element.
        sliceable = self.subject.spec.elementwise and trial.case.invalid is None
        # Hypothesis tries one structure at a time, which is too dear where they are bundled.
        if rank(mismatch.severity) >= rank("wrong") and self.subject.mode.bundle == 1:
            shrinker.amplify(origin)
            # Where each success costs a process, big steps on the tensors pay better.
            if not sliceable and (mismatch.severity != "crash" or self.subject.backend.forks):
                shrinker.shrink_structure(origin)
        shrinker.shrink_tensors(dtypes)
        if shrinker.mismatch.severity != mismatch.severity:
            shrinker.budget = self._budget(shrinker.mismatch)
            shrinker.shrink_tensors(dtypes)
        doubtful = mismatch.kind in ("crash", "hang") or self.subject.mode.bundle > 1
        if doubtful and not self.repeats(shrinker.trial, mismatch):
            shrinker.trial, shrinker.mismatch = trial, mismatch
        return self.finding_of(shrinker, dtypes)

    def finding_of(self, shrinker: Shrinker, dtypes: Collection[str]) -> Finding:
        """`dtypes` are those in which to try the shrunk case too."""
        trials, mismatch = (shrinker.trial,), shrinker.mismatch
        if mismatch.severity == "imprecise":
            return self.finding(trials, mismatch, ())
        if shrinker.budget.spent:
            return self.finding(trials, mismatch, (_UNFINISHED,))
        needed, others = shrinker.needed_tags(), shrinker.other_failing_dtypes(dtypes)
        notes = (f"Fails in {', '.join(others)} too.",) if others else ()
        return self.finding(trials, mismatch, notes, needed, others)

    def _budget(self, mismatch: Mismatch) -> Budget:
        # A NaN or an infinity deserves a plain example, whatever explains it.
        lost = mismatch.severity == "imprecise" and mismatch.symptom.endswith(NON_FINITE)
        steps, seconds = SHRINK_LIMITS["edge" if lost else mismatch.severity]
        if self.deadline is None:
            # A user's kernel may be slow enough for its steps to take minutes.
            return Budget(steps, None if self.subject.spec.catalogue else time.monotonic() + 60)
        if rank(mismatch.severity) < rank("wrong"):
            seconds = min(seconds, self.haste)
        seconds *= 4 if self.subject.mode.compiles else 1
        now = time.monotonic()
        # A finding made at the very end is still worth a moment.
        return Budget(steps, min(now + seconds, max(self.deadline, now + 1.0)))

    def finding(
        self,
        trials: tuple[Trial, ...],
        mismatch: Mismatch,
        notes: tuple[str, ...],
        needed: Collection[str] = (),
        other_dtypes: Collection[str] = (),
    ) -> Finding:
        subject = self.subject
        return Finding(
            op=subject.spec.name,
            target=subject.target,
            mismatch=mismatch,
            calls=tuple(trial.case for trial in trials),
            trigger=trigger_of(subject, trials[-1].case, mismatch, needed, other_dtypes),
            versions=_own_versions() | {subject.backend.name: subject.runner.version},
            notes=notes + _about_eager(subject.eager_verdict(trials[-1])),
        )

    def record(self, finding: Finding) -> None:
        if is_masked(self.masks, self.subject, finding.case, finding.mismatch):
            self.tally.masked += 1
        else:
            self.findings.append(finding)
            self.masks.append(Mask.of(finding))


@cache
def _own_versions() -> dict[str, str]:
    return {"tensorfuzz": version("tensorfuzz"), "numpy": np.__version__}


def _about_eager(verdict: Verdict | None) -> tuple[str, ...]:
    if verdict is None:
        return ()
    if isinstance(verdict, Mismatch):
        return (f"Eager fails in another way on this input ({verdict.severity} {verdict.kind}).",)
    if isinstance(verdict, Passed):
        return ("Eager is right on this input.",)
    return (f"Eager could not be judged on this input: {verdict.reason}.",)
