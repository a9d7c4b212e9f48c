"""Derivatives by JAX's transformations. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from tensorfuzz.backends.nesting import nest_forward, nest_reverse


def _over_leaves(op: Callable, inputs: list, wrt: list[int]) -> Callable:
    """`op` as a function of the inputs at `wrt` alone."""

    def of_leaves(*leaves: Any) -> Any:
        given = dict(zip(wrt, leaves))
        return op(*(given.get(position, value) for position, value in enumerate(inputs)))

    return of_leaves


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


def forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    leaves = [inputs[position] for position in wrt]
    outputs, pushed = jax.jvp(_over_leaves(op, inputs, wrt), leaves, list(tangents))
    return outputs, [None if tangent.dtype == jax.dtypes.float0 else tangent for tangent in pushed]


second = partial(nest_reverse, reverse)
forward_over_reverse = partial(nest_forward, forward, reverse, jnp.zeros_like)
forward_over_forward = partial(nest_forward, forward, forward, jnp.zeros_like)
