"""Keeping a slow function to sizes that it can answer for in time."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import replace

from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.outcome import Died
from tensorfuzz.testing.description import UserOp
from tensorfuzz.testing.sizes import Extent
from tensorfuzz.workers.reruns import INTERPRETED
from tensorfuzz_strategies.signatures import BATCH

# Until a call takes as long as the first, each counts as the second, whatever the clock says.
_SLOW_SECONDS, _QUICK_SECONDS = 0.1, 0.002
# Triton's interpreter takes milliseconds a program. Of so many draws one gets the usual time, and
# the others that share of it. Each is filled only twice.
_INTERPRETED_TURN, _INTERPRETED_FILLS = 8, 2
# No drawn dim is this long. The square of an eighth of such a dim takes at least so long to fill.
_HUGE, _SQUARE_SECONDS = 2**16, 0.02


class TooSlow(Exception):
    """A call of the size that was asked for would take too long."""


class Pace:
    """Predicts a call's time from timed calls, taking it to grow no faster than each dim.

    A quick function soon proves that it can afford every size, and its calls never depend on time.
    """

    def __init__(self, harness: Harness, user_op: UserOp) -> None:
        self._harness, self._op = harness, user_op
        self._timed: list[tuple[Mapping[str, int], float]] = []
        self._is_slow, self.reduced = False, 0
        self._draws = 0

    def fitted(self, plan: Plan, seconds: float) -> Plan:
        """The plan, or a smaller one if a call would take longer than `seconds`."""
        wanted = self._op.extent_of(plan)
        if INTERPRETED in self._harness.remarks:
            self._draws += 1
            seconds /= _INTERPRETED_TURN if self._draws % _INTERPRETED_TURN else 1
            plan = replace(plan, fills=_INTERPRETED_FILLS)
        if wanted is None or (extent := self._affordable(plan, wanted, seconds)) == wanted:
            return plan
        self.reduced += 1
        return self._resized(plan, extent)

    def insist(self, plan: Plan, seconds: float) -> Plan:
        """The plan at its own sizes. Raises TooSlow if a call would take longer than `seconds`."""
        wanted = self._op.extent_of(plan)
        if INTERPRETED in self._harness.remarks:
            plan, seconds = replace(plan, fills=1), seconds / 2
        if wanted is not None and (
            self._outgrows(plan, wanted, seconds)
            or self._affordable(plan, wanted, seconds) != wanted
        ):
            raise TooSlow
        return plan

    def _outgrows(self, plan: Plan, wanted: Extent, seconds: float) -> bool:
        """Whether the work of a call, or of its reference, grows as the square of a huge dim.

        At its full size, such a call could take all of the machine's memory. Also true if an eighth
        of that size takes longer than `seconds`.
        """
        if self._harness.graphs is not None or _longest(wanted) < _HUGE:
            return False
        halves = [wanted]
        for _ in range(6):
            halves.append(self._op.sizes.halved(halves[-1], _longest) or halves[-1])
        if self._affordable(plan, halves[3], seconds) != halves[3]:
            return True
        short, eightfold = (self._resized(plan, halves[k]) for k in (6, 3))

        def seems_so() -> bool:
            pairs = zip(self._reference_and_call(short), self._reference_and_call(eightfold))
            return any(after > max(16 * before, _SQUARE_SECONDS) for before, after in pairs)

        # A first call of a size may compile something, and any call may stall.
        return seems_so() and seems_so()

    def _reference_and_call(self, plan: Plan) -> tuple[float, float]:
        """The seconds that each takes. The call is not judged."""
        started = time.monotonic()
        trial = self._harness.generator.fill(tame_filler(plan), 0)
        return time.monotonic() - started, self._call(trial) if trial else 0

    def _affordable(self, plan: Plan, wanted: Extent, seconds: float) -> Extent:
        if self._harness.graphs is not None:
            return wanted  # The time goes into building graphs, whatever their size.
        if not self._timed:
            self._time(plan, self._op.sizes.smallest)
        while True:
            extent, limit = wanted, max(seconds, 4 * self._counted(self._timed[0][1]))
            while self._predicted(extent) > limit:
                if (smaller := self._op.sizes.halved(extent, self._predicted)) is None:
                    break
                extent = smaller
            was_timed = any(sizes == _lengths(extent) for sizes, _ in self._timed)
            if extent == wanted or was_timed or self._counted(self._time(plan, extent)) > limit / 3:
                return extent

    def _counted(self, seconds: float) -> float:
        return seconds if self._is_slow else _QUICK_SECONDS

    def _predicted(self, extent: Extent) -> float:
        lengths = _lengths(extent)
        return min(
            self._counted(seconds)
            * math.prod(max(1, lengths[dim] / size) for dim, size in sizes.items())
            for sizes, seconds in self._timed
        )

    def _resized(self, plan: Plan, extent: Extent) -> Plan:
        attributes = {name: plan.args[name] for name in self._op.attributes}
        return replace(plan, args=self._op.plan_at(extent, plan.dtype, attributes).args)

    def _time(self, plan: Plan, extent: Extent) -> float:
        """The call is not judged."""
        trial = self._harness.generator.fill(tame_filler(self._resized(plan, extent)), 0)
        if trial is None:
            # The call is invalid, so the next one is timed a little further on.
            guess = self._predicted(extent) / 4 if self._timed else _QUICK_SECONDS
            self._timed.append((_lengths(extent), guess))
            return guess
        seconds = self._call(trial)
        # A first call may compile or import something.
        if seconds >= _SLOW_SECONDS or not self._timed:
            seconds = min(seconds, self._call(trial))
        self._is_slow |= seconds >= _SLOW_SECONDS or INTERPRETED in self._harness.remarks
        self._timed.append((_lengths(extent), seconds))
        return seconds

    def _call(self, trial: Trial) -> float:
        started = time.monotonic()
        (outcome,) = self._harness.execute([trial])
        # A crash or a hang says nothing about speed. The search will meet it too.
        return _QUICK_SECONDS if isinstance(outcome, Died) else time.monotonic() - started


def _longest(extent: Extent) -> int:
    return max(_lengths(extent).values())


def _lengths(extent: Extent) -> dict[str, int]:
    return {name: max(n, 1) for name, n in {**extent.sizes, BATCH: math.prod(extent.batch)}.items()}
