"""Derivatives by Paddle's autograd. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import paddle


def _fits(y: Any, g: Any) -> bool:
    """A static program gives -1 for a side that it does not know yet."""
    sides = all(one == other or -1 in (one, other) for one, other in zip(y.shape, g.shape))
    return sides and len(y.shape) == len(g.shape) and y.dtype == g.dtype


def _pull_back(outputs: Any, leaves: list, upstream: Any, keep_graph: bool = False) -> Any:
    pairs = [(y, g) for y, g in zip(outputs, upstream) if g is not None and y is not None]
    live = [(y, g) for y, g in pairs if not y.stop_gradient]
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if not live or not all(_fits(y, g) for y, g in live):
        return [None] * len(leaves)
    ys, gs = map(list, zip(*live))
    if not paddle.in_dynamic_mode():
        return paddle.static.gradients(ys, leaves, gs)
    # A backward pass that raises can leave recording off, which would drop later graphs.
    with paddle.enable_grad():
        return paddle.grad(ys, leaves, gs, allow_unused=True, create_graph=keep_graph)


def reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, keep_graph: bool = False
) -> tuple:
    for position in wrt:
        # In a static program, `detach` is an op, and gradients stop short of its result.
        if paddle.in_dynamic_mode():
            inputs[position] = inputs[position].detach()
        inputs[position].stop_gradient = False
    with paddle.enable_grad():
        outputs = op(*inputs)
    return outputs, _pull_back(outputs, [inputs[i] for i in wrt], upstream, keep_graph)


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    outputs, gradients = reverse(op, inputs, wrt, upstream, keep_graph=True)
    return outputs, _pull_back(gradients, [inputs[i] for i in wrt], tangents)
