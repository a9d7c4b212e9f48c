"""Losses, and the updates of an optimizer."""

from __future__ import annotations

from typing import Any

from tensorfuzz.programs.sketch import Sketch, fragment
from tensorfuzz_strategies.domains import Domain


@fragment
def step_with_momentum(s: Sketch) -> Any:
    weight = s.first(1, 2)
    gradient = s.input(*weight.shape) + weight * 0.125
    velocity = s.input(*weight.shape).update("multiply", 0.5).update("add", gradient)
    return weight.update("subtract", velocity * 0.25)


@fragment
def step_of_adam(s: Sketch) -> Any:
    weight = s.first(1, 2)
    gradient, squares = s.input(*weight.shape), s.input(*weight.shape, domain=Domain(min=0.25))
    mean = s.input(*weight.shape).update("multiply", 0.9).update("add_scaled", gradient, 0.1)
    squares = squares.update("multiply", 0.99).update("addcmul", gradient, gradient, 0.01)
    return weight.update("addcdiv", mean, squares.sqrt() + 1e-3, -0.1)


@fragment
def running_mean(s: Sketch) -> Any:
    x = s.first(2, 3)
    mean = s.input(*x.shape[1:])
    centred = x - mean
    mean.update("add", (x.mean(0) - mean) * 0.1)
    return centred


@fragment
def clipping_by_norm(s: Sketch) -> Any:
    gradient = s.first(1, 2)
    other = s.input(s.side())
    norm = (gradient.square().sum() + other.square().sum()).sqrt()
    factor = (norm + 1e-3).reciprocal().clip(0.0, 1.0)
    return gradient.update("multiply", factor), other.update("multiply", factor)


@fragment
def cross_entropy_by_gathering(s: Sketch) -> Any:
    logits = s.first(2)
    classes = Domain(min=0, max=logits.shape[1] - 1)
    labels = s.input(logits.shape[0], 1, dtype="int64", domain=classes)
    return logits.log_softmax(-1).take_along_axis(labels, 1).mean().negative()


@fragment
def quantise_and_restore(s: Sketch) -> Any:
    levels = (s.first(1, 2, 3) * 4.0).round().clip(-8.0, 7.0).astype(s.pick("int8", "int32"))
    return (levels.astype(s.dtype) - 1.0) * 0.25
