"""Whose turn it is.

Each target has a clock, and so has each op on it; the one that is furthest behind goes next. A turn
advances both by the seconds it took, divided by how much the op still shows that is new. So a slow
target gets fewer turns, not more time, and time flows to where it pays.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.behaviours import novelty
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.placement import Demand
from tensorfuzz.campaign.tasks import Batch, BatchResult
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.ops.core import CORE_TURNS

_DRAWS_PER_BATCH = 40
# Under --time the clock ends a turn, and long turns spare a cluster's scheduler.
_DRAWS_PER_TURN = 400
_LONGEST_TURN = 1.0
# An op that shows nothing new gets this share of the time of one that shows the most.
_LEAST_WEIGHT = 1 / 8
_FINDING_NOVELTY = 20
# Faults after which an op is given up on a target.
STRIKES = 3
# Graphs after which an op is given up, if the mode has refused them all.
_REFUSED_GRAPHS = 40


@dataclass(eq=False)
class Pair:
    op: str
    target: Target
    dtypes: tuple[str, ...]
    # Batches handed out, and the draws of those that came back.
    batches: int = 0
    draws: int = 0
    clock: float = 0.0
    # The behaviours seen so far, and lately how many new ones a draw has brought, up to 1.
    seen: int = 0
    interest: float = 1.0
    strikes: int = 0
    # Graphs built while every case has been unsupported. None once one was not.
    refused_graphs: int | None = 0

    @property
    def is_refused(self) -> bool:
        return (self.refused_graphs or 0) >= _REFUSED_GRAPHS

    @property
    def weight(self) -> float:
        return _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * self.interest


class _Lane:
    """The ops of one target."""

    def __init__(self) -> None:
        self.queue: list[tuple[float, int, Pair]] = []
        self.clock = self.seconds = 0.0
        self.turns = self.draws = self.draws_left = 0


class Agenda:
    def __init__(self, pairs: Iterable[Pair], options: Options, ledger: Ledger, jobs: int) -> None:
        self.pairs = {(pair.op, pair.target): pair for pair in pairs}
        self._options, self._ledger = options, ledger
        self._lanes: dict[Target, _Lane] = defaultdict(_Lane)
        self._share = options.seconds * jobs / max(len(self.pairs), 1)
        self._usual_turn = min(_LONGEST_TURN, self._share / 2)
        self._jobs, self._waiting = jobs, sum(not pair.batches for pair in self.pairs.values())
        # The core ops search for less than half of a run, so that others get turns too.
        core = sum(CORE_TURNS.get(op, 0) for op, _ in self.pairs)
        self._core_scale = min(1.0, 0.45 * options.seconds * jobs / max(core, 1))
        # Under --examples the targets of one backend take an op in a fixed order, one batch at a
        # time, since each is masked by what was found before. These wait for their predecessor.
        self._behind: dict[tuple[str, str], list[Pair]] = {}
        for pair in sorted(self.pairs.values(), key=lambda p: (p.target.mode != EAGER, p.target)):
            lane = self._lanes[pair.target]
            lane.clock += pair.clock
            if self._is_done(pair):
                continue
            lane.draws_left += (options.examples or 0) - pair.draws
            if options.examples is not None and (pair.op, pair.target.backend) in self._behind:
                self._behind[pair.op, pair.target.backend].append(pair)
            else:
                self._behind[pair.op, pair.target.backend] = []
                self._enqueue(pair)

    def _is_done(self, pair: Pair) -> bool:
        examples = self._options.examples
        spent = examples is not None and pair.draws >= examples
        return spent or not pair.dtypes or pair.strikes >= STRIKES or pair.is_refused

    def _enqueue(self, pair: Pair) -> None:
        # Ties, as in the first round, fall in an order that differs by seed and by target.
        order = stable_seed(self._options.seed, pair.op, str(pair.target))
        order -= 2**64 * (pair.op in CORE_TURNS)
        heapq.heappush(self._lanes[pair.target].queue, (pair.clock, order, pair))

    def demands(self, left: float) -> dict[Target, Demand]:
        """The targets that have a batch ready, when `left` seconds remain."""
        demands = {}
        for target, lane in self._lanes.items():
            while lane.queue and self._is_done(lane.queue[0][2]):
                heapq.heappop(lane.queue)
            if not lane.queue:
                continue
            if self._options.examples is not None:
                pace = lane.seconds / max(lane.draws, 1)
                demands[target] = Demand(lane.clock, lane.draws_left * pace)
            elif left > 0 and lane.seconds / max(lane.turns, 1) < left + 2 * _LONGEST_TURN:
                # The core ops of a slow target go before the other ops of a quick one.
                lead = self._options.seconds / _LEAST_WEIGHT * self._is_core_turn(lane.queue[0][2])
                demands[target] = Demand(lane.clock - lead, left)
        return demands

    def take(self, target: Target, left: float) -> Batch:
        options, masks = self._options, self._ledger.masks
        pair = heapq.heappop(self._lanes[target].queue)[2]
        batch = Batch(
            pair.op,
            target,
            options.seed,
            pair.batches,
            _DRAWS_PER_BATCH,
            pair.dtypes,
            masks=masks(pair.op, target),
            eager_masks=masks(pair.op, replace(target, mode=EAGER)),
            details=options.details,
        )
        if options.examples is not None:
            draws = min(_DRAWS_PER_BATCH, options.examples - pair.draws)
            return replace(batch, draws=draws, simplest=batch.number == 0)
        # Several jobs may work on one pair at once, so it stays in the queue.
        turn = self._first_turn(pair, left) if batch.number == 0 else self._usual_turn
        pair.batches += 1
        pair.clock += turn / pair.weight
        self._enqueue(pair)
        draws = _DRAWS_PER_TURN
        if get_backend(target.backend).modes[target.mode].bundle > 1:
            # A bundle cannot be cut short, so its size has to fit the time that each op has.
            draws = max(4, min(_DRAWS_PER_BATCH, int(2 * self._share), 8 * (1 + batch.number)))
        return replace(
            batch,
            draws=draws,
            seconds=turn,
            hurried=self._usual_turn < _LONGEST_TURN,
            # Shrinking for one op must not eat a short run.
            seconds_left=min(left, max(options.seconds / 10, self._share)),
            # A turn of one or two draws is better spent on something less plain.
            simplest=batch.number == (0 if turn > _LONGEST_TURN / 4 else 1),
        )

    def _is_core_turn(self, pair: Pair) -> bool:
        return pair.op in CORE_TURNS and not pair.batches and self._usual_turn < _LONGEST_TURN

    def _first_turn(self, pair: Pair, left: float) -> float:
        """The seconds for a pair's first turn. Half of the time is kept for shrinking."""
        fair = left * self._jobs / max(self._waiting, 1) / 2
        self._waiting -= 1
        if self._is_core_turn(pair):
            return max(CORE_TURNS[pair.op] * self._core_scale, self._usual_turn)
        return min(self._usual_turn, fair)

    def finished(self, batch: Batch, result: BatchResult | None) -> None:
        """`result` is None for a batch that came to nothing."""
        pair, lane = self.pairs[batch.op, batch.target], self._lanes[batch.target]
        pair.strikes += result is None or result.fault is not None
        if result is not None:
            tally = result.tally
            pair.clock += (tally.seconds - (batch.seconds or 0)) / pair.weight
            # A target whose ops have all had a turn yields to those where some have not.
            lane.clock += tally.seconds / pair.weight * (2 if batch.number else 1)
            lane.seconds += tally.seconds
            lane.turns += 1
            lane.draws += tally.draws
            new = novelty(pair.seen, result.behaviours) + _FINDING_NOVELTY * len(result.findings)
            pair.interest = (pair.interest + min(1.0, new / max(tally.draws, 1))) / 2
            pair.seen |= result.behaviours
            if tally.cases or tally.inconclusive:
                pair.refused_graphs = None
            elif pair.refused_graphs is not None:
                pair.refused_graphs += tally.graphs
            pair.dtypes = tuple(d for d in pair.dtypes if d not in result.refused_dtypes)
        if self._options.examples is None:
            return
        pair.batches += 1
        pair.draws += batch.draws
        lane.draws_left -= batch.draws
        if not self._is_done(pair):
            self._enqueue(pair)
        elif behind := self._behind[pair.op, pair.target.backend]:
            self._enqueue(behind.pop(0))

    def give_back(self, batch: Batch) -> None:
        """For a batch whose job was lost. Under --time the pair never left the queue."""
        if self._options.examples is not None:
            self._enqueue(self.pairs[batch.op, batch.target])
