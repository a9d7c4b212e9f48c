"""Running the trials of one op on one target, and having their outcomes judged."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.binding import Binding, FallsBack
from tensorfuzz.backends.device_errors import is_device_assert
from tensorfuzz.backends.slips import undefined_name
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.engine.history import History
from tensorfuzz.engine.support import DeviceFull, Support
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import (
    Inconclusive,
    Mismatch,
    Passed,
    Unsupported,
    Verdict,
    failure_like,
    rank,
)
from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.model.target import EAGER, Target, is_accelerator
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.judge import Circumstances, judge
from tensorfuzz.report.failure import describe_call
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.graphs import GraphRunner, in_mode
from tensorfuzz.workers.runner import (
    DeviceLostHere,
    LostDevice,
    Runner,
    encode,
    guarded,
    ran_out_of_memory,
)

OUT_OF_MEMORY = Inconclusive("the device ran out of memory")
REFUSED_SIZE = "it refuses that size"
_QUICK_ELEMENTS = 8192
# In CPU seconds: time enough for a kernel to compile itself on its first call.
_SLOW_PATIENCE = 5.0


class Harness:
    """One op on one target. `generator` makes its trials, and `run` gives their verdicts."""

    generator_type = CaseGenerator

    def __init__(
        self, spec: OpSpec, binding: Binding, backend: Backend, target: Target, runner: Runner
    ) -> None:
        self.runner = in_mode(runner, backend, target.mode)
        # For a mode that builds graphs: its runner again, and the same op run eagerly.
        self.graphs = self.runner if isinstance(self.runner, GraphRunner) else None
        self.eager: Harness | None = None
        if self.graphs is not None:
            eager = replace(target, mode=EAGER)
            self.eager = type(self)(spec, binding, backend, eager, self.graphs.eager)
        options = self.graphs.options if self.graphs else None
        self.generator = self.generator_type(spec, binding, backend, target, self.runner, options)
        self.spec, self.backend, self.target = self.generator.spec, backend, target
        self.mode = backend.modes[target.mode]
        if spec.policy.may_be_slow:
            self.mode = replace(self.mode, patience=max(self.mode.patience, _SLOW_PATIENCE))
        self.history = History() if spec.policy.may_keep_state else None
        self.support = Support(self)
        # Is told of the cases that are about to run.
        self.announce: Callable[[list[Case]], None] = lambda cases: None
        # The calls are of a size that nobody asked for, which a function may refuse.
        self.is_oversize = False
        # What the guards had to say of the calls so far, in order.
        self.remarks: dict[str, None] = {}
        # The worker has been given an invalid call, or input with no defined result.
        self.has_sent_bad_call = False
        self._last_failure: tuple[Trial | None, bytes, Verdict | None] = None, b"", None

    def cpu_time(self) -> float:
        """A clock that counts the CPU seconds of this process and of its worker."""
        return time.process_time() + self.runner.cpu_seconds

    @property
    def graphs_built(self) -> int:
        return self.graphs.graphs if self.graphs else 0

    def run(
        self, trials: Sequence[Trial], patience: float | None = None, in_sequence: bool = False
    ) -> list[Verdict]:
        """One verdict for each trial, or fewer if the last one killed the worker.

        A trial that the target is known not to support is not run. Of a user's function, the first
        trial is rerun under other conditions; of calls `in_sequence`, the last.
        """
        gaps = [self.support.known_gap(trial.case) for trial in trials]
        live = [trial for trial, gap in zip(trials, gaps) if gap is None]
        thorough = (
            [] if self.spec.policy.part_of_framework else live[-1:] if in_sequence else live[:1]
        )
        outcomes = self.execute(live, patience, thorough)
        is_alive = not (outcomes and isinstance(outcomes[-1], Died))
        verdicts: list[Verdict] = []
        for trial, gap in zip(trials, gaps):
            if gap is not None:
                verdicts.append(gap)
            elif outcomes:
                verdict = self.verdict(trial, outcomes.pop(0))
                if is_alive and not any(trial is other for other in thorough):
                    verdict = self._reconsidered(trial, verdict, patience)
                verdicts.append(verdict)
            else:
                break
        return verdicts

    def _reconsidered(self, trial: Trial, verdict: Verdict, patience: float | None) -> Verdict:
        """A wrong number may come from the poison, which a thorough call would show."""
        failures = verdict.failures if isinstance(verdict, Mismatch) else ()
        if not self._is_guarded(trial) or not any(
            f.kind in ("value", "gradient") and f.severity != "imprecise" for f in failures
        ):
            return verdict
        again = self.verdict(trial, self.execute([trial], patience, [trial])[0])
        is_explained = isinstance(again, Mismatch) and any(f.conditions for f in again.failures)
        return again if is_explained else verdict

    def _is_guarded(self, trial: Trial) -> bool:
        return self.backend.guarded and self.graphs is None and not trial.case.is_program

    def execute(
        self, trials: Sequence[Trial], patience: float | None = None, thorough: Sequence[Trial] = ()
    ) -> list[Outcome]:
        """One outcome for each trial, or fewer if the last one killed the worker.

        `patience` replaces the mode's: the CPU seconds after which a small call counts as hung.
        """
        if not trials:
            return []
        calls, is_users = list(map(self.call, trials)), not self.spec.policy.part_of_framework
        for number, trial in enumerate(trials):
            if self._is_guarded(trial):
                is_thorough = any(trial is other for other in thorough)
                calls[number] = guarded(calls[number], trial.case, is_users, is_thorough)
        if self.history is not None:
            self.history.add(trial.case for trial in trials)
        had_one = self.has_sent_bad_call and bool(self.runner.past.ops)
        self.has_sent_bad_call = had_one or any(trial.expectation is None for trial in trials)
        self.announce([trial.case for trial in trials])
        try:
            outcomes = self.runner.run(calls, self.patience(trials, patience))
        except DeviceLostHere as lost:
            # A graph's runner passes on a copy of each call, with the same list of inputs.
            for trial, call in zip(trials, calls):
                if call["inputs"] is lost.call.get("inputs"):
                    lost.args = ("\n  ".join([str(lost), *describe_call(trial.case)]),)
            raise
        for outcome in outcomes:
            if not isinstance(outcome, Died):
                self.remarks |= dict.fromkeys(outcome.observed.remarks)
        return outcomes

    def patience(self, trials: Sequence[Trial], usual: float | None = None) -> float:
        patience = self.spec.cost * (usual or self.mode.patience)
        # An algorithm that is merely quadratic must not pass for a hang.
        patience *= max([1, *(trial.case.elements / _QUICK_ELEMENTS for trial in trials)])
        plain = self.spec.elementwise and not any(trial.case.derivative for trial in trials)
        if plain and self.mode.plain_patience is not None:
            patience *= self.mode.plain_patience / self.mode.patience
        return patience

    def call(self, trial: Trial) -> Message:
        return encode(trial.case, self.generator.source(trial), self.backend.strided)

    def verdict(self, trial: Trial, outcome: Outcome) -> Verdict:
        """The verdict on an outcome, with allowance for a full device and a fallback to the CPU."""
        if ran_out_of_memory(outcome, trial.case.device):
            return OUT_OF_MEMORY
        if isinstance(outcome, Returned) and outcome.misplaced:
            notes = self.generator.for_case(trial.case).binding.each(FallsBack)
            if notes and not any(is_accelerator(device) for _, device in outcome.misplaced):
                verdict = self.judged(trial, replace(outcome, misplaced=()))
                # The framework's kernel for the device was to be checked, and there is none.
                unchecked = isinstance(verdict, Passed) and self.spec.policy.part_of_framework
                return Unsupported(notes[0].reason) if unchecked else verdict
        try:
            return self._judged_once(trial, outcome)
        except DeviceFull:
            return OUT_OF_MEMORY

    def _judged_once(self, trial: Trial, outcome: Outcome) -> Verdict:
        """A wrong number is slow to judge, and its call is made again and again to confirm it."""
        if not isinstance(outcome, Returned):
            return self.judged(trial, outcome)
        last, result, before = self._last_failure
        if before is not None and trial is last and _fingerprint(outcome) == result:
            return before
        if isinstance(verdict := self.judged(trial, outcome), Mismatch):
            self._last_failure = trial, _fingerprint(outcome), verdict
        return verdict

    def judged(self, trial: Trial, outcome: Outcome) -> Verdict:
        """Has an outcome judged. After an exception, it first tries the op's simplest call."""
        case, policy = trial.case, self.spec.policy
        if isinstance(outcome, LostDevice) and is_device_assert(outcome.error):
            # A kernel has no other way to raise. The exception's type varies between versions.
            return judge(case, Raised("RuntimeError", outcome.error), policy, trial.expectation)
        if isinstance(outcome, Raised) and outcome.deliberate and self.is_oversize:
            return Unsupported(f"{REFUSED_SIZE} ({' '.join(outcome.message.split())[:100]})")
        gap, missing_kernel = None, False
        if isinstance(outcome, Raised) and policy.may_refuse:
            if slip := undefined_name(self.generator.binding, case.args, outcome):
                raise UsageError(slip)
            gap = self.support.refusal(case)
            missing_kernel = (
                self.graphs is None
                and self.mode.declines(outcome.exception, outcome.message)
                and case.dtype not in self.support.broken_dtypes
            )
        circumstances = Circumstances(
            backend=self.backend.name,
            scalar_out_of_range=self.generator.has_scalar_out_of_range(case),
            gap=gap,
            missing_kernel=missing_kernel,
        )
        return judge(case, outcome, policy, trial.expectation, circumstances)

    def eager_verdict(self, trial: Trial) -> Verdict | None:
        """The verdict on the same call made eagerly. None unless this mode builds graphs."""
        if self.eager is None:
            return None
        return self.eager.run([replace(trial, case=trial.case.unstaged())])[0]

    def shared_with_eager(self, trial: Trial, mismatch: Mismatch) -> Mismatch | None:
        """Eager's failure on this case, if it is of the same kind and at least as severe."""
        eager = failure_like(self.eager_verdict(trial), mismatch)
        return eager if eager and rank(eager.severity) >= rank(mismatch.severity) else None


def _fingerprint(returned: Returned) -> bytes:
    """Equal for equal results, wherever in memory they lie."""
    addresses = returned.storages
    sharing = tuple(address and addresses.index(address) + 1 for address in addresses)
    return pickle.dumps(replace(returned, storages=sharing))
