"""Derivatives by TensorFlow's tapes. Each returns the outputs, then the derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from tensorfuzz.backends.nesting import nest_forward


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


forward_over_reverse = partial(nest_forward, forward, reverse, tf.zeros_like)
forward_over_forward = partial(nest_forward, forward, forward, tf.zeros_like)
