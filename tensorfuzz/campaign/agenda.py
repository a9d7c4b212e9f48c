"""Whose turn it is.

Each target has a clock, and so has each op on it; the one that is furthest behind goes next. A turn
advances both by the seconds it took, divided by how much the op still shows that is new. So a slow
target gets fewer turns, not more time, and time flows to where it pays. Programs get a fixed
share of their target's time.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.batches import Batch, BatchResult, Convoy, ProgramBatch
from tensorfuzz.campaign.behaviours import novelty
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.placement import Demand
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.ops.catalogue import catalogue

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
# The share of a target's time for programs, where it builds graphs and where it does not.
_GRAPH_SHARE, _EAGER_SHARE = 0.5, 0.05
# Seconds that one member adds to a shared graph, for fitting that to the time which is left.
_SECONDS_PER_MEMBER = 1.0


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
    """The ops of one target. Under --time its programs are not in the queue."""

    def __init__(self, target: Target) -> None:
        self.mode = get_backend(target.backend).modes[target.mode]
        self.programs: Pair | None = None
        self.program_seconds = 0.0
        self.queue: list[tuple[float, int, Pair]] = []
        self.clock = self.seconds = 0.0
        self.turns = self.draws = self.draws_left = 0

    @property
    def next(self) -> Pair | None:
        share = _GRAPH_SHARE if self.mode.function else _EAGER_SHARE
        if self.programs and (not self.queue or self.program_seconds < share * self.seconds):
            return self.programs
        return self.queue[0][2] if self.queue else None


class Agenda:
    def __init__(self, pairs: Iterable[Pair], options: Options, ledger: Ledger, jobs: int) -> None:
        self.pairs = {(pair.op, pair.target): pair for pair in pairs}
        self._options, self._ledger = options, ledger
        self._lanes = {target: _Lane(target) for _, target in self.pairs}
        self._share = options.seconds * jobs / max(len(self.pairs), 1)
        self._usual_turn = min(_LONGEST_TURN, self._share / 2)
        self._jobs = jobs
        self._waiting = sum(not p.batches and p.op != PROGRAM for p in self.pairs.values())
        # Under --examples the targets of one backend take an op in a fixed order, one batch at a
        # time, since each is masked by what was found before. These wait for their predecessor.
        self._behind: dict[tuple[str, str], list[Pair]] = {}
        for pair in sorted(self.pairs.values(), key=lambda p: (p.target.mode != EAGER, p.target)):
            lane = self._lanes[pair.target]
            lane.clock += pair.clock
            if self._is_done(pair):
                continue
            lane.draws_left += (options.examples or 0) - pair.draws
            if options.examples is None and pair.op == PROGRAM:
                lane.programs = pair
            elif options.examples is not None and (pair.op, pair.target.backend) in self._behind:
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
        clock = math.inf if pair.op == PROGRAM else pair.clock
        heapq.heappush(self._lanes[pair.target].queue, (clock, order, pair))

    def _is_early(self, pair: Pair) -> bool:
        """Under --examples programs come last, since what the ops have found steers them."""
        ops = (p for p in self.pairs.values() if p.target.backend == pair.target.backend)
        return pair.op == PROGRAM and not all(p.op == PROGRAM or self._is_done(p) for p in ops)

    def demands(self, left: float) -> dict[Target, Demand]:
        """The targets that have a batch ready, when `left` seconds remain."""
        demands = {}
        for target, lane in self._lanes.items():
            while lane.queue and self._is_done(lane.queue[0][2]):
                heapq.heappop(lane.queue)
            if lane.programs and self._is_done(lane.programs):
                lane.programs = None
            if (pair := lane.next) is None:
                continue
            if self._options.examples is not None:
                if self._is_early(pair):
                    continue
                pace = lane.seconds / max(lane.draws, 1)
                demands[target] = Demand(lane.clock, lane.draws_left * pace)
            elif left > 0 and self._shortest_turn(lane) < left + 2 * _LONGEST_TURN:
                demands[target] = Demand(lane.clock, left)
        return demands

    def _shortest_turn(self, lane: _Lane) -> float:
        """A shared graph is made smaller as time runs out."""
        usual = lane.seconds / max(lane.turns, 1)
        return min(usual, 8 * _SECONDS_PER_MEMBER) if lane.mode.bundle > 1 else usual

    def take(self, target: Target, left: float) -> Batch | Convoy:
        lane, examples = self._lanes[target], self._options.examples
        if examples is not None:
            batch = self._batch(pair := heapq.heappop(lane.queue)[2])
            draws = min(_DRAWS_PER_BATCH, examples - pair.draws)
            return replace(batch, draws=draws, simplest=batch.number == 0)
        members = max(4, min(lane.mode.bundle, int(left / _SECONDS_PER_MEMBER / 2)))
        if lane.programs is not None and lane.next is lane.programs:
            return self._programs(lane.programs, left, members)
        if lane.mode.bundle > 1 and not _travels_alone(lane.queue[0][2]):
            return self._convoy(lane, left, members)
        batch = self._turn(heapq.heappop(lane.queue)[2], left)
        return replace(batch, draws=members) if lane.mode.bundle > 1 else batch

    def _batch(self, pair: Pair) -> Batch:
        options, masks, target = self._options, self._ledger.masks, pair.target
        batch = Batch(
            pair.op,
            target,
            options.seed,
            pair.batches,
            _DRAWS_PER_TURN,
            pair.dtypes,
            masks=masks(pair.op, target),
            eager_masks=masks(pair.op, replace(target, mode=EAGER)),
            details=options.details,
            fail_on=options.fail_on,
            upstream=options.upstream,
        )
        if pair.op != PROGRAM:
            return batch
        ops = tuple(spec.name for spec in options.chosen_ops()) if options.ops else ()
        op_masks = self._ledger.op_masks(target)
        return ProgramBatch(**vars(batch), ops=ops, op_masks=op_masks, shard=options.shard[0])

    def _turn(self, pair: Pair, left: float) -> Batch:
        """Several jobs may work on one pair at once, so it goes back into the queue."""
        batch, mode = self._batch(pair), self._lanes[pair.target].mode
        turn = self._first_turn(left) if batch.number == 0 else self._usual_turn
        # Shrinking for one op must not eat a short run, least of all while others wait.
        most = max(self._options.seconds / (20 if batch.number == 0 else 10), self._share)
        pair.batches += 1
        pair.clock += turn / pair.weight
        self._enqueue(pair)
        return replace(
            batch,
            seconds=turn,
            seconds_left=min(left, most),
            # Where each new shape is compiled, more values cost far less than more shapes.
            is_broad=batch.number == 0 and not (mode.compiles or mode.function),
            # A turn of one or two draws is better spent on something less plain.
            simplest=batch.number == (0 if turn > _LONGEST_TURN / 4 else 1),
        )

    def _programs(self, pair: Pair, left: float, members: int) -> Batch:
        lane, batch = self._lanes[pair.target], self._batch(pair)
        pair.batches += 1
        turn = min(_LONGEST_TURN, self._options.seconds * _EAGER_SHARE / 2)
        # A graph cannot be cut short.
        draws = members if lane.mode.bundle > 1 else _DRAWS_PER_TURN
        lane.program_seconds += turn
        most = max(self._options.seconds / 10, self._share)
        is_aside = lane.queue and not lane.mode.function
        return replace(
            batch, draws=draws, seconds=turn, seconds_left=min(left, most) if is_aside else left
        )

    def _convoy(self, lane: _Lane, left: float, members: int) -> Convoy:
        """The ops that are furthest behind. One that comes up again gets a further place."""
        # Shrinking must leave time for the ops that have had no turn.
        fair = left * self._jobs * members / max(self._waiting, members)
        batches: dict[str, Batch] = {}
        for _ in range(members):
            if self._is_done(pair := lane.queue[0][2]) or _travels_alone(pair):
                break
            batch = self._turn(heapq.heappop(lane.queue)[2], left)
            first = batches.get(pair.op, replace(batch, draws=0, seconds=0.0))
            seconds = (first.seconds or 0) + (batch.seconds or 0)
            batches[pair.op] = replace(
                first, draws=first.draws + 1, seconds=seconds, seconds_left=min(left, fair)
            )
        return Convoy(tuple(batches.values()))

    def _first_turn(self, left: float) -> float:
        """The seconds for a pair's first turn. Most of the time is kept for failures."""
        fair = left * self._jobs / max(self._waiting, 1) / 3
        self._waiting -= 1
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
            lane.program_seconds += (tally.seconds - (batch.seconds or 0)) * (pair.op == PROGRAM)
            lane.turns += 1
            lane.draws += tally.draws
            new = novelty(pair.seen, result.behaviours) + _FINDING_NOVELTY * len(result.findings)
            pair.interest = (pair.interest + min(1.0, new / max(tally.draws, 1))) / 2
            pair.seen |= result.behaviours
            if tally.cases or tally.inconclusive:
                pair.refused_graphs = None
            elif pair.refused_graphs is not None:
                pair.refused_graphs += tally.draws if lane.mode.bundle > 1 else tally.graphs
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


def _travels_alone(pair: Pair) -> bool:
    """A user's op may keep state, or harm the calls beside it."""
    return not catalogue()[pair.op].policy.part_of_framework
