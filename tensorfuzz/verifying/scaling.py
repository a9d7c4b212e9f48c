"""Smaller sizes for a problem. Each is reached from the given one by steps that keep it valid."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import psutil

from tensorfuzz.model.errors import UsageError
from tensorfuzz.verifying.measuring import Measure, measure
from tensorfuzz.verifying.problem import Problem, Values

# By the elements of its largest tensor: a small size, a large one, the most at which the given
# size is tried too, and the most that a problem may have once it is as small as it gets.
_SMALL, _LARGE, _GIVEN, _MOST = 2**10, 2**16, 2**19, 2**23
# A constructor argument up to this is a setting, such as a stride, that a kernel may be built for.
_SETTING = 8
# The same where it only shapes weights, as the side of a convolution's kernel does.
_WINDOW = 12
# A group keeps so many channels, since a norm of one or two hides nearly any fault.
_IN_A_GROUP = 4
# The judge holds an element in float64 several times over, and once more for each rounded run.
_BYTES_AN_ELEMENT = 120


class TooLarge(Exception):
    """The problem has no size at which it can be judged."""


@dataclass(frozen=True)
class Size:
    values: Values
    measure: Measure = field(compare=False)


class Scaler:
    """Raises UsageError if the problem fails at its given size."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._measured = problem, dict[Values, Measure]()
        self.given = Size(problem.given, measure(problem, problem.given))
        if self.given.measure.error is not None:
            raise problem.fault(self.given.measure.error)
        if not self.given.measure.inputs:
            raise UsageError(f"In the problem {problem.path}, get_inputs() gives no tensor.")
        # By its number: the least value of each constant that is a size.
        self._least: dict[int, int] = {}
        # The constants that the constructor is given, and those that the model reads by name.
        self._arguments: set[int] = set()
        self._built_in: set[int] = set()
        self._batches: list[int] = []
        for number in range(len(problem.given)):
            self._classify(number)
        # For a constant that shapes nothing, such as a bound on indices: the sizes that it equals.
        self._leaders = {
            number: leaders
            for number in range(len(problem.given))
            if (leaders := self._leaders_of(number))
        }
        # For a size that must be a multiple of a setting, such as a number of groups: that setting.
        self._divisors = {
            number: divisor
            for number in self._least.keys() & self._arguments
            if (divisor := self._divisor_of(number)) is not None
        }

    def _classify(self, number: int) -> None:
        value, given = self.given.values[number], self.given.measure
        doubled = measure(
            self._problem, _with(self.given.values, {number: 2 * value}), forward=False
        )
        if not doubled.inputs:
            # The inputs must change together, which a later step can see to.
            self._least |= {number: 2} if value > _SETTING else {}
            return
        is_argument, in_inputs = (
            doubled.arguments != given.arguments,
            doubled.inputs != given.inputs,
        )
        self._arguments |= {number} if is_argument else set()
        self._built_in |= {number} if doubled.globals != given.globals else set()
        if in_inputs and not is_argument and value > 3:
            self._least[number] = 2
            self._batches += [number] * (doubled.inputs[0][:1] != given.inputs[0][:1])
        elif value > _SETTING if in_inputs else value > _WINDOW and doubled.weights > given.weights:
            self._least[number] = _IN_A_GROUP

    def _leaders_of(self, number: int) -> list[int]:
        values = self.given.values
        if number in self._least or number in self._built_in or values[number] <= _WINDOW:
            return []
        sizes = self._least.keys() & self._arguments if number in self._arguments else self._least
        return [other for other in sizes if values[other] == values[number]]

    def _divisor_of(self, number: int) -> int | None:
        values = self.given.values
        settings = sorted(self._arguments - {*self._least, *self._leaders}, key=values.__getitem__)
        divisors = [other for other in settings if values[number] % values[other] == 0]

        def takes(step: int) -> bool:
            # Equal sizes, such as a convolution's channels in and out, may need to stay so.
            equal = [n for n in self._least if values[n] == values[number]]
            changes = ({n: values[n] + step for n in group} for group in ([number], equal))
            return any(self._size(_with(values, change), False) for change in changes)

        if not divisors or takes(1):
            return None
        return next((other for other in divisors if takes(values[other])), None)

    def _size(self, values: Values, real: bool) -> Size | None:
        """None if the problem refuses these values, or if they leave an axis with one element."""
        follow = {n: min(values[m] for m in leaders) for n, leaders in self._leaders.items()}
        if (values := _with(values, follow)) not in self._measured:
            self._measured[values] = measure(self._problem, values, real)
        seen, given = self._measured[values], self.given.measure
        is_flatter = given.is_complete and not seen.flat_axes <= given.flat_axes
        return None if seen.error is not None or is_flatter else Size(values, seen)

    def _changed(self, size: Size, changes: dict[int, int]) -> Size | None:
        values, given = list(_with(size.values, changes)), self.given.values
        if not all(self._least[n] <= value <= given[n] for n, value in changes.items()):
            return None
        for number, divisor in self._divisors.items():
            least = min(_IN_A_GROUP, given[number] // given[divisor])
            while values[number] < least * values[divisor]:
                if values[divisor] <= _SETTING or values[divisor] % 2:
                    return None
                values[divisor] //= 2
        return self._size(tuple(values), size.measure.largest <= _LARGE)

    def _moved(self, size: Size, number: int, value: int) -> Size | None:
        """With this value for one size, and if need be with others in proportion."""
        old, given = size.values, self.given.values
        others = [n for n in self._least if n != number]
        equal = [n for n in others if given[n] == given[number]]
        for group in [[], equal, *([n] for n in others), others]:
            if value == old[number] // 2 or all(old[n] * value % old[number] == 0 for n in group):
                changes = {n: old[n] * value // old[number] for n in group} | {number: value}
                if (moved := self._changed(size, changes)) is not None:
                    return moved
        return None

    def _descent(self) -> list[Size]:
        """Ever smaller sizes. The longest dim stays the longest for as long as it can."""
        path, given = [self.given], self.given.values
        free = [n for n in self._least if given[n] >= 2 * self._least[n]]
        while free:
            size = path[-1]
            share = {n: math.log(size.values[n]) / math.log(given[n]) for n in free}
            number = max(free, key=share.__getitem__)
            smaller = None
            if size.measure.largest > 2**8 * _LARGE:
                # Far from the end, halving many at once saves time.
                many = [n for n in free if share[n] > share[number] - 0.15 and size.values[n] > 32]
                smaller = many and self._changed(size, {n: size.values[n] // 2 for n in many})
            if smaller := smaller or self._moved(size, number, size.values[number] // 2):
                path.append(smaller)
            else:
                free.remove(number)
        return path

    def _uneven(self, size: Size, numbers: list[int]) -> Size:
        """With these sizes odd where they can be, and unlike the others."""
        for number in numbers:
            unit = size.values[self._divisors[number]] if number in self._divisors else 1
            value, taken = size.values[number], {size.values[n] for n in self._least if n != number}
            near = [(value // unit | 1) + step for step in (0, -2, 2, 4, 6)]
            wanted = [unit * count for count in near if count > 1]
            wanted = [*(v for v in wanted if v not in taken), value * 3 // 2, value * 3 // 4]
            moved = (self._moved(size, number, v) for v in wanted)
            size = next(filter(None, moved), size)
        return size

    def _long(self, size: Size, number: int) -> Size:
        """With one size as long as a large call allows, and no multiple of a block."""
        most = max(_LARGE, min(8 * size.measure.largest, 4 * _LARGE))
        while size.values[number] < (given := self.given.values[number]):
            longer = self._moved(size, number, min(2 * size.values[number], given))
            if longer is None or longer.measure.largest > most:
                break
            size = longer
        return self._uneven(size, [number])

    def sizes(self) -> list[Size]:
        """A small size, the same with odd dims, and then larger ones. Raises TooLarge."""
        # A candidate cannot know that a constant which its model reads by name has changed.
        every = self._least
        self._least = {n: least for n, least in every.items() if n not in self._built_in}
        path = self._descent()
        if path[-1].measure.largest > _GIVEN and self._least != every:
            self._least = every
            path = self._descent()
        if (least := path[-1].measure.largest) > _MOST:
            raise TooLarge(
                f"the problem cannot be made small: a tensor keeps {least:,} elements. Sizes must "
                "be integer constants, at module level or in get_inputs and get_init_inputs"
            )
        small, large = (
            next((size for size in path if size.measure.largest <= most), path[-1])
            for most in (_SMALL, _LARGE)
        )
        numbers = list(self._least)
        base = self._uneven(path[-1], numbers)
        larger = [large, self._uneven(large, numbers), *(self._long(base, n) for n in numbers)]
        larger += [self.given] * (self.given.measure.largest <= _GIVEN)
        larger.sort(key=lambda size: size.measure.largest)
        wanted = dict.fromkeys([small, self._uneven(small, numbers), *larger])
        # The meta device sees no values, and so accepts an index out of range.
        errors = {size: measure(self._problem, size.values, real=True).error for size in wanted}
        if (error := errors.get(self.given)) is not None:
            raise self._problem.fault(error)
        if all(error is not None for error in errors.values()):
            raise TooLarge(f"the problem cannot be made small: it then raises {errors[small]!r}")
        return [size for size, error in errors.items() if error is None]

    def nearest_given(self) -> Size:
        """The given size; with a smaller batch if memory is short. Raises TooLarge."""
        room = min(psutil.virtual_memory().available // _BYTES_AN_ELEMENT, 2**27)
        if _elements(size := self.given) > room:
            # Once the batch is not the given one, nothing is gained by a large one.
            for size in self._smaller_batches():
                if _elements(size) <= _MOST:
                    break
        if _elements(size) <= room:
            return size
        raise TooLarge(
            f"the given shape has a tensor of {self.given.measure.largest:,} elements, and does "
            "not fit in memory in float64 even with a small batch"
        )

    def _smaller_batches(self) -> Iterator[Size]:
        size = self.given
        for number in (n for n in self._batches if n not in self._built_in):
            while smaller := self._changed(size, {number: size.values[number] // 2}):
                yield (size := smaller)


def _elements(size: Size) -> int:
    return sum(map(math.prod, size.measure.inputs)) + size.measure.weights + size.measure.computed


def _with(values: Values, changes: dict[int, int]) -> Values:
    return tuple(changes.get(number, value) for number, value in enumerate(values))
