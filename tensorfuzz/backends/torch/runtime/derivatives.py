"""Derivatives by PyTorch's autograd. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import torch


def _pull_back(outputs: Any, leaves: list, upstream: Any, keep_graph: bool = False) -> Any:
    live = [
        (y, g)
        for y, g in zip(outputs, upstream)
        if g is not None and y is not None and y.requires_grad
    ]
    if not live:
        return [None] * len(leaves)
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if any(y.shape != g.shape or y.is_complex() != g.is_complex() for y, g in live):
        return [None] * len(leaves)
    ys, gs = zip(*live)
    return torch.autograd.grad(ys, leaves, gs, allow_unused=True, create_graph=keep_graph)


def reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, keep_graph: bool = False
) -> tuple:
    for position in wrt:
        inputs[position] = inputs[position].detach().requires_grad_()
    with torch.enable_grad():
        outputs = op(*inputs)
    return outputs, _pull_back(outputs, [inputs[i] for i in wrt], upstream, keep_graph)


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    outputs, gradients = reverse(op, inputs, wrt, upstream, keep_graph=True)
    return outputs, _pull_back(gradients, [inputs[i] for i in wrt], tangents)


def forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    dual = torch.autograd.forward_ad
    with dual.dual_level():
        for position, tangent in zip(wrt, tangents):
            # A tangent is copied into the layout of its primal, which must not overlap itself.
            primal = inputs[position]
            primal = primal.contiguous() if 0 in primal.stride() else primal
            inputs[position] = dual.make_dual(primal, tangent)
        pairs = [dual.unpack_dual(output) for output in op(*inputs)]
    return [pair.primal for pair in pairs], [pair.tangent for pair in pairs]


def reverse_over_forward(
    op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list
) -> tuple:
    for position in wrt:
        inputs[position] = inputs[position].detach().requires_grad_()
    with torch.enable_grad():
        outputs, pushed = forward(op, list(inputs), wrt, tangents)
    return outputs, _pull_back(pushed, [inputs[i] for i in wrt], upstream)


def forward_over_reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list
) -> tuple:
    def gradients(*leaves: Any) -> tuple:
        live = [position for position, g in enumerate(upstream) if g is not None]
        partial = _over_leaves(op, inputs, wrt)
        pull_back = torch.func.vjp(lambda *xs: [partial(*xs)[p] for p in live], *leaves)[1]
        return pull_back([upstream[position] for position in live])

    leaves = tuple(inputs[position].contiguous() for position in wrt)
    return op(*inputs), torch.func.jvp(gradients, leaves, tuple(tangents))[1]


def forward_over_forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    def pushed(*leaves: Any) -> tuple:
        return torch.func.jvp(_over_leaves(op, inputs, wrt), leaves, tuple(tangents))[1]

    leaves = tuple(inputs[position].contiguous() for position in wrt)
    return op(*inputs), torch.func.jvp(pushed, leaves, tuple(tangents))[1]


def _over_leaves(op: Callable, inputs: list, wrt: list[int]) -> Callable:
    return lambda *leaves: op(*(dict(zip(wrt, leaves)).get(p, x) for p, x in enumerate(inputs)))
