"""The shapes that a user's function gets: as large as its reference affords, and as listed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hypothesis import strategies as st

from tensorfuzz_strategies.numerics import Shape
from tensorfuzz_strategies.shapes import MAX_ELEMENTS
from tensorfuzz_strategies.signatures import BATCH, Dim, DimRule, Signature, SignatureShapes, halved
from tensorfuzz_strategies.terms import names_in

# How long a dim gets unless the user sets a maximum, and how long if the reference is slow in it.
_LONGEST, _LONGEST_IF_SLOW = 8193, 300
_PROBE_LENGTH = 1024
# By the elements of its smallest call, a listed size is drawn as any other, then in one draw of 8,
# then in one of 64, and then not at all.
_USUAL, _LARGE, _LARGEST = 6000, 2**18, 2**22
# Beyond the 16 bits of an index, and beyond the limit of a GPU's grid.
_HUGE = 65537
# Hidden sizes of common models, with enough rows for several blocks.
_WIDTHS = ((768, 67), (1024, 65), (2048, 33), (4096, 17))
# The most elements that an example's own shape is tried with.
_EXAMPLE = 2**20


class Extent(NamedTuple):
    """The batch dims of a call, and the size of each named dim."""

    batch: Shape
    sizes: dict[str, int]


def listed_sizes(signature: Signature) -> list[tuple[str, int]]:
    """A range is a rule, as a `Dim` is, and lists nothing."""
    return [
        (dim, size)
        for dim, rule in signature.rules.items()
        if isinstance(rule, Sequence) and not isinstance(rule, range)
        for size in sorted(set(rule))
    ]


class Sizes:
    def __init__(
        self, signature: Signature, is_slow: Callable[[Shape, dict[str, int]], bool]
    ) -> None:
        """`is_slow` times the reference: a signature does not show work that grows as a square."""
        self._signature, self._rules = signature, dict(signature.rules)
        self.smallest = Extent((), signature.smallest)
        # The dims that have no limit, and in which the reference is quick.
        self._unlimited: list[str] = []
        for dim, rule in self._rules.items():
            if isinstance(rule, Dim) and rule.max is None:
                slow = is_slow((), {dim: rule.nearest(_PROBE_LENGTH)})
                self._unlimited += [dim] * (not slow)
                longest = _LONGEST_IF_SLOW if slow else _LONGEST
                self._rules[dim] = replace(rule, max=max(longest, 4 * rule.smallest))
        slow = signature.batched and is_slow((_PROBE_LENGTH,), {})
        self._unlimited += [BATCH] * (signature.batched and not slow)
        self._longest_batch = _LONGEST_IF_SLOW if slow else None
        # The listed sizes that are never drawn, and why.
        self.left_out: dict[tuple[str, int], str] = {}
        self._reduced: dict[str, None] = {}
        large: list[tuple[str, int]] = []
        for dim, size in listed_sizes(signature):
            elements = self._elements(dim, size)
            if size == signature.smallest[dim] or elements <= _USUAL:
                continue
            if elements > _LARGEST:
                self.left_out[dim, size] = f"it takes a tensor of {elements:,} elements"
            elif elements > MAX_ELEMENTS and is_slow((), {dim: _PROBE_LENGTH}):
                self.left_out[dim, size] = "the reference is too slow for it"
            else:
                large.append((dim, size))
        self.shapes = self._mixed(large)
        # For each dim that may have one, a size beyond the block of most kernels.
        self.long = {
            dim: size
            for dim, rule in self._rules.items()
            if isinstance(rule, Dim) and (size := rule.nearest(_PROBE_LENGTH + 1)) > _PROBE_LENGTH
            if self._elements(dim, size) <= MAX_ELEMENTS
        }

    def _elements(self, dim: str, size: int) -> int:
        return self._signature.elements((), self.smallest.sizes | {dim: size})

    def _with(self, lengths: Mapping[str, int]) -> Extent:
        """The smallest extent, but for some dims that are as near these lengths as they can be."""
        rules = self._signature.rules
        sizes = {
            d: r.nearest(lengths[d])
            for d, r in rules.items()
            if d in lengths and isinstance(r, Dim)
        }
        return Extent((lengths[BATCH],) if BATCH in lengths else (), self.smallest.sizes | sizes)

    def large(self, examples: Sequence[Extent]) -> dict[str, list[Extent]]:
        """Calls that are too large to draw often, by name, each with the extents that will do."""
        found = {
            f"{'a batch' if dim == BATCH else dim} above 65,536": [self._with({dim: _HUGE})]
            for dim in self._unlimited
        }
        names = [name for dim in self._signature.inputs[0] for name in _names(dim)]
        rows = [name for name in names[:-1] if name in self._unlimited] or names[:1]
        if rows:
            widths = _WIDTHS if names[-1] in self._unlimited and names[-1] != rows[-1] else ()
            found["a model's width"] = [self._with({names[-1]: w, rows[-1]: n}) for w, n in widths]
        found = {
            name: [extent for extent in extents if self._signature.elements(*extent) <= _LARGE]
            for name, extents in found.items()
        }
        for extent in examples:
            fitted: Extent | None = extent
            while fitted and self._signature.elements(*fitted) > _EXAMPLE:
                fitted = self.halved(fitted, lambda smaller: 0)
            shape = self._signature.shape(self._signature.inputs[0], *extent)
            name = f"the example of shape {list(shape)}"
            if fitted != extent:
                self._reduced[name] = None
            found[name] = [fitted] if fitted else []
        return {name: extents for name, extents in found.items() if extents}

    def halved(self, extent: Extent, cost: Callable[[Extent], float]) -> Extent | None:
        """The cheapest extent with one dim at half its size; of equals, with the first dim."""
        batch, sizes = extent
        options = [
            Extent((*batch[:k], n // 2, *batch[k + 1 :]), sizes)
            for k, n in enumerate(batch)
            if n > 1
        ]
        for dim, size in sizes.items():
            if 0 < (half := halved(self._signature.rules[dim], size)) < size:
                options.append(Extent(batch, sizes | {dim: half}))
        return min(options, key=cost, default=None)

    def with_rules(self, pinned: Mapping[str, DimRule]) -> st.SearchStrategy[SignatureShapes]:
        rules = {**self._rules, **pinned}
        largest = max([MAX_ELEMENTS, *(r.max or 0 for r in rules.values() if isinstance(r, Dim))])
        return Signature(self._signature.text, rules).shapes(largest, self._longest_batch)

    def _mixed(self, large: list[tuple[str, int]]) -> st.SearchStrategy[SignatureShapes]:
        """A signature's own strategy trades a large listed size for a smaller one."""
        usual = self.with_rules({})
        if not large:
            return usual
        pinned = [
            self.with_rules({dim: size})
            for dim, size in large
            for _ in range(8 if self._elements(dim, size) <= _LARGE else 1)
        ]
        return st.sampled_from([usual] * (63 * len(large)) + pinned).flatmap(lambda shapes: shapes)

    def caveats(self) -> list[str]:
        return [
            f'{dim}={size} was not drawn: {why}. To insist, give dims={{"{dim}": {size}}}.'
            for (dim, size), why in self.left_out.items()
        ] + [f"For its size, {name} was tried with fewer rows." for name in self._reduced]


def _names(dim: str) -> Sequence[str]:
    return [BATCH] if dim == BATCH else names_in(dim)
