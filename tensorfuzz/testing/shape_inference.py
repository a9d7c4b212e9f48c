"""From the shapes of an example to a signature, by asking the reference which others it takes."""

from __future__ import annotations

import itertools
import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from tensorfuzz.testing.probing import Axis, Probe
from tensorfuzz_strategies.terms import names_in, size_of

Group = tuple[Axis, ...]
_MOST_SUBSETS = 48
# More query heads than this to a key head are likelier a fixed block size.
_LARGEST_GROUP = 16


class ShapeInference:
    """Gives each axis of the tensors `names` a term. An axis that cannot vary keeps its size.

    The reference takes no notice of the `ignored` tensors, so they go with others of their size.
    """

    def __init__(self, probe: Probe, names: Sequence[str], ignored: Collection[str]) -> None:
        self._probe, self._names, self._ignored = probe, names, ignored
        self._example = {
            (name, axis): side
            for name in names
            for axis, side in enumerate(probe.example[name].shape)
        }
        self.terms = {axis: str(side) for axis, side in self._example.items()}
        # Small sizes that the reference takes, all different. Further questions start from them.
        self._sizes: dict[str, int] = {}
        self._numbers = itertools.count()
        groups = self._groups()
        groups = [group for group in groups if not self._counts_sequences(group, groups)]
        stuck = [rest for group in groups if self._is_fixed(group) and (rest := self._free(group))]
        self._relate([group for group in stuck if self._size(group) > 1])
        self._rename()

    def _size(self, group: Group) -> int:
        return self._example[group[0]]

    def _is_fixed(self, group: Group) -> bool:
        return self.terms[group[0]].isdecimal()

    def _groups(self) -> list[Group]:
        """Axes of equal size, smallest first. A 1 may be broadcast, so only a batch of 1 varies."""
        by_size: defaultdict[int, list[Axis]] = defaultdict(list)
        is_packed = any(given.offsets for given in self._probe.inputs.values())
        has_batch = not is_packed and self._example.get((self._names[0], 0)) == 1
        for (name, axis), side in self._example.items():
            if side > 1 or (side == 1 and has_batch and axis == 0 and self._rank(name) > 1):
                by_size[side].append((name, axis))
        return [tuple(by_size[side]) for side in sorted(by_size)]

    def _rank(self, name: str) -> int:
        return self._probe.example[name].ndim

    def small(
        self, terms: Mapping[Axis, str] = {}, sizes: Mapping[str, int] = {}
    ) -> dict[Axis, int]:
        """The size of each axis in a small call, with changes to some terms and sizes."""
        known = {**self._sizes, **sizes}
        return {axis: size_of(term, known) for axis, term in {**self.terms, **terms}.items()}

    def _takes(self, terms: Mapping[Axis, str], sizes: Mapping[str, int] = {}) -> bool:
        return self._probe.outputs(self._probe.resized(self.small(terms, sizes))) is not None

    def _adopts(self, pattern: Mapping[Group, str]) -> bool:
        """Takes on terms in the new names P and Q, if the reference accepts them at two sizes."""
        fresh = {letter: f"n{next(self._numbers)}" for letter in "PQ"}
        terms = {
            axis: re.sub("[PQ]", lambda match: fresh[match[0]], term)
            for group, term in pattern.items()
            for axis in group
        }
        used = list(dict.fromkeys(name for term in terms.values() for name in names_in(term)))
        used = [name for name in used if name not in self._sizes]
        spare = (size for size in itertools.count(5) if size not in self._sizes.values())
        first = dict(zip(used, spare))
        if not (self._takes(terms, first) and self._takes(terms, dict(zip(used, (3, 2))))):
            return False
        self.terms |= terms
        self._sizes |= first
        return True

    def _counts_sequences(self, group: Group, groups: list[Group]) -> bool:
        """Offsets are one more than the sequences, which other tensors may count."""
        offsets = tuple(
            axis for axis in group if getattr(self._probe.inputs.get(axis[0]), "offsets", 0)
        )
        if not offsets:
            return False
        counts = [other for other in groups if self._size(other) == self._size(group) - 1]
        if not (counts and self._adopts({offsets: "P+1", counts[0]: "P"})):
            self._adopts({offsets: "P+1"})
        rest = tuple(axis for axis in group if axis not in offsets)
        groups += [rest] * bool(rest)
        return True

    def _free(self, group: Group) -> Group:
        """Names the parts of a group that can vary by themselves, and gives what is left."""
        is_free = self._adopts({group: "P"}) or self._adopts_with_minimum(group)
        if self._size(group) == 1:
            return ()
        rest = group
        for units in (self._alike, self._singly):
            while part := self._separable(units(rest)):
                rest = tuple(axis for axis in rest if axis not in part)
        return () if is_free else rest

    def _alike(self, group: Group) -> list[Group]:
        """Axes in one place of tensors of one rank stay together, as those of q, k and v do."""
        units: defaultdict[object, list[Axis]] = defaultdict(list)
        for name, axis in group:
            units[self._rank(name), axis].append((name, axis))
        return list(map(tuple, units.values()))

    def _singly(self, group: Group) -> list[Group]:
        """Each axis by itself, if two of one tensor are in the group, as is usually by chance."""
        inputs = self._probe.inputs
        names = [name for name, _ in group if not (name in inputs and inputs[name].mask)]
        return [(axis,) for axis in group if len(set(names)) < len(names)]

    def _separable(self, units: list[Group]) -> Group:
        subsets = (itertools.combinations(units, count) for count in range(1, len(units)))
        for subset in itertools.islice(itertools.chain(*subsets), _MOST_SUBSETS):
            part = sum(subset, ())
            rest = [axis for unit in units for axis in unit if axis not in part]
            is_heeded = all(any(n not in self._ignored for n, _ in axes) for axes in (part, rest))
            if is_heeded and self._adopts({part: "P"}):
                return part
        return ()

    def _adopts_with_minimum(self, group: Group) -> bool:
        """For a dim that must reach a number or another dim, as a table of positions must."""
        low, high = 1, self._size(group)
        if not all(self._takes(dict.fromkeys(group, str(high + more))) for more in (1, 2)):
            return False
        while high - low > 1:
            middle = (low + high) // 2
            takes = self._takes(dict.fromkeys(group, str(middle)))
            low, high = (low, middle) if takes else (middle, high)
        others = [f"{name}+P" for name, size in self._sizes.items() if size == high]
        return any(self._adopts({group: term}) for term in (*others, f"P+{high - 1}"))

    def _relate(self, stuck: list[Group]) -> None:
        """For groups that only vary together, or in steps."""
        for pattern in self._patterns(stuck):
            if all(map(self._is_fixed, pattern)):
                self._adopts(pattern)

    def _patterns(self, stuck: list[Group]) -> Iterator[dict[Group, str]]:
        size = self._size
        for a, b, c in itertools.combinations(stuck, 3):
            yield from [{a: "P", b: "Q", c: "P*Q"}] * (size(a) * size(b) == size(c))
            yield from [{a: "P", b: "Q", c: "P+Q"}] * (size(a) + size(b) == size(c))
        for a, b in itertools.combinations(stuck, 2):
            ratio, remainder = divmod(size(b), size(a))
            is_inner = all(axis < self._rank(name) - 1 for name, axis in a + b)
            if is_inner and not remainder and ratio <= _LARGEST_GROUP:
                yield {a: "P", b: "P*Q"}
            yield from [{a: "P", b: "P+1"}] * (size(b) == size(a) + 1)
        for position, base in enumerate(stuck):
            multiples = [group for group in stuck[position + 1 :] if size(group) % size(base) == 0]
            for others in dict.fromkeys([tuple(multiples), *zip(multiples), ()]):
                for unit in (n for n in range(size(base), 0, -1) if size(base) % n == 0):
                    factors = {group: size(group) // unit for group in (base, *others)}
                    yield {g: "P" if n == 1 else f"{n}*P" for g, n in factors.items()}

    def _rename(self) -> None:
        """To letters, in the order in which they appear."""
        old = dict.fromkeys(name for term in self.terms.values() for name in names_in(term))
        new = dict(zip(old, _letters()))
        self.terms = {
            axis: re.sub(r"n\d+", lambda match: new[match[0]], term)
            for axis, term in self.terms.items()
        }
        self._sizes = {new[name]: self._sizes[name] for name in old}

    def minimums(self) -> dict[str, int]:
        """For the dims that cannot be 1, as a batch in training cannot for a batch norm."""
        refused = [name for name in self._sizes if not self._takes({}, {name: 1})]
        return {name: 2 if self._takes({}, {name: 2}) else 3 for name in refused}

    def signature(self, finals: int) -> str:
        """The reference's last `finals` outputs are inputs, and are left out."""
        inputs = [[self.terms[n, axis] for axis in range(self._rank(n))] for n in self._names]
        halves = (inputs, self._outputs(finals))
        return "->".join(",".join(f"({','.join(dims)})" for dims in half) for half in halves)

    def _outputs(self, finals: int) -> list[list[str]]:
        """Empty where the outputs' ranks depend on the sizes."""
        points = [self._sizes, {name: 2 * size + 1 for name, size in self._sizes.items()}]
        runs = [self._probe.outputs(self._probe.resized(self.small({}, p))) for p in points]
        first, second = ([y.shape for y in (run or [])[: len(run or []) - finals]] for run in runs)
        if list(map(len, first)) != list(map(len, second)):
            return []
        known = [*self._sizes, *self.terms.values()]
        unknown = (letter for letter in _letters() if letter not in self._sizes)

        def term(*sides: int) -> str:
            fits = (t for t in known if tuple(size_of(t, point) for point in points) == sides)
            return next(fits, None) or (str(sides[0]) if len(set(sides)) == 1 else next(unknown))

        return [list(map(term, one, other)) for one, other in zip(first, second)]


def _letters() -> Iterator[str]:
    return itertools.chain(string.ascii_lowercase, (f"d{n}" for n in itertools.count()))
