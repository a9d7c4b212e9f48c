"""One batch of fuzzing: draw plans, fill and run them, and pass their failures to triage."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Choices, Origin, Plan, draw_plans, plans, stable_seed
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.finding import Mismatch, Verdict
from tensorfuzz_strategies.numerics import FLOATING

# In a longer run, four of Hypothesis' examples in five are near copies of the one before.
_EXAMPLES_PER_RUN = 9
# If so many first fills are unsupported, that is for their structure, and the rest would be too.
_GAPS = 2
_SWEEP_ROUNDS = 2


class Fill(NamedTuple):
    plan: Plan
    origin: Origin
    trial: Trial


class Search:
    """Fuzzes one op on one target. Counts go to `tally`, and new failures to `findings`.

    Both belong to `triage`, which by default knows no earlier finding and has no deadline.
    `watch` sees each generated trial with its final verdict.
    """

    def __init__(
        self,
        harness: Harness,
        choices: Choices,
        triage: Triage | None = None,
        watch: Callable[[Trial, Verdict], None] = lambda trial, verdict: None,
    ) -> None:
        self.harness, self.choices, self.watch = harness, choices, watch
        self.triage = triage or Triage(harness, choices.dtypes)
        self.tally, self.findings = self.triage.tally, self.triage.findings
        # May put another plan in the place of one that was drawn.
        self.adapt: Callable[[Plan], Plan] = lambda plan: plan
        self.most_fills = Filler.limit

    def run(
        self,
        seed: int,
        draws: int,
        first: bool = True,
        enough: Callable[[], bool] = lambda: False,
        narrowed: Choices | None = None,
    ) -> None:
        """Draws and runs up to `draws` plans, and stops sooner once `enough` returns True.

        Only the `first` batch keeps the simplest plan, with which Hypothesis starts every run.
        `narrowed` choices are drawn from in place of the search's own.
        """
        started = time.monotonic()
        # Where an op may get only one graph, the simplest would be a waste of it.
        first = first and not (self.harness.graphs and self.triage.deadline)
        drawn = itertools.islice(self.plans(seed, first, narrowed), draws)
        built = self.harness.graphs_built
        while bundle := list(itertools.islice(drawn, self.harness.mode.bundle)):
            self._run_plans(bundle)
            if enough():
                break
        self.tally.graphs += self.harness.graphs_built - built
        self.tally.seconds += time.monotonic() - started

    def sweep_floats(self, seed: int, enough: Callable[[], bool]) -> None:
        """Valid calls in each float dtype, with gradients. A short turn would miss most of those.

        Until a derivative has been judged it goes on past `enough`. If a whole round of the dtypes
        judges none, it gives up.
        """
        floats = [dtype for dtype in FLOATING if dtype in self.choices.dtypes]
        kind = "reverse" if "reverse" in self.choices.derivatives else None
        streams = {dtype: self._plans_in(dtype, kind, seed) for dtype in floats}
        for number, dtype in enumerate(floats * _SWEEP_ROUNDS, 1):
            self._run_plans([next(streams[dtype])])
            is_due = kind and not self.tally.derivatives
            if (enough() and not is_due) or (is_due and number == len(floats)):
                return

    def _plans_in(self, dtype: str, kind: str | None, seed: int) -> Iterator[tuple[Plan, Origin]]:
        narrowed = Choices([dtype], derivatives=[kind], devices=self.choices.devices)
        return self.plans(stable_seed(seed, dtype), False, narrowed, 1 + _SWEEP_ROUNDS)

    def plans(
        self,
        seed: int,
        first: bool = False,
        narrowed: Choices | None = None,
        per_run: int = _EXAMPLES_PER_RUN,
    ) -> Iterator[tuple[Plan, Origin]]:
        strategy = plans(self.harness.spec, narrowed or self.choices)
        for number in itertools.count():
            run_seed = stable_seed(seed, number)
            drawn = draw_plans(strategy, run_seed, per_run)
            for index, plan in enumerate(drawn):
                if index or (first and number == 0) or len(drawn) == 1:
                    yield plan, Origin(strategy, run_seed, per_run, index)

    def _run_plans(self, bundle: list[tuple[Plan, Origin]]) -> None:
        """Runs the fills of several plans together, so that they can share a compiled graph."""
        fills = [fill for plan, origin in bundle for fill in self.fills(self.adapt(plan), origin)]
        self.tally.draws += len(bundle)
        self.triage.before_running()
        self.settle(fills, self.harness.run([fill.trial for fill in fills]))

    def settle(self, fills: list[Fill], verdicts: list[Verdict]) -> None:
        for (plan, origin, trial), verdict in zip(fills, verdicts):
            if isinstance(verdict, Mismatch):
                verdict = self.triage.settle(plan, trial, verdict, origin)
            self.tally.count(verdict, trial.case)
            self.watch(trial, verdict)

    def fills(self, plan: Plan, origin: Origin) -> Iterator[Fill]:
        harness, gaps = self.harness, 0
        filler = harness.generator.filler(plan, origin.salt)
        filler.limit = min(filler.limit, self.most_fills)
        for number, trial in harness.generator.fills(filler):
            yield Fill(plan, replace(origin, fill=number), trial)
            gaps += number < _GAPS and harness.support.known_gap(trial.case) is not None
            if gaps == _GAPS:
                return
