"""Derivatives by MLX's transformations. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mlx.core as mx

from tensorfuzz.backends.nesting import nest_forward, nest_reverse


def _transformed(
    transform: Callable, op: Callable, inputs: list, wrt: list[int], seeds: list, live: list[int]
) -> tuple:
    """`mx.vjp` or `mx.jvp` of the outputs at `live`, as a function of the inputs at `wrt`."""

    def of_leaves(*leaves: Any) -> list:
        given = dict(zip(wrt, leaves))
        outputs = op(*(given.get(position, value) for position, value in enumerate(inputs)))
        return [outputs[place] for place in live]

    ys, derivatives = transform(of_leaves, [inputs[position] for position in wrt], list(seeds))
    return dict(zip(live, ys)), derivatives


def reverse(op: Callable, inputs: list, wrt: list[int], upstream: list) -> tuple:
    # MLX is lazy, so this computes only the outputs that `mx.vjp` does not.
    outputs = op(*inputs)
    live = [place for place, g in enumerate(upstream[: len(outputs)]) if g is not None]
    gs = [g for g in upstream if g is not None]
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if [(outputs[p].shape, outputs[p].dtype) for p in live] != [(g.shape, g.dtype) for g in gs]:
        return outputs, [None] * len(wrt)
    ys, gradients = _transformed(mx.vjp, op, inputs, wrt, gs, live)
    return [ys.get(place, y) for place, y in enumerate(outputs)], gradients


def forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    outputs = op(*inputs)
    live = [place for place, y in enumerate(outputs) if mx.issubdtype(y.dtype, mx.inexact)]
    ys, pushed = _transformed(mx.jvp, op, inputs, wrt, tangents, live)
    slopes, places = dict(zip(live, pushed)), range(len(outputs))
    return [ys.get(p, outputs[p]) for p in places], [slopes.get(p) for p in places]


second = partial(nest_reverse, reverse)
forward_over_reverse = partial(nest_forward, forward, reverse, mx.zeros_like)
forward_over_forward = partial(nest_forward, forward, forward, mx.zeros_like)
