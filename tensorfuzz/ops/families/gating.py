"""Activations that look along an axis: softmax and the gates."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import special

from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import accumulator_fits, draw_accumulator
from tensorfuzz.ops.formulas import also, cancelling
from tensorfuzz.ops.layers import FILLED_SHAPES, FLAGS, per_channel, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.shapes import axes, shapes


def _shifted(x: Any, axis: int) -> Any:
    return x - np.max(cancelling(x), axis, keepdims=True, initial=-np.inf)


def softmax(x: Any, axis: int = -1) -> Any:
    weights = np.exp(_shifted(x, axis))
    return weights / np.sum(weights, axis, keepdims=True)


@also("x - logsumexp(x)", lambda x, axis=-1: x - np.logaddexp.reduce(x, axis, keepdims=True))
def log_softmax(x: Any, axis: int = -1) -> Any:
    shifted = _shifted(x, axis)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


def _along_an_axis(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1))
    x, axis = Slot(shape, dtype), draw(axes(len(shape)))
    return {"x": x, "axis": axis, "dtype": draw_accumulator(draw, dtype)}


def _beyond_the_axes(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((2, 4), dtype), "axis": draw(st.sampled_from([2, -3, 9]))}


_INVALID = {"an axis out of range": _beyond_the_axes}


def _normalising(name: str, reference: Any) -> None:
    define(
        name,
        lambda x, axis=-1, dtype=None: reference(x, axis),
        _along_an_axis,
        optional=("dtype",),
        defined=lambda a: not hasattr(a, "dtype") or accumulator_fits(a),
        invalid=_INVALID,
    )


_normalising("softmax", softmax)
_normalising("log_softmax", log_softmax)


def glu(x: Any, axis: int = -1) -> Any:
    values, gates = np.split(x, 2, axis)
    return values * special.expit(gates)


@op(
    "glu",
    glu,
    invalid=_INVALID | {"an odd length": lambda draw, dtype: {"x": Slot((2, 3), dtype), "axis": 1}},
)
def _glu(draw: st.DrawFn, dtype: str) -> Args:
    shape = list(draw(FILLED_SHAPES))
    axis = draw(axes(len(shape)))
    shape[axis] *= 2
    return {"x": Slot(tuple(shape), dtype), "axis": axis}


def prelu(x: Any, weight: Any) -> Any:
    require(x.ndim >= 2, "a dim of channels")
    return np.where(x > 0, x, x * (weight if weight.shape == (1,) else per_channel(weight, x)))


@op(
    "prelu",
    prelu,
    invalid={
        "weights for other channels": lambda draw, dtype: {
            "x": Slot((2, 4, 3), dtype),
            "weight": Slot((3,), dtype),
        }
    },
)
def _prelu(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, min_side=1, max_elements=8200))
    return {"x": Slot(shape, dtype), "weight": Slot((shape[1] if draw(FLAGS) else 1,), dtype)}
