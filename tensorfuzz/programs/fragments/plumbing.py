"""Splitting, joining and indexing, which compilers try to cancel against each other."""

from __future__ import annotations

from typing import Any

from tensorfuzz.programs.sketch import Sketch, fragment
from tensorfuzz_strategies.domains import Domain


@fragment
def split_and_concatenate(s: Sketch) -> Any:
    sizes, axis = s.sides(s.pick(2, 3)), s.pick(1, -1)
    parts = s.input(s.side(), sum(sizes), *s.sides(axis == 1)).split(sizes, axis)
    parts[0] = parts[0].relu() if s.pick(False, True) else parts[0]
    return s.call("concat", parts[:: s.pick(1, 1, -1)], axis).tanh()


@fragment
def concatenate_and_split(s: Sketch) -> Any:
    x = s.first(2, 3)
    joined = s.call("concat", [x, s.input(x.shape[0], s.side(), *x.shape[2:])], 1)
    first = s.pick(x.shape[1], 1)
    return [part.sigmoid() for part in joined.split((first, joined.shape[1] - first), 1)]


@fragment
def concatenate_with_own_slice(s: Sketch) -> Any:
    x = s.first(2, 3)
    joined = s.call("concat", [x, s.input(*x.shape)], 1)
    return s.call("concat", [joined, joined[:, : s.pick(1, x.shape[1], x.shape[1] + 1, -1)]], 1)


@fragment
def unstack_and_stack(s: Sketch) -> Any:
    rows = s.input(s.pick(2, 3), *s.sides(2)).unstack(0)
    return s.call("stack", [row.tanh() for row in rows] if s.pick(0, 1) else rows, s.pick(0, 1, -1))


@fragment
def concatenated_products(s: Sketch) -> Any:
    x = s.first(2)
    return s.call("concat", [x @ s.weight(x.shape[1], s.side()) for _ in range(2)], 1).relu()


@fragment
def shifted_windows(s: Sketch) -> Any:
    x = s.input(2 * s.side(), 2 * s.side())
    windows = x.roll(0, -1).reshape((2, x.shape[0] // 2, 2, -1)).permute_dims((0, 2, 1, 3))
    return windows.softmax(-1).permute_dims((0, 2, 1, 3)).reshape(x.shape).roll(0, 1)


@fragment
def window_of_a_window(s: Sketch) -> Any:
    x = s.first(1, 2)
    for _ in range(2):
        start = s.input(dtype="int32", domain=Domain(min=0, max=x.shape[0] + 1))
        x = x.dynamic_slice(start, 0, max(x.shape[0] // 2, 1))
    return x


@fragment
def positions_from_a_mask(s: Sketch) -> Any:
    x = s.first(2)
    ones = s.call("full", x.shape, s.pick("int64", "int32", "bool", s.dtype), 1)
    return (ones.cumulative_sum(s.pick(1, 0)) - 1).astype(s.dtype) * x


@fragment
def routing_to_experts(s: Sketch) -> Any:
    x, experts = s.first(2), s.side()
    chosen = s.input(x.shape[0], dtype="int64", domain=Domain(min=0, max=experts - 1))
    sums = s.call("zeros", (experts, x.shape[1]), s.dtype).update("index_add", chosen, x)
    return sums.take(chosen) * x
