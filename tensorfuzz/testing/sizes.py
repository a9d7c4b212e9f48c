"""The shapes that a user's function gets: as large as its reference affords, and as listed."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hypothesis import strategies as st

from tensorfuzz_strategies.numerics import Shape
from tensorfuzz_strategies.shapes import MAX_ELEMENTS
from tensorfuzz_strategies.signatures import Dim, DimRule, Signature, SignatureShapes

# How long a dim gets unless the user sets a maximum, and how long if the reference is slow in it.
_LONGEST, _LONGEST_IF_SLOW = 8193, 300
_PROBE_LENGTH = 1024
# By the elements of its smallest call, a listed size is drawn as any other, then in one draw of 8,
# then in one of 64, and then not at all.
_USUAL, _LARGE, _LARGEST = 6000, 2**18, 2**22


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
        for dim, rule in self._rules.items():
            if isinstance(rule, Dim) and rule.max is None:
                slow = is_slow((), {dim: rule.nearest(_PROBE_LENGTH)})
                longest = _LONGEST_IF_SLOW if slow else _LONGEST
                self._rules[dim] = replace(rule, max=max(longest, 4 * rule.smallest))
        slow = signature.batched and is_slow((_PROBE_LENGTH,), {})
        self._longest_batch = _LONGEST_IF_SLOW if slow else None
        # The listed sizes that are never drawn, and why.
        self.left_out: dict[tuple[str, int], str] = {}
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
        signature = self._signature
        sizes = signature.smallest | {dim: size}
        groups = signature.inputs + signature.outputs
        return max(math.prod(signature.shape(dims, (), sizes)) for dims in groups)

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
        ]
