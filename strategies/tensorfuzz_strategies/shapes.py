"""Strategies for shapes, broadcasting and axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from .numerics import Shape
from .validation import check_range

_T = TypeVar("_T")
MAX_ELEMENTS = 70_000
# Most tensors stay below this, because small cases are cheap and find most bugs.
_USUAL_ELEMENTS = 2048

# Vector bodies and tails, and the block sizes of tiled kernels.
_AROUND_BLOCKS = [block + step for block in (8, 16, 32, 64, 128, 256) for step in (-1, 0, 1)]
_BETWEEN_BLOCKS = [6, 12, 24, 40, 48, 72, 96, 100, 160, 200, 300, 384]
_VERY_LONG = [513, 1025, 4099]
_RARE = [1024, 2049, 8193, 16385, 32769, 65537]
_SMALL = [1] * 12 + [2] * 12 + [3] * 9 + [4] * 5 + [5] * 4
_SIDES = (_SMALL + [0] * 3 + _AROUND_BLOCKS + _BETWEEN_BLOCKS + _VERY_LONG) * 4 + _RARE


class Broadcast(NamedTuple):
    input_shapes: tuple[Shape, ...]
    result_shape: Shape


class _Limits(NamedTuple):
    """What a strategy of this module was asked for. One for a single side has no dims."""

    min_dims: int | None
    max_dims: int | None
    min_side: int
    max_side: int | None
    # How many shapes it broadcasts together; 0 if it gives a single one.
    inputs: int = 0


# With these a program can put the shape of an operand in place of one that an op draws.
LIMITS: dict[object, _Limits] = {}


def _noted(strategy: st.SearchStrategy[_T], limits: _Limits) -> st.SearchStrategy[_T]:
    LIMITS[strategy] = limits
    return strategy


@cache
def sides(*, min_side: int = 0, max_side: int | None = None) -> st.SearchStrategy[int]:
    """Lengths of one dim: mostly small or next to a power of two, now and then very long."""
    check_range("side", min_side, max_side)
    limit = math.inf if max_side is None else max_side
    pool = [side for side in _SIDES if min_side <= side <= limit]
    pool += [min_side] + ([] if max_side is None or max_side > _RARE[-1] else [max_side])
    side = st.sampled_from(sorted(pool, key=lambda side: (side == 0, side)))
    return _noted(side, _Limits(None, None, min_side, max_side))


@cache
def ranks(min_dims: int, max_dims: int) -> st.SearchStrategy[int]:
    """Numbers of dims. They shrink to 1, so that a failure keeps a 0-d tensor only by need."""
    weights = {0: 1, 1: 4, 2: 4, 3: 2}
    order = sorted(range(min_dims, max_dims + 1), key=lambda rank: (rank == 0, rank))
    return st.sampled_from([rank for rank in order for _ in range(weights.get(rank, 1))])


def fit(shape: Sequence[int], max_elements: int, min_side: int = 1) -> Shape:
    """Cut a shape down to size, sparing its longest dim for as long as possible."""
    result, least = list(shape), max(min_side, 1)
    budget = min(max_elements, max(_USUAL_ELEMENTS, 3 * max(result, default=0)))
    while math.prod(side or 1 for side in result) > budget:
        longest, *others = sorted(range(len(result)), key=lambda axis: -result[axis])
        axis = others[0] if others and result[others[0]] > least else longest
        if result[axis] <= least:
            break
        result[axis] = max(least, result[axis] // 2)
    return tuple(result)


@cache
def shapes(
    *,
    min_dims: int = 0,
    max_dims: int = 4,
    min_side: int = 0,
    max_side: int | None = None,
    max_elements: int = MAX_ELEMENTS,
) -> st.SearchStrategy[Shape]:
    """Shapes, with 0-d, empty and size-1 ones unless the limits rule them out."""
    check_range("dims", min_dims, max_dims)
    side = sides(min_side=min_side, max_side=max_side)
    if max(min_side, 1) ** min_dims > max_elements:
        raise InvalidArgument(f"No shape within these limits has at most {max_elements} elements")
    while max(min_side, 1) ** max_dims > max_elements:
        max_dims -= 1

    @st.composite
    def shape(draw: st.DrawFn) -> Shape:
        drawn = [draw(side) for _ in range(draw(ranks(min_dims, max_dims)))]
        return fit(drawn, max_elements, min_side)

    return _noted(shape(), _Limits(min_dims, max_dims, min_side, max_side))


_RARELY = st.sampled_from([False, False, True])


@st.composite
def broadcastable_to(draw: st.DrawFn, shape: Shape, *, min_dims: int = 0) -> Shape:
    """Shapes that broadcast to `shape`, shrinking to `shape` itself."""
    if len(shape) == 0 or not draw(_RARELY):
        return shape
    dropped = draw(st.integers(0, max(len(shape) - min_dims, 0)))
    return tuple(1 if draw(st.booleans()) else side for side in shape[dropped:])


def _broadcast(inputs: Sequence[Shape]) -> Shape:
    rank = max(map(len, inputs))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in inputs))
    return tuple(next((side for side in column if side != 1), 1) for column in columns)


@cache
def broadcast_shapes(
    count: int = 2,
    *,
    min_dims: int = 0,
    max_dims: int = 4,
    min_side: int = 0,
    max_side: int | None = None,
    max_elements: int = MAX_ELEMENTS,
) -> st.SearchStrategy[Broadcast]:
    """`count` shapes that broadcast together, and the shape of their result."""
    if count < 1:
        raise InvalidArgument(f"count={count!r} must be at least 1")
    full = shapes(
        min_dims=min_dims,
        max_dims=max_dims,
        min_side=min_side,
        max_side=max_side,
        max_elements=max_elements,
    )

    @st.composite
    def broadcast(draw: st.DrawFn) -> Broadcast:
        shape = draw(full)
        inputs = tuple(draw(broadcastable_to(shape, min_dims=min_dims)) for _ in range(count))
        return Broadcast(inputs, _broadcast(inputs))

    return _noted(broadcast(), _Limits(min_dims, max_dims, min_side, max_side, count))


@cache
def axes(ndim: int) -> st.SearchStrategy[int]:
    """One axis of a tensor with `ndim` dims, counted from either end."""
    if ndim < 1:
        raise InvalidArgument(f"A tensor with ndim={ndim!r} has no axis")
    return st.sampled_from([*range(ndim), *range(-1, -ndim - 1, -1)])


@cache
def axis_tuples(ndim: int, *, min_size: int = 1) -> st.SearchStrategy[tuple[int, ...]]:
    """Distinct axes of a tensor with `ndim` dims, in any order and counted from either end."""
    check_range("size", min_size, ndim)

    @st.composite
    def chosen(draw: st.DrawFn) -> tuple[int, ...]:
        order = draw(st.permutations(range(ndim)))[: draw(st.integers(min_size, ndim))]
        return tuple(axis - ndim if draw(_RARELY) else axis for axis in order)

    return chosen()
