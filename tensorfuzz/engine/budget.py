"""How many steps and how much time the shrinking of one failure may take."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import NON_FINITE, Mismatch, rank

# Steps and CPU seconds that shrinking may take, by severity.
SHRINK_LIMITS = {
    "crash": (500, 6.0),
    "wrong": (700, 6.0),
    "edge": (250, 1.5),
    "imprecise": (16, 0.2),
}
_HARMLESS = (12, 0.05)
PROGRAM_LIMITS = {"wrong": (1500, 15.0), "edge": (800, 8.0)}
# On a busy machine, shrinking may take so many times its CPU time, and so many seconds too long.
_SLOWDOWN, _OVERRUN_SECONDS = 4, 8.0


@dataclass
class Budget:
    """Steps and seconds that are left. It is spent once any one of its limits is reached."""

    steps: float
    # On the monotonic clock. None where a run must not depend on the machine's speed.
    deadline: float | None = None
    # On `cpu_time`, which a busy machine does not advance. This is the limit that is meant to bind.
    cpu_deadline: float = math.inf
    cpu_time: Callable[[], float] = time.process_time

    @property
    def spent(self) -> bool:
        late = self.deadline is not None and time.monotonic() > self.deadline
        return self.steps <= 0 or late or self.cpu_time() > self.cpu_deadline

    def share(self, part: float) -> Budget:
        """A separate budget with this part of what is left."""
        now, used = time.monotonic(), self.cpu_time()
        return Budget(
            self.steps * part,
            self.deadline and now + (self.deadline - now) * part,
            used + (self.cpu_deadline - used) * part,
            self.cpu_time,
        )


def shrink_budget(
    harness: Harness, mismatch: Mismatch, deadline: float | None, fail_on: str
) -> Budget:
    """The budget for one failure. Without a `deadline`, a quick op is limited by steps alone.

    With one, a failure below `fail_on` gets only the first, largest steps.
    """
    # A NaN or an infinity deserves a plain example, whatever explains it.
    lost = mismatch.severity == "imprecise" and mismatch.symptom.endswith(NON_FINITE)
    steps, seconds = SHRINK_LIMITS["edge" if lost else mismatch.severity]
    now = time.monotonic()
    if deadline is None and not harness.spec.policy.may_be_slow:
        return Budget(steps)
    if deadline is None:
        return Budget(steps, now + 120, harness.cpu_time() + 60, harness.cpu_time)
    if rank(mismatch.severity) < rank(fail_on):
        steps, seconds = _HARMLESS
    # A finding made at the very end is still worth a moment.
    seconds = min(seconds * (4 if harness.mode.compiles else 1), max(deadline - now, 1.0))
    latest = min(now + _SLOWDOWN * seconds, max(deadline + _OVERRUN_SECONDS, now + 1.0))
    return Budget(steps, latest, harness.cpu_time() + seconds, harness.cpu_time)


def program_budget(harness: Harness, mismatch: Mismatch, deadline: float | None) -> Budget:
    """The budget for one failing program. A long one is of little use, so it may run over."""
    steps, seconds = PROGRAM_LIMITS["edge" if mismatch.severity == "edge" else "wrong"]
    if deadline is None:
        return Budget(steps)
    seconds *= 4 if harness.mode.bundle > 1 else 1
    now, overrun = time.monotonic(), max(_OVERRUN_SECONDS, harness.mode.patience / 6)
    latest = min(now + _SLOWDOWN * seconds, max(deadline + overrun, now + 1.0))
    return Budget(steps, latest, harness.cpu_time() + seconds, harness.cpu_time)
