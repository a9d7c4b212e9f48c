"""Whether a failure happens again, how often, and whether an earlier op is to blame for it."""

from __future__ import annotations

from dataclasses import replace

from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import Frequency, Inconclusive, Mismatch, failure_like
from tensorfuzz.workers.runner import Past

INHERITED = Inconclusive("a failure needed what an earlier call had left in the worker")
_STALLED = Inconclusive("a call gave no answer once, and was quick when repeated")
# To measure a rare failure: the most calls and CPU seconds, and the failures that are enough.
_CALLS, _SECONDS, _ENOUGH = 2000, 3.0, 3
_CALLS_AT_ONCE = 25
# A failure counts as certain once it has happened this many times in a row.
_STEADY = 4


def count_failures(
    harness: Harness, trial: Trial, mismatch: Mismatch, calls: int, seconds: float, enough: int
) -> tuple[list[Mismatch], int]:
    """Repeat a call until one limit is reached. Gives its failures, and the calls made."""
    failures: list[Mismatch] = []
    made, end = 0, harness.cpu_time() + seconds
    while made < calls and len(failures) < enough and harness.cpu_time() < end:
        verdicts = harness.run([trial] * min(made + 1, _CALLS_AT_ONCE), 2 * harness.mode.patience)
        failures += filter(None, (failure_like(verdict, mismatch) for verdict in verdicts))
        made += len(verdicts)
    return failures, made


def with_frequency(harness: Harness, trial: Trial, mismatch: Mismatch) -> Mismatch:
    """The failure with how often it happens, the call that first showed it included."""
    enough = 1 if mismatch.severity == "crash" else _ENOUGH
    failures, made = count_failures(harness, trial, mismatch, _CALLS, _SECONDS, enough)
    return replace(mismatch, frequency=Frequency(len(failures) + 1, made + 1))


def _fails(harness: Harness, trial: Trial, mismatch: Mismatch) -> bool:
    verdict = harness.run([trial], 2 * harness.mode.patience)[0]
    return failure_like(verdict, mismatch) is not None


def is_steady(harness: Harness, trial: Trial, mismatch: Mismatch) -> bool:
    """Whether it fails every time. Crashes are too dear to repeat, and count as steady.

    So does a call that is no longer run, since shrinking has shown its dtype to be unsupported.
    """
    is_run = harness.support.known_gap(trial.case) is None
    tries = range(_STEADY * (is_run and mismatch.severity != "crash"))
    return all(_fails(harness, trial, mismatch) for _ in tries)


def repeats(harness: Harness, trial: Trial, mismatch: Mismatch) -> bool:
    """Whether one of two further calls fails, in a fresh worker where that is called for."""
    if _may_be_inherited(harness, trial, mismatch):
        harness.runner.restart()
    return any(_fails(harness, trial, mismatch) for _ in range(2))


def _has_zero_scalar(harness: Harness, trial: Trial) -> bool:
    """True if a scalar operand is 0, for which a cache keyed by == may hold an earlier -0.0."""
    return 0 in harness.generator.scalar_operands(trial.case).values()


def _may_be_inherited(harness: Harness, trial: Trial, mismatch: Mismatch) -> bool:
    """Whether to rule out what other ops left in the worker, which would blame them all."""
    # A new worker must load its compiler again. That pays only for an exception, which a tracer's
    # caches can cause, and where graphs are quick to build.
    is_worth_it = harness.graphs is None or (mismatch.kind == "error" and harness.mode.bundle == 1)
    cheap = harness.backend.forks and is_worth_it and not harness.spec.policy.may_keep_state
    return _has_zero_scalar(harness, trial) or (cheap and mismatch.severity == "wrong")


class Inquiry:
    """Tells an op's own failures from those that other ops caused by spoiling the worker.

    It serves calls that are sent to a worker together, and must be made before they run.
    """

    def __init__(self, harness: Harness) -> None:
        self._harness, self._past = harness, harness.runner.past
        self._other_ops = self._past.ops - {harness.spec.name, ""}
        # Whether the latest failure persisted in that worker; None if the worker was gone.
        self._lingered: bool | None = None
        self._tainted = False
        # The latest failure is a crash that a bad call of this very op may have set off.
        self._follows_bad_call = False

    def repeats(self, trial: Trial, mismatch: Mismatch) -> bool:
        harness, self._lingered = self._harness, None
        is_valid_crash = mismatch.severity == "crash" and trial.expectation is not None
        self._follows_bad_call = is_valid_crash and harness.has_sent_bad_call
        if mismatch.severity != "crash" and self._past.ops <= harness.runner.past.ops:
            restarts = _may_be_inherited(harness, trial, mismatch)
            self._lingered = restarts and is_steady(harness, trial, mismatch)
        return repeats(harness, trial, mismatch)

    def explain(self, trial: Trial, mismatch: Mismatch) -> Mismatch | Inconclusive:
        """For the failure that has just not repeated: its frequency, unless the op is cleared."""
        harness = self._harness
        suspects = bool(self._other_ops) or _has_zero_scalar(harness, trial)
        if self._tainted or (self._lingered and (suspects or harness.graphs is not None)):
            self._tainted = True
            return INHERITED
        harness.runner.restart()
        rare = with_frequency(harness, trial, mismatch)
        if rare.frequency and rare.frequency.failed > 1:
            return rare
        if mismatch.kind == "hang":
            return _STALLED
        # A heap that another op has corrupted can bring down any call.
        suspects |= self._follows_bad_call
        if suspects and (self._lingered is None or self._fails_after(self._past, trial, mismatch)):
            self._tainted = True
            return INHERITED
        return rare

    def _fails_after(self, past: Past, trial: Trial, mismatch: Mismatch) -> bool:
        runner = self._harness.runner
        runner.restart()
        runner.run([call for call in past.calls if call["op"] in self._other_ops])
        failed = _fails(self._harness, trial, mismatch)
        runner.restart()
        return failed
