"""Fuzzing many ops at once, in a mode where a graph is dear and can hold many calls."""

from __future__ import annotations

import contextlib
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tensorfuzz.engine.graph_filling import drawn_options
from tensorfuzz.engine.search import Fill, Search
from tensorfuzz.model.finding import Unsupported

# Plans that an op may draw for each of its places, to get one that eager code takes.
_TRIES = 8
_MOST_FILLS = 32


@dataclass
class Member:
    search: Search
    seed: int
    # How many of its plans go into the graph.
    places: int
    fills: list[Fill] = field(default_factory=list)
    # What its spec or its triage raised. The other members go on.
    error: Exception | None = None

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error, self.fills = error, []

    def draw(self, options: dict[str, Any]) -> None:
        search, harness, places = self.search, self.search.harness, self.places
        for plan, origin in itertools.islice(search.plans(self.seed), _TRIES * places):
            search.tally.draws += 1
            fills = list(itertools.islice(search.fills(plan, origin), _MOST_FILLS))
            if not fills:
                continue
            first = fills[0].trial
            verdict = harness.support.known_gap(first.case) or harness.eager_verdict(first)
            if isinstance(verdict, Unsupported):
                search.tally.count(verdict, first.case)
                continue
            for fill in fills:
                if harness.support.known_gap(fill.trial.case) is None:
                    case = fill.trial.case.with_staging(options=options)
                    self.fills.append(fill._replace(trial=replace(fill.trial, case=case)))
            if not (places := places - 1):
                return


def run_in_company(members: Sequence[Member], seed: int) -> None:
    """Counts go to the tally of each member's search. The graphs count for the first."""
    lead = members[0].search.harness
    options = drawn_options(lead.mode, random.Random(seed)) | dict(lead.generator.options)
    built, tally = lead.graphs_built, members[0].search.tally
    for member in members:
        with member.guarded():
            member.draw(options)
        member.search.triage.before_running()
    calls = [m.search.harness.call(fill.trial) for m in members for fill in m.fills]
    patience = max(m.search.harness.patience([fill.trial for fill in m.fills]) for m in members)
    outcomes = iter(lead.runner.run(calls, patience))
    for member in members:
        search, own = member.search, list(itertools.islice(outcomes, len(member.fills)))
        with member.guarded():
            verdicts = [search.harness.verdict(f.trial, one) for f, one in zip(member.fills, own)]
            search.settle(member.fills, verdicts)
    tally.graphs += lead.graphs_built - built
