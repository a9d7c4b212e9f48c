"""Derivatives by OneFlow's autograd. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import oneflow as flow


def _pull_back(outputs: Any, leaves: list, upstream: Any, keep_graph: bool = False) -> Any:
    pairs = [(y, g) for y, g in zip(outputs, upstream) if g is not None and y is not None]
    live = [(y, g) for y, g in pairs if y.requires_grad]
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if not live or any(y.shape != g.shape or y.dtype != g.dtype for y, g in live):
        return [None] * len(leaves)
    ys, gs = map(list, zip(*live))
    # autograd.grad refuses an unused input, so gradients are read from the leaves.
    for leaf in leaves:
        leaf.grad = None
    flow.autograd.backward(ys, gs, retain_graph=keep_graph, create_graph=keep_graph)
    return [leaf.grad for leaf in leaves]


def reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, keep_graph: bool = False
) -> tuple:
    for position in wrt:
        # Not detached first: `detach` forgets a view's offset.
        inputs[position].requires_grad_()
    with flow.enable_grad():
        outputs = op(*inputs)
    return outputs, _pull_back(outputs, [inputs[i] for i in wrt], upstream, keep_graph)


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    outputs, gradients = reverse(op, inputs, wrt, upstream, keep_graph=True)
    return outputs, _pull_back(gradients, [inputs[i] for i in wrt], tangents)
