"""Making a guarded call again under other conditions, none of which may make it wrong."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from tensorfuzz.guards.arena import BAND_BYTES, HIGH_POISON, LOW_POISON, NAN_POISON, counted
from tensorfuzz.guards.triton.schedule import ORDERS
from tensorfuzz.guards.triton.watch import OVERFLOW
from tensorfuzz.workers.attempt import Attempt
from tensorfuzz.workers.wire import unpack

Message = dict[str, Any]
# No rerun starts after so many CPU seconds, which keeps a call within a worker's patience.
_SECONDS = 2.5
# A call with more bytes than this gets one other poison, and not two.
_SMALL_BYTES = 2**15
_RESIZED = re.compile("storage that is not resizable|does not own its data")
_SIDES = {"after": "past the end", "before": "before the start"}
_UNGUARDED = "The function resizes what it allocates, so that had no guard bands."
_UNWATCHED = "Some pointers came from no one argument, so their accesses were not watched."
INTERPRETED = "Triton's kernels ran in its interpreter, and not on a GPU."
_CUT_SHORT = "Some slow calls were not repeated with every configuration, order and poison."


class Examination:
    """One call with its reruns. `run` makes the call within an attempt, and gives its reply."""

    def __init__(
        self, run: Callable[[Attempt], Message], runtime: Mapping[str, Any], call: Message
    ) -> None:
        self._run, self._runtime, self._call = run, runtime, call
        self._always: dict[str, Any] = {}
        self._remarks: list[str] = []
        self._end = time.process_time() + _SECONDS

    def reply(self) -> Message:
        first, reply = self._try()
        if "raised" in reply and _RESIZED.search(reply["raised"][1]):
            self._always, self._remarks = {"resizes": True}, [_UNGUARDED]
            first, reply = self._try()
        if first.watch:
            self._remarks += [INTERPRETED] + [_UNWATCHED] * bool(first.watch.unwatched)
        reruns: list[Message] = []
        if self._call["guard"]["thorough"]:
            try:
                # What comes before the time is up is kept.
                reruns.extend(self._reruns(first, reply))
            except TimeoutError:
                self._remarks.append(_CUT_SHORT)
        reply["observed"] |= {"reruns": reruns, "remarks": self._remarks}
        return reply

    def _try(self, **conditions: Any) -> tuple[Attempt, Message]:
        if conditions and time.process_time() > self._end:
            raise TimeoutError
        attempt = Attempt(self._runtime, self._call["guard"], **self._always, **conditions)
        reply = self._run(attempt)
        return attempt, reply | {"observed": attempt.seen()}

    def _reruns(self, first: Attempt, reply: Message) -> Iterator[Message]:
        """Those whose reply is unlike the first. Each has words for how it was made."""
        for config in range(1, first.configs):
            if not _is_alike(other := self._try(config=config)[1], reply):
                yield other
        if "raised" in reply or reply["observed"]["faults"]:
            return
        if first.watch and first.watch.shared:
            for order, words in ORDERS.items():
                other = self._try(order=order)[1]
                if "raised" not in other and not _is_alike(other, reply):
                    yield _worded(other, f"{words}. They share {first.watch.shared}")
        # The interpreter is slow. Its watch misses only unfilled memory, which a NaN gives away.
        if not first.watch or first.watch.unwatched or _may_hold_poison(reply):
            yield from self._with_other_poison(first, reply)
        operands = (*self._call["inputs"], *self._call["upstream"])
        if first.watch and any(operand and operand[1] for operand in operands):
            other = self._try(spread=True)[1]
            if overflow := other["observed"]["faults"].get(OVERFLOW):
                yield reply | {"observed": other["observed"] | {"faults": {OVERFLOW: overflow}}}

    def _with_other_poison(self, first: Attempt, reply: Message) -> Iterator[Message]:
        is_small = sum(block.size for block in first.guard.arena.blocks) <= _SMALL_BYTES
        for poison in (HIGH_POISON, LOW_POISON)[: 1 + is_small]:
            other = self._try(poison=poison)[1]
            if "raised" in other:
                continue
            # Its poison between the elements of a view is no write by the call.
            other |= {"mutated": reply["mutated"], "strayed": reply["strayed"]}
            if other["observed"]["faults"]:
                yield other
            elif (place := _difference(reply, other)) is None:
                continue
            elif not (
                _difference(reply, self._try()[1])
                or _difference(other, self._try(poison=poison)[1])
            ):
                self._end += _SECONDS
                yield _worded(other, *self._source(first, poison, other, place), place)
            # A result that differs without the poison is random, or comes from earlier calls.
            return

    def _source(
        self, first: Attempt, poison: int, poisoned: Message, place: tuple
    ) -> tuple[str, str]:
        """Words and a symptom for the memory that a result depends on."""
        clean = self._try(poison=0)[1]
        if _is_poison(poisoned, place, poison) and _is_poison(clean, place, 0):
            unfilled = "was never written", "never written"
        else:
            unfilled = "depends on memory that was never filled", "a read of unfilled memory"
        poison = poison if _difference(clean, poisoned) else NAN_POISON

        def shows(only: Any) -> bool:
            return _difference(clean, self._try(poison=poison, only=only)[1]) is not None

        if shows("inside"):
            return unfilled
        for number, block in enumerate(first.guard.arena.blocks):
            length = BAND_BYTES // block.itemsize
            if block in first.guard.gaps and shows((number, "between", length)):
                words = f"depends on memory between the elements of {block.name}"
                return words, "a read between elements"
            for side, where in _SIDES.items():
                if shows((number, side, length)):
                    distance = _least(lambda n, at=(number, side): shows((*at, n)), length)
                    words = f"depends on memory {counted(distance)} {where} of {block.name}"
                    return words, f"a read {where}"
        return unfilled


def _least(holds: Callable[..., bool], most: int) -> int:
    """The least count for which something holds that holds for `most`. It is usually 1."""
    low, high = (0, 1) if holds(1) else (1, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _worded(reply: Message, words: str, symptom: str = "", place: tuple = ()) -> Message:
    reply["observed"] |= {"words": words, "symptom": symptom, "place": place}
    return reply


def _is_alike(one: Message, other: Message) -> bool:
    parts = ("raised", "outputs", "derivatives", "mutated")
    same_faults = one["observed"]["faults"].keys() == other["observed"]["faults"].keys()
    return same_faults and all(one.get(part) == other.get(part) for part in parts)


def _difference(one: Message, other: Message) -> tuple | None:
    """The first element that differs, as ("outputs" or "derivatives", position, flat index)."""
    if "raised" in one or "raised" in other:
        return None if "raised" in one and "raised" in other else ("outputs", 0, 0)
    for part in ("outputs", "derivatives"):
        for position, (a, b) in enumerate(zip(one[part], other[part])):
            if a and b and a != b:
                if a[:3] != b[:3]:
                    return part, position, 0
                x, y = unpack(a), unpack(b)
                if len(found := np.flatnonzero((x != y) & ((x == x) | (y == y)))):
                    return part, position, int(found[0])
    return None


def _is_poison(reply: Message, place: tuple, poison: int) -> bool:
    """By its two highest bytes, since bfloat16 travels as float32."""
    if "raised" in reply:
        return False
    element = unpack(reply[place[0]][place[1]]).ravel()[place[2] : place[2] + 1]
    return set(element.tobytes()[-2:]) == {poison}


def _may_hold_poison(reply: Message) -> bool:
    results = (unpack(packed) for packed in (*reply["outputs"], *reply["derivatives"]) if packed)
    return any(values.dtype.kind != "f" or np.isnan(values).any() for values in results)
