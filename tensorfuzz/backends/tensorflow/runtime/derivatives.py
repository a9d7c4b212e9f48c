"""Derivatives by TensorFlow's tapes. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def _pull_back(tape: Any, outputs: Any, leaves: list, upstream: Any) -> Any:
    live = [(y, g) for y, g in zip(outputs, upstream) if g is not None and y is not None]
    # A result of the wrong shape or dtype is reported as that, not as an error in backward.
    if not live or any(
        not y.shape.is_compatible_with(g.shape) or y.dtype != g.dtype for y, g in live
    ):
        return [None] * len(leaves)
    gradients = tape.gradient([y for y, _ in live], leaves, [g for _, g in live])
    return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in gradients]


def reverse(op: Callable, inputs: list, wrt: list[int], upstream: list) -> tuple:
    leaves = [inputs[position] for position in wrt]
    with tf.GradientTape() as tape:
        tape.watch(leaves)
        outputs = op(*inputs)
    return outputs, _pull_back(tape, outputs, leaves, upstream)


def second(op: Callable, inputs: list, wrt: list[int], upstream: list, tangents: list) -> tuple:
    leaves = [inputs[position] for position in wrt]
    with tf.GradientTape() as tape:
        tape.watch(leaves)
        outputs, gradients = reverse(op, inputs, wrt, upstream)
    return outputs, _pull_back(tape, gradients, leaves, tangents)


def forward(op: Callable, inputs: list, wrt: list[int], tangents: list) -> tuple:
    with tf.autodiff.ForwardAccumulator([inputs[i] for i in wrt], list(tangents)) as accumulator:
        outputs = op(*inputs)
    return outputs, [accumulator.jvp(output) for output in outputs]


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
    return [tf.zeros_like(like) if slope is None else slope for slope, like in zip(slopes, likes)]
