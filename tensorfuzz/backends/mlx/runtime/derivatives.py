"""Derivatives by MLX's transformations. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import mlx.core as mx


def _transformed(
    transform: Callable, op: Callable, inputs: list, wrt: list[int], seeds: list, live: list[int]
) -> tuple:
    """`mx.vjp` or `mx.jvp` of the outputs at `live`, as a function of the inputs at `wrt`."""

    def partial(*leaves: Any) -> list:
        given = dict(zip(wrt, leaves))
        outputs = op(*(given.get(position, value) for position, value in enumerate(inputs)))
        return [outputs[place] for place in live]

    ys, derivatives = transform(partial, [inputs[position] for position in wrt], list(seeds))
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


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    def gradients(*arguments: Any) -> Any:
        return reverse(op, list(arguments), wrt, upstream)[1]

    outputs, first = reverse(op, inputs, wrt, upstream)
    if first[0] is None:
        return outputs, first
    return outputs, reverse(gradients, inputs, wrt, tangents)[1]


def forward_over_reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list
) -> tuple:
    def gradients(*arguments: Any) -> Any:
        slopes = reverse(op, list(arguments), wrt, upstream)[1]
        return _or_zeros(slopes, [arguments[position] for position in wrt])

    return op(*inputs), forward(gradients, inputs, wrt, tangents)[1]


def forward_over_forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    def pushed(*arguments: Any) -> Any:
        outputs, slopes = forward(op, list(arguments), wrt, tangents)
        return _or_zeros(slopes, outputs)

    return op(*inputs), forward(pushed, inputs, wrt, tangents)[1]


def _or_zeros(slopes: Any, likes: Any) -> list:
    return [mx.zeros_like(like) if slope is None else slope for slope, like in zip(slopes, likes)]
