"""Shapes drawn from a gufunc signature such as "(...,m,k),(k,n)->(...,m,n)"."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from .numerics import Shape
from .shapes import MAX_ELEMENTS, fit, sides
from .terms import is_term, names_in, size_of, solve
from .validation import check_names

BATCH = "..."
_GROUP = r"\(([^()]*)\)"
_GROUPS = re.compile(rf"{_GROUP}(?:,{_GROUP})*")
_USUAL_ELEMENTS = 6000
_TILED_ELEMENTS = 20_000
_TILED_SIDES = st.sampled_from([17, 33, 33, 35, 40, 64, 65, 65, 70, 129, 130])
_NOW_AND_THEN = st.sampled_from([False] * 7 + [True])
_BATCH_RANKS = st.sampled_from([0, 0, 1, 1, 1, 1, 2, 2, 2, 3])

Dims = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Dim:
    """The sizes that a named dim may take."""

    min: int = 1
    max: int | None = None
    multiple_of: int = 1

    def __post_init__(self) -> None:
        if self.min < 0 or self.multiple_of < 1 or not self.allows(self.smallest):
            raise InvalidArgument(f"No size satisfies {self!r}")

    @property
    def smallest(self) -> int:
        return -(-self.min // self.multiple_of) * self.multiple_of

    def allows(self, size: int) -> bool:
        in_range = self.min <= size and (self.max is None or size <= self.max)
        return in_range and size % self.multiple_of == 0

    def nearest(self, size: int) -> int:
        """The allowed size at or just above `size`, or else the largest one."""
        size = max(self.smallest, -(-size // self.multiple_of) * self.multiple_of)
        return size if self.allows(size) else (self.max or 0) // self.multiple_of * self.multiple_of


DimRule = Dim | int | Sequence[int]


def _allows(rule: DimRule, size: int) -> bool:
    if isinstance(rule, Dim):
        return rule.allows(size)
    return size == rule if isinstance(rule, int) else size in rule


def _sizes(rule: DimRule) -> st.SearchStrategy[int]:
    if isinstance(rule, Dim):
        return sides(min_side=rule.min, max_side=rule.max).map(rule.nearest)
    return st.just(rule) if isinstance(rule, int) else st.sampled_from(sorted(rule))


def halved(rule: DimRule, size: int) -> int:
    if isinstance(rule, Dim):
        return min(size, rule.nearest(size // 2))
    smaller = [] if isinstance(rule, int) else [other for other in rule if other < size]
    return max(smaller, default=size)


class SignatureShapes(NamedTuple):
    input_shapes: tuple[Shape, ...]
    batch: Shape
    sizes: dict[str, int]


class Signature:
    """A parsed signature, with the rules for its named dims."""

    def __init__(self, text: str, dims: Mapping[str, DimRule] | None = None) -> None:
        # A space between two dims stands for a comma, as in einops.
        commas = re.sub(r"(?<=[\w.)])\s+(?=[\w.(])", ",", text)
        halves = re.sub(r"\s", "", commas).split("->")
        # A function that works in place may have no outputs.
        if (
            len(halves) != 2
            or not halves[0]
            or not all(map(_GROUPS.fullmatch, filter(None, halves)))
        ):
            raise InvalidArgument(f"{text!r} is not a signature like '(...,d),(d)->(...,d)'")
        self.text = text
        self.inputs, self.outputs = (
            tuple(self._dims(group) for group in re.findall(_GROUP, half)) for half in halves
        )
        terms = [dim for group in self.inputs for dim in group if dim != BATCH]
        if negative := [term for term in terms if "-" in term]:
            raise InvalidArgument(
                f"In {text!r}, {negative[0]!r} may be negative. Give an input's smaller dim the "
                "name, and add to it for the larger, as in '(n),(n+1)'"
            )
        names = dict.fromkeys(name for term in terms for name in names_in(term))
        if dims:
            check_names("dim", dims, names)
        self.rules: dict[str, DimRule] = {name: (dims or {}).get(name, Dim()) for name in names}
        for name, rule in self.rules.items():
            if not isinstance(rule, Dim | int | Sequence) or (not rule and rule != 0):
                raise InvalidArgument(f"Dim {name!r} needs a Dim, a size or sizes, not {rule!r}")
        self.batched = any(BATCH in group for group in self.inputs)
        if not self.batched and any(BATCH in group for group in self.outputs):
            raise InvalidArgument(f"In {text!r} an output has '...' but no input does")

    def _dims(self, group: str) -> Dims:
        dims = tuple(group.removesuffix(",").split(",")) if group else ()
        for dim in dims:
            if not (dim == BATCH or is_term(dim)):
                raise InvalidArgument(
                    f"In {self.text!r}, {dim!r} is not a name, a size or '...', nor a sum or "
                    "product like 'n+1' or '2*d'"
                )
        if dims.count(BATCH) > 1:
            raise InvalidArgument(f"In {self.text!r}, ({group}) has '...' twice")
        return dims

    @staticmethod
    def shape(dims: Dims, batch: Shape, sizes: Mapping[str, int]) -> Shape:
        """The shape for `dims`; a name with no size counts as 1."""
        shape: list[int] = []
        for dim in dims:
            shape += batch if dim == BATCH else [size_of(dim, sizes)]
        return tuple(shape)

    def elements(self, batch: Shape, sizes: Mapping[str, int]) -> int:
        """Of the largest tensor whose shape can vary. An empty dim counts as 1."""
        varying = (dims for dims in self.inputs + self.outputs if not "".join(dims).isdecimal())
        shapes = (self.shape(dims, batch, sizes) for dims in varying)
        return max((math.prod(side or 1 for side in shape) for shape in shapes), default=1)

    def match(
        self, inputs: Sequence[Shape], outputs: Sequence[Shape] | None = None
    ) -> dict[str, Shape | int] | None:
        """The size of each dim, or None if the shapes do not fit the signature and its rules."""
        groups = self.inputs if outputs is None else self.inputs + self.outputs
        given = [*inputs, *(outputs or ())]
        if len(given) != len(groups):
            return None
        return self._solved(zip(groups, given), self.rules)

    @classmethod
    def read(cls, dims: Dims, shape: Shape) -> dict[str, Shape | int] | None:
        """The sizes that one shape gives its dims, or None if it cannot have them."""
        return cls._solved([(dims, shape)], {})

    @staticmethod
    def _solved(
        tensors: Iterable[tuple[Dims, Shape]], rules: Mapping[str, DimRule]
    ) -> dict[str, Shape | int] | None:
        batches: set[Shape] = set()
        equations: list[tuple[str, int]] = []
        for dims, shape in tensors:
            if BATCH in dims and len(shape) >= len(dims) - 1:
                start = dims.index(BATCH)
                stop = start + len(shape) - len(dims) + 1
                batches.add(tuple(shape[start:stop]))
                dims, shape = dims[:start] + dims[start + 1 :], (*shape[:start], *shape[stop:])
            if len(shape) != len(dims) or len(batches) > 1:
                return None
            equations += zip(dims, shape)
        sizes = solve(equations, lambda name, size: name not in rules or _allows(rules[name], size))
        return None if sizes is None else {**dict(zip([BATCH], batches)), **sizes}

    @property
    def smallest(self) -> dict[str, int]:
        return {
            name: rule.smallest
            if isinstance(rule, Dim)
            else rule
            if isinstance(rule, int)
            else min(rule)
            for name, rule in self.rules.items()
        }

    def shapes(
        self, max_elements: int = MAX_ELEMENTS, max_batch: int | None = None
    ) -> st.SearchStrategy[SignatureShapes]:
        named = {name: _sizes(rule) for name, rule in self.rules.items()}
        tiled = {
            name: _TILED_SIDES.map(rule.nearest) if isinstance(rule, Dim) else named[name]
            for name, rule in self.rules.items()
        }

        @st.composite
        def drawn(draw: st.DrawFn) -> SignatureShapes:
            if len(tiled) + self.batched > 1 and not max_batch and draw(_NOW_AND_THEN):
                return self._with_tiles(draw, tiled, max_elements)
            sizes = {name: draw(size) for name, size in named.items()}
            batch = [draw(sides()) for _ in range(draw(_BATCH_RANKS) if self.batched else 0)]
            batch = list(fit(batch, max_batch)) if max_batch else batch
            return self._fitted(batch, sizes, max_elements, _USUAL_ELEMENTS)

        return drawn()

    def _with_tiles(
        self, draw: st.DrawFn, tiled: Mapping[str, st.SearchStrategy[int]], max_elements: int
    ) -> SignatureShapes:
        """Several dims longer than a tile at once, which independent draws rarely give."""
        sizes = {name: draw(size) for name, size in tiled.items()}
        batch = [draw(_TILED_SIDES)] if self.batched and len(sizes) < 2 else []
        batch += [2] if self.batched and draw(st.booleans()) else []
        return self._fitted(batch, sizes, max_elements, _TILED_ELEMENTS)

    def _fitted(
        self, batch: list[int], sizes: dict[str, int], max_elements: int, usual: int
    ) -> SignatureShapes:
        self._fit(batch, sizes, max_elements, usual)
        inputs = tuple(self.shape(dims, tuple(batch), sizes) for dims in self.inputs)
        return SignatureShapes(inputs, tuple(batch), sizes)

    def _fit(self, batch: list[int], sizes: dict[str, int], max_elements: int, usual: int) -> None:
        """Halve dims, the longest one last, until tensors and the work on them are affordable."""
        # Where the least call is large, as with a fixed width, it still gets a few rows.
        usual = max(usual, 4 * self.elements((), self.smallest))
        while True:
            lengths = [side or 1 for side in (*batch, *sizes.values())]
            budget = min(max_elements, max(usual, 3 * max(lengths, default=0)))
            if self.elements(tuple(batch), sizes) <= budget and math.prod(lengths) <= 64 * budget:
                return
            cuts: list[tuple[int, int, str | int]] = [
                (side, side // 2, axis) for axis, side in enumerate(batch) if side > 1
            ]
            cuts += [(size, halved(self.rules[dim], size), dim) for dim, size in sizes.items()]
            cuts = sorted((cut for cut in cuts if 0 < cut[1] < cut[0]), key=lambda cut: -cut[0])
            if not cuts:
                return
            _, smaller, dim = cuts[:2][-1]
            if isinstance(dim, int):
                batch[dim] = smaller
            else:
                sizes[dim] = smaller


def signature_shapes(
    signature: str, *, dims: Mapping[str, DimRule] | None = None, max_elements: int = MAX_ELEMENTS
) -> st.SearchStrategy[SignatureShapes]:
    """Input shapes for a gufunc signature.

    "..." stands for batch dims, shared by the inputs that have it, and may be absent or empty.
    A named dim is at least 1 unless `dims` gives it a `Dim`, one size or a list of sizes.
    A dim may also be a sum or a product, such as `n+1`, `2*d` or `h*g`.
    """
    return Signature(signature, dims).shapes(max_elements)
