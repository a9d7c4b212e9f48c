"""One batch of programs: draw them, run them in as few graphs as possible, and triage failures."""

from __future__ import annotations

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.plans import Plan, draw_plans, stable_seed
from tensorfuzz.engine.triggers import features
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported, Verdict, rank
from tensorfuzz.model.tags import Sort, Tag, is_of, is_symptom
from tensorfuzz.programs.harness import expected
from tensorfuzz.programs.identity import identity
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.signatures import signature
from tensorfuzz.programs.singles import singles
from tensorfuzz.programs.strategy import Drawn, programs
from tensorfuzz.programs.styles import Style, in_turn
from tensorfuzz.programs.triage import ProgramTriage

# In a longer run, most of Hypothesis' examples are near copies of the one before.
_EXAMPLES_PER_RUN = 9
# The runs of Hypothesis for one graph, however few new programs they bring.
_MOST_RUNS = 24
# The share of programs with a known cause that run all the same, as they may hold another.
_LET_THROUGH = 0.1


class ProgramSearch:
    """Counts go to the triage's `tally`, and new failures to its `findings`."""

    def __init__(self, triage: ProgramTriage, repertoire: Repertoire, bundle: int = 0) -> None:
        """`bundle` replaces the number of programs in a graph."""
        self.triage, self.repertoire, self.harness = triage, repertoire, triage.harness
        self.tally, self.findings = triage.tally, triage.findings
        self._bundle = bundle or self.harness.mode.bundle
        self._experience = repertoire.experience

    def run(
        self, seed: int, number: int, draws: int, enough: Callable[[], bool] = lambda: False
    ) -> None:
        """Runs up to `draws` programs. Consecutive batches take turns at the styles."""
        graphs, order = self.harness.graphs, in_turn(self.repertoire.dialect, seed)
        built, rewrites = self.harness.graphs_built, Counter(graphs.rewrites if graphs else {})
        self._chance = random.Random(stable_seed(seed, number))
        for turn in itertools.count():
            style = order[number % len(order)] if turn == 0 else self._chance.choice(order)
            # Few ops make few programs, so the time is better spent on more styles.
            places = int(self._bundle * style.share_of_graph / (2 if self.repertoire.named else 1))
            count = min(max(places, _EXAMPLES_PER_RUN - 1), draws - self.tally.draws)
            if count <= 0 or (turn and enough()):
                break
            drawn = list(
                itertools.islice(self._drawn(style, stable_seed(seed, number, turn)), count)
            )
            self.tally.draws += count
            for first in range(0, len(drawn), self._bundle):
                if not (first and enough()):
                    self._run_together(drawn[first : first + self._bundle])
        self._experience.forgive()
        self.tally.graphs += self.harness.graphs_built - built
        self.tally.rewrites += (graphs.rewrites if graphs else rewrites) - rewrites

    def _drawn(self, style: Style, seed: int) -> Iterator[Drawn]:
        seen: set[int] = set()
        for run in range(min(_MOST_RUNS, 2 * self._bundle)):
            salt = stable_seed(seed, run)
            strategy = programs(self.harness.generator, self.repertoire, style, salt)
            # Every run starts with the same, simplest program.
            for drawn in filter(None, draw_plans(strategy, salt, _EXAMPLES_PER_RUN)[1:]):
                name = identity(drawn.trials[0].case)
                is_new = name not in seen and name not in self._experience.judged
                if is_new and (self._chance.random() < _LET_THROUGH or not self._is_known(drawn)):
                    seen.add(name)
                    yield drawn

    def _is_known(self, drawn: Drawn) -> bool:
        """True if the program holds what some failure on file needs."""
        course, triage = expected(drawn.trials[0]).course, self.triage
        tags = signature(course)
        filed = (_needs(mask) for mask in (*triage.masks, *triage.eager_masks))
        causes = (*self._experience.causes, *filed)
        if any(cause <= tags and any(is_of(t, Sort.FLOW) for t in cause) for cause in causes):
            return True
        for _, case in singles(course):
            masks = triage.masks_of(case.op, self.harness.target)
            if masks := [mask for mask in masks if rank(mask.severity) >= rank("wrong")]:
                generator = self.repertoire.dialect.generator(case.op)
                with np.errstate(all="ignore"):
                    present = features(generator, case, Mismatch("value", "wrong", ""))
                if any(_needs(mask) and _needs(mask) <= present for mask in masks):
                    return True
        return False

    def _run_together(self, bundle: list[Drawn]) -> None:
        graphs = self.harness.graphs
        before = Counter(graphs.rewrites if graphs else {})
        self.triage.before_running()
        trials = [(drawn, trial) for drawn in bundle for trial in drawn.trials]
        verdicts = self.harness.run([trial for _, trial in trials])
        fragments = (name for drawn in bundle for name in drawn.fragments)
        self._experience.built(fragments, (graphs.rewrites if graphs else before) - before)
        # A short program is the quickest to shrink, and its finding may cover the longer ones.
        results = sorted(zip(trials, verdicts), key=lambda r: len(r[0][1].case.program.statements))
        for (drawn, trial), verdict in results:
            if isinstance(verdict, Mismatch):
                verdict = self.triage.settle(Plan(trial.case.dtype, {}), trial, verdict, None)
            self._count(trial, verdict, trial is drawn.trials[0])

    def _count(self, trial: Trial, verdict: Verdict, is_first: bool) -> None:
        self.tally.count(verdict, trial.case)
        is_judged, name = isinstance(verdict, Passed | Mismatch), identity(trial.case)
        if is_judged and name not in self._experience.judged:
            self._experience.judged.add(name)
            self.tally.programs += 1
        is_refused = isinstance(verdict, Unsupported)
        if is_first and (is_judged or (is_refused and trial.case.program.calling.is_plain)):
            cases = (step.expectation.case for step in expected(trial).course.walk.steps)
            self._experience.ran(((case.op, case.dtype) for case in cases), is_refused)


def _needs(mask: Mask) -> frozenset[Tag]:
    return frozenset(tag for tag in mask.trigger if not is_symptom(tag))
