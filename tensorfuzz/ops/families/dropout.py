"""Dropout. Its result is random, so it is judged by what every draw must satisfy.

The op returns the output and the gradient for `upstream`, which must come from the same draw.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.shapes import shapes

# Without zeros in the input, a zero in the output is an element that was dropped.
_VISIBLE = Domain(min=-1024, max=1024, nonzero=True, edges=False)
_RATES = st.one_of(
    st.sampled_from([0.5, 0.1, 0.0, 1.0, 0.9]), st.integers(1, 15).map(lambda k: k / 16)
)
# A wrong rate only shows in many elements.
_SHAPES = st.one_of(shapes(), st.sampled_from([(1024,), (64, 64), (3, 25, 33)]))


def _one_draw(x: Any, upstream: Any, p: float, training: bool, seed: int) -> tuple:
    """A right result, which drops evenly spaced elements."""
    if x.shape != upstream.shape:
        raise ValueError("upstream must have the shape of x")
    rate = p if training else 0.0
    kept = np.diff(np.floor(np.arange(x.size + 1) * rate)).reshape(x.shape) == 0
    factor = kept / (1 - rate or 1)
    return x * factor, upstream * factor


def dropout_properties(
    outputs: tuple, x: Any, upstream: Any, p: float, training: bool, seed: int
) -> tuple:
    """The output and the gradient with the dropped elements put back; and a plausible rate."""
    y, gradient = outputs
    rate = p if training else 0.0
    dropped, scale = y == 0, 1 / (1 - rate or 1)
    # Bernstein's inequality: a fair draw strays this far less than once in 10**12 times.
    variance = x.size * rate * (1 - rate)
    allowed = np.sqrt(58 * variance) + 20 * (variance > 0)
    plausible = abs(dropped.sum() - x.size * rate) <= allowed
    return y + dropped * x * scale, gradient + dropped * upstream * scale, np.asarray(plausible)


def _with_rate(rates: st.SearchStrategy[float], draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(_SHAPES)
    return {
        "x": Slot(shape, dtype, _VISIBLE),
        "upstream": Slot(shape, dtype, _VISIBLE),
        "p": draw(rates),
        "training": draw(st.sampled_from([True, True, False])),
        "seed": draw(st.integers(1, 2**16)),
    }


def _no_probability(draw: st.DrawFn, dtype: str) -> Args:
    return _with_rate(st.sampled_from([1.5, -0.5]), draw, dtype)


@op(
    "dropout",
    _one_draw,
    observe=dropout_properties,
    differentiable=False,
    eager_only=True,
    invalid={"a rate that is no probability": _no_probability},
)
def _dropout(draw: st.DrawFn, dtype: str) -> Args:
    return _with_rate(_RATES, draw, dtype)
