"""What becomes of a failure: it is masked by a finding, dismissed, or shrunk into a new one."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import islice

from tensorfuzz.engine.budget import Budget, shrink_budget
from tensorfuzz.engine.earlier_calls import with_earlier_calls
from tensorfuzz.engine.findings import make_finding, shrunk_finding
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask, mask_for
from tensorfuzz.engine.plans import Origin, Plan
from tensorfuzz.engine.repeating import Inquiry, is_steady, repeats, with_frequency
from tensorfuzz.engine.shrink import Shrinker
from tensorfuzz.engine.triggers import features, symptom_tag
from tensorfuzz.engine.upstream import Upstream, labelled
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import (
    Finding,
    Frequency,
    Inconclusive,
    Mismatch,
    Verdict,
    combined,
    rank,
)
from tensorfuzz.model.tally import Tally
from tensorfuzz.workers.forking import UnsafeFork

TOO_LATE = Inconclusive("time ran out, and a like failure is on file")
_SLOW = Inconclusive("a large call was slow, but it ended")
_LARGE = 1024
_IN_COMPANY = "It first shared a graph with other cases, and may need them."
_UNLIKE = "It has the trigger of the known {}, but a far larger error or another sign."


@dataclass
class Triage:
    """Turns the failures of one op on one target into `findings`, one for each cause."""

    harness: Harness
    # Those that a failure may be moved to, or tried in too.
    dtypes: Collection[str]
    # Failures that these cover are counted and not shrunk again. New findings add to them.
    masks: list[Mask] = field(default_factory=list)
    # What a mode shares with eager is filed under eager, and masked by these.
    eager_masks: list[Mask] = field(default_factory=list)
    # On the monotonic clock: when even shrinking must stop. None limits it by steps alone.
    deadline: float | None = None
    # With a deadline, a failure below this severity is hardly shrunk, as it cannot fail the run.
    fail_on: str = "imprecise"
    upstream: Upstream | None = None
    # For a user's op that runs in this process: the same op in a worker that can start afresh.
    pristine: Callable[[], Harness | None] | None = None
    # True for a failure that is no longer worth shrinking.
    decided: Callable[[Mismatch], bool] = lambda mismatch: False
    tally: Tally = field(default_factory=Tally)
    findings: list[Finding] = field(default_factory=list)
    # The time that has gone into failures.
    seconds: float = 0.0

    def __post_init__(self) -> None:
        self.before_running()

    def before_running(self) -> None:
        """Notes what the worker has run so far. Call it before each list of trials is run."""
        self._inquiry = Inquiry(self.harness)

    def under(self, harness: Harness) -> Triage:
        """The triage that files under `harness`, which is this one's or its eager one."""
        if harness is self.harness:
            return self
        return replace(self, harness=harness, masks=self.eager_masks)

    def settle(self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin | None) -> Verdict:
        """The final verdict on a trial that failed. Each new failure in it becomes a finding."""
        excused = self.tally.excused_by.total()
        each = [self._settle_first(plan, trial, one, origin) for one in failed.each_first()]
        self.tally.excused += self.tally.excused_by.total() > excused
        return replace(combined(each, failed.unjudged), checked=failed.checked)

    def record(self, finding: Finding) -> None:
        """Adds a finding, unless an earlier one covers it."""
        if self._masked(finding.case, finding.mismatch):
            return
        known = self.upstream.entry_for(self.harness, finding) if self.upstream else None
        self.findings.append(finding)
        self.masks.append(mask := Mask.of(labelled(finding, known)))
        self.tally.excused_by.update(filter(None, [mask.excuse]))

    def _mask_for(self, case: Case, mismatch: Mismatch) -> Mask | None:
        return mask_for(self.masks, self.harness.generator, case, mismatch)

    def _is_masked(self, case: Case, mismatch: Mismatch) -> bool:
        return self._mask_for(case, mismatch) is not None

    def _masked(self, case: Case, mismatch: Mismatch) -> bool:
        """Whether a mask covers the failure, which is then counted."""
        if (mask := self._mask_for(case, mismatch)) is not None:
            self.tally.masked += 1
            self.tally.excused_by.update(filter(None, [mask.excuse]))
        return mask is not None

    def _unlike(self, case: Case, mismatch: Mismatch) -> list[Mask]:
        """The masks of known wrong numbers that this one is far larger than, or opposite to."""
        harness = self.harness
        entries = self.upstream.entries(harness.spec.name, harness.target) if self.upstream else ()
        sized = (mask for mask in (*self.masks, *map(Mask.of, entries)) if mask.manner)
        return [
            mask for mask in sized if mask.is_like(mismatch) and not mask.admits(case, mismatch)
        ]

    def _settle_first(
        self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin | None
    ) -> Verdict:
        self.tally.masked += (is_decided := self.decided(failed))
        if is_decided or self._masked(trial.case, failed):
            return failed.failures[0]
        began = time.monotonic()
        verdict = self._investigate(plan, trial, failed, origin)
        self.seconds += time.monotonic() - began
        return verdict

    def _investigate(
        self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin | None
    ) -> Verdict:
        harness, mismatch = self.harness, failed.failures[0]
        # A later call of the same list may have shown that the target lacks this one.
        if (gap := harness.support.known_gap(trial.case)) is not None:
            return gap
        if harness.eager and (shared := harness.shared_with_eager(trial, mismatch)):
            eager, trial = self.under(harness.eager), replace(trial, case=trial.case.unstaged())
            if not eager._masked(trial.case, shared):
                shared = replace(shared, others=failed.others)
                return eager._investigate(plan, trial, shared, origin)
            return shared
        if self.upstream and (
            example := self.upstream.example(harness, trial.case, mismatch, self.dtypes)
        ):
            self.record(example)
            return mismatch
        if self._is_too_late_for(trial.case, mismatch):
            return TOO_LATE
        history = harness.history
        before = history.before(trial.case) if history is not None else []
        if mismatch.severity == "imprecise" or self._inquiry.repeats(trial, mismatch):
            finding = self.shrunk(plan, trial, failed, origin)
            if self._is_only_slow(finding):
                return _SLOW
        elif isinstance(rare := self._how_rare(trial, mismatch), Mismatch):
            notes = (_IN_COMPANY,) * (harness.mode.bundle > 1)
            finding = make_finding(harness, trial, rare, notes)
        else:
            return rare
        if history is not None and finding.severity != "imprecise":
            fresh = self.pristine() if self.pristine else harness
            # What a fork cannot run says nothing about earlier calls.
            with contextlib.suppress(UnsafeFork):
                finding = (
                    with_earlier_calls(fresh, finding, trial.case, before) if fresh else finding
                )
        self.record(finding)
        return mismatch

    def _how_rare(self, trial: Trial, mismatch: Mismatch) -> Mismatch | Inconclusive:
        """A failure that did not repeat, with its frequency, or the reason to dismiss it."""
        if self.harness.history is not None and mismatch.kind != "hang":
            return with_frequency(self.harness, trial, mismatch)
        unmeasured = replace(mismatch, frequency=Frequency(1, 3))
        if self._is_masked(trial.case, unmeasured):
            return unmeasured
        return self._inquiry.explain(trial, mismatch)

    def _is_only_slow(self, finding: Finding) -> bool:
        """True for a hang on a large input that ends when it is given eight times as long.

        A quadratic loop over subnormals can be that slow.
        """
        case, generator = finding.case, self.harness.generator
        if finding.kind != "hang" or case.elements < _LARGE:
            return False
        if (trial := generator.crash_trial(case) or generator.prepare(case)) is None:
            return False
        (verdict,) = self.harness.run([trial], 8 * self.harness.mode.patience)
        return not isinstance(verdict, Mismatch) or verdict.severity != "crash"

    def _is_too_late_for(self, case: Case, mismatch: Mismatch) -> bool:
        """True after the deadline, if a finding has this kind and symptom and is as severe.

        One bundle can hold dozens of failures, and each takes new graphs to look into.
        """
        if self.deadline is None or time.monotonic() < self.deadline:
            return False
        symptom = symptom_tag(mismatch)
        return any(
            mask.is_triggered(mismatch, set(mask.trigger)) and mask.admits(case, mismatch)
            for mask in self.masks
            if symptom in mask.trigger
        )

    def shrunk(self, plan: Plan, trial: Trial, failed: Mismatch, origin: Origin | None) -> Finding:
        """The finding for the first failure in `failed`, with as small a case as time allows."""
        harness, mismatch = self.harness, failed.failures[0]
        dtypes = set(self.dtypes) - harness.support.refused_dtypes
        shrinker = Shrinker(harness, plan, trial, mismatch, Budget(math.inf), dtypes)
        shrinker.beside = [other.kind for other in failed.others]
        shrinker.avoided = self._unlike(trial.case, mismatch)
        if mismatch.severity == "edge":
            shrinker.try_ordinary_values()
        shrinker.budget = self._budget(severest := shrinker.mismatch)
        # Slicing alone takes an elementwise case to its failing element.
        sliceable = harness.spec.elementwise and trial.case.invalid is None
        # Hypothesis tries one structure at a time, which is too dear where they are bundled.
        if origin and rank(mismatch.severity) >= rank("wrong") and harness.mode.bundle == 1:
            shrinker.survey(origin)
            shrinker.amplify(origin)
            # Where each success costs a process, big steps on the tensors pay better.
            if not sliceable and (mismatch.severity != "crash" or harness.backend.forks):
                shrinker.shrink_structure(origin)
        shrinker.run_passes()
        if shrinker.mismatch.severity != severest.severity:
            shrinker.budget = self._budget(shrinker.mismatch)
            shrinker.run_passes()
        doubtful = mismatch.kind in ("crash", "hang") or harness.mode.bundle > 1
        if doubtful and not repeats(harness, shrinker.trial, mismatch):
            shrinker.trial, shrinker.mismatch = trial, mismatch
        if mismatch.severity != "imprecise" and not is_steady(harness, shrinker.trial, mismatch):
            shrinker.mismatch = with_frequency(harness, shrinker.trial, shrinker.mismatch)
        finding = shrunk_finding(shrinker)
        tags = features(harness.generator, finding.case, finding.mismatch)
        near = (m.excuse for m in shrinker.avoided if m.is_triggered(finding.mismatch, tags))
        return replace(finding, notes=(*finding.notes, *map(_UNLIKE.format, islice(near, 1))))

    def _budget(self, mismatch: Mismatch) -> Budget:
        return shrink_budget(self.harness, mismatch, self.deadline, self.fail_on)
