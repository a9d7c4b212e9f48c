"""Derivatives by JAX's transformations. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp


def _over_leaves(op: Callable, inputs: list, wrt: list[int]) -> Callable:
    """`op` as a function of the inputs at `wrt` alone."""

    def partial(*leaves: Any) -> Any:
        given = dict(zip(wrt, leaves))
        return op(*(given.get(position, value) for position, value in enumerate(inputs)))

    return partial


def reverse(op: Callable, inputs: list, wrt: list[int], upstream: list) -> tuple:
    def live_outputs(*leaves: Any) -> tuple:
        outputs = _over_leaves(op, inputs, wrt)(*leaves)
        return [y for y, g in zip(outputs, upstream) if g is not None], outputs

    ys, pull_back, outputs = jax.vjp(live_outputs, *(inputs[i] for i in wrt), has_aux=True)
    gs = [g for g in upstream if g is not None]
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if [(y.shape, y.dtype) for y in ys] != [(g.shape, g.dtype) for g in gs]:
        return outputs, [None] * len(wrt)
    # JAX's complex gradients are the conjugates of PyTorch's.
    return outputs, [jnp.conj(gradient) for gradient in pull_back([jnp.conj(g) for g in gs])]


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    def gradients(*arguments: Any) -> Any:
        return reverse(op, list(arguments), wrt, upstream)[1]

    outputs, first = reverse(op, inputs, wrt, upstream)
    if first[0] is None:
        return outputs, first
    return outputs, reverse(gradients, inputs, wrt, tangents)[1]


def forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    leaves = [inputs[position] for position in wrt]
    outputs, pushed = jax.jvp(_over_leaves(op, inputs, wrt), leaves, list(tangents))
    return outputs, [None if tangent.dtype == jax.dtypes.float0 else tangent for tangent in pushed]


def forward_over_reverse(
    op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list
) -> tuple:
    def gradients(*arguments: Any) -> Any:
        return _or_zeros(
            reverse(op, list(arguments), wrt, upstream)[1], [arguments[i] for i in wrt]
        )

    return op(*inputs), forward(gradients, inputs, wrt, tangents)[1]


def forward_over_forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    def pushed(*arguments: Any) -> Any:
        outputs, slopes = forward(op, list(arguments), wrt, tangents)
        return _or_zeros(slopes, outputs)

    return op(*inputs), forward(pushed, inputs, wrt, tangents)[1]


def _or_zeros(slopes: Any, likes: Any) -> list:
    return [jnp.zeros_like(like) if slope is None else slope for slope, like in zip(slopes, likes)]
