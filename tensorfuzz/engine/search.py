"""One batch of fuzzing: draw plans, fill and run them, and turn new failures into findings."""

from __future__ import annotations

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version

import numpy as np

from tensorfuzz.engine.plans import Choices, Plan, draw_plans, plans, stable_seed
from tensorfuzz.engine.repeating import Inquiry, is_steady, repeats, with_frequency
from tensorfuzz.engine.shrink import Budget, Origin, Shrinker
from tensorfuzz.engine.state import with_earlier_calls
from tensorfuzz.engine.subject import Subject, Trial
from tensorfuzz.engine.triggers import Mask, is_masked, trigger_of
from tensorfuzz.model.finding import (
    NON_FINITE,
    Finding,
    Frequency,
    Inconclusive,
    Mismatch,
    Passed,
    Verdict,
    combined,
    rank,
)
from tensorfuzz.model.tally import Tally
from tensorfuzz.workers.forking import UnsafeFork

# Steps and CPU seconds that shrinking may take, by severity.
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
_IN_COMPANY = "It first shared a graph with other cases, and may need them."
# On a busy machine, shrinking may take so many times its CPU time, and so many seconds too long.
_SLOWDOWN, _OVERRUN_SECONDS = 4, 8.0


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

    def __post_init__(self) -> None:
        self._inquiry = Inquiry(self.subject)

    def run(
        self,
        seed: int,
        draws: int,
        first: bool = True,
        enough: Callable[[], bool] = lambda: False,
        narrowed: Choices | None = None,
    ) -> None:
        """Only the `first` batch keeps the simplest plan, which Hypothesis starts each with.

        `narrowed` choices are drawn from, while failures are still tried in all the search's own.
        """
        started = time.monotonic()
        # Where an op may get only one graph, the simplest would be a waste of it.
        first = first and not (self.subject.graphs and self.deadline)
        drawn = itertools.islice(self._plans(seed, first, narrowed or self.choices), draws)
        built = self.subject.graphs_built
        while bundle := list(itertools.islice(drawn, self.subject.mode.bundle)):
            self._run_plans(bundle)
            if enough():
                break
        self.tally.graphs += self.subject.graphs_built - built
        self.tally.seconds += time.monotonic() - started

    def _plans(self, seed: int, first: bool, choices: Choices) -> Iterator[tuple[Plan, Origin]]:
        strategy = plans(self.subject.spec, choices)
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
        self._inquiry = Inquiry(subject)
        verdicts = subject.run([trial for *_, trial in trials])
        for (plan, origin, number, trial), verdict in zip(trials, verdicts):
            if isinstance(verdict, Mismatch):
                filled = replace(origin, fill=number)
                each = [self._settle(plan, trial, one, filled) for one in verdict.each_first()]
                verdict = replace(combined(each, verdict.unjudged), checked=verdict.checked)
            self.tally.count(verdict, trial.case)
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

    def _settle(self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin) -> Verdict:
        """The last word on the first failure in `failed`, which becomes a finding if it is new."""
        if self.decided() or is_masked(self.masks, self.subject, trial.case, failed):
            self.tally.masked += 1
            return failed.failures[0]
        began = time.monotonic()
        verdict = self._investigate(plan, trial, failed, origin)
        self.seconds_shrinking += time.monotonic() - began
        return verdict

    def _investigate(self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin) -> Verdict:
        subject, mismatch = self.subject, failed.failures[0]
        if subject.eager and (shared := subject.shared_with_eager(trial, mismatch)):
            eager = replace(self, subject=subject.eager, masks=self.eager_masks)
            trial = replace(trial, case=trial.case.unstaged())
            if not is_masked(eager.masks, eager.subject, trial.case, shared):
                shared = replace(shared, others=failed.others)
                return eager._investigate(plan, trial, shared, origin)
            self.tally.masked += 1
            return shared
        if self._is_too_late_for(mismatch):
            return _TOO_LATE
        history = subject.history
        before = history.before(trial.case) if history is not None else []
        if mismatch.severity == "imprecise" or self._inquiry.repeats(trial, mismatch):
            finding = self.shrunk(plan, trial, failed, origin)
            if self._is_only_slow(finding):
                return _SLOW
        elif isinstance(rare := self._how_rare(trial, mismatch), Mismatch):
            finding = self.finding((trial,), rare, (_IN_COMPANY,) * (subject.mode.bundle > 1))
        else:
            return rare
        if history is not None and finding.severity != "imprecise":
            fresh = self.pristine() if self.pristine else subject
            # What a fork cannot run says nothing about earlier calls.
            with contextlib.suppress(UnsafeFork):
                finding = (
                    with_earlier_calls(fresh, finding, trial.case, before) if fresh else finding
                )
        self.record(finding)
        return mismatch

    def _how_rare(self, trial: Trial, mismatch: Mismatch) -> Mismatch | Inconclusive:
        """For a failure that has not repeated: the same with its frequency, or why it is none."""
        subject = self.subject
        if subject.history is not None and mismatch.kind != "hang":
            return with_frequency(subject, trial, mismatch)
        unmeasured = replace(mismatch, frequency=Frequency(1, 3))
        if is_masked(self.masks, subject, trial.case, unmeasured):
            return unmeasured
        return self._inquiry.explain(trial, mismatch)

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

    def shrunk(self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin) -> Finding:
        """The finding for the first failure in `failed`."""
        mismatch = failed.failures[0]
        shrinker = Shrinker(self.subject, plan, trial, mismatch, Budget(math.inf))
        shrinker.beside = [other.kind for other in failed.others]
        if mismatch.severity == "edge":
            shrinker.try_ordinary_values()
        shrinker.budget = self._budget(severest := shrinker.mismatch)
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
        if shrinker.mismatch.severity != severest.severity:
            shrinker.budget = self._budget(shrinker.mismatch)
            shrinker.shrink_tensors(dtypes)
        doubtful = mismatch.kind in ("crash", "hang") or self.subject.mode.bundle > 1
        if doubtful and not repeats(self.subject, shrinker.trial, mismatch):
            shrinker.trial, shrinker.mismatch = trial, mismatch
        if mismatch.severity != "imprecise" and not is_steady(
            self.subject, shrinker.trial, mismatch
        ):
            shrinker.mismatch = with_frequency(self.subject, shrinker.trial, shrinker.mismatch)
        return self.finding_of(shrinker, dtypes)

    def finding_of(self, shrinker: Shrinker, dtypes: Collection[str]) -> Finding:
        """`dtypes` are those in which to try the shrunk case too."""
        trials, mismatch = (shrinker.trial,), shrinker.mismatch
        intermittent = (
            mismatch.frequency is not None and not self.subject.spec.policy.may_keep_state
        )
        if mismatch.severity == "imprecise" or intermittent:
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
        subject, now = self.subject, time.monotonic()
        if self.deadline is None and not subject.spec.policy.may_be_slow:
            return Budget(steps)
        if self.deadline is None:
            # A user's kernel may be slow enough for its steps to take minutes.
            return Budget(steps, now + 120, subject.cpu_time() + 60, subject.cpu_time)
        if rank(mismatch.severity) < rank("wrong"):
            seconds = min(seconds, self.haste)
        # A finding made at the very end is still worth a moment.
        seconds = min(seconds * (4 if subject.mode.compiles else 1), max(self.deadline - now, 1.0))
        latest = min(now + _SLOWDOWN * seconds, max(self.deadline + _OVERRUN_SECONDS, now + 1.0))
        return Budget(steps, latest, subject.cpu_time() + seconds, subject.cpu_time)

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
