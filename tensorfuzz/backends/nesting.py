"""Second derivatives from a runtime's first ones. Workers run this and repro scripts quote it.

A runtime binds the leading parameters with `functools.partial`.
"""

from collections.abc import Callable
from typing import Any


def nest_reverse(
    reverse: Callable, op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list
) -> tuple:
    def gradients(*arguments: Any) -> Any:
        return reverse(op, list(arguments), wrt, upstream)[1]

    outputs, first = reverse(op, inputs, wrt, upstream)
    if first[0] is None:
        return outputs, first
    return outputs, reverse(gradients, inputs, wrt, tangents)[1]


def nest_forward(
    forward: Callable,
    inner: Callable,
    zeros_like: Callable,
    op: Callable,
    inputs: list,
    wrt: list[int],
    *seeds: list,
) -> tuple:
    """Forward mode over `inner`, which takes the first of `seeds`. The last are the tangents."""

    def slopes(*arguments: Any) -> list:
        outputs, found = inner(op, list(arguments), wrt, seeds[0])
        likes = outputs if inner is forward else [arguments[position] for position in wrt]
        return [zeros_like(like) if one is None else one for one, like in zip(found, likes)]

    return op(*inputs), forward(slopes, inputs, wrt, seeds[-1])[1]
