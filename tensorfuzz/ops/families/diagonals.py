"""Reading a matrix across or along its diagonals."""

from __future__ import annotations

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.layers import SELDOM
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import ALL, NUMERIC
from tensorfuzz_strategies.shapes import shapes

_STACKS = shapes(min_dims=2, max_side=72)
_OFFSETS = st.sampled_from([0, 0, 0, 0, 1, -1, 2, -2, 5, -9])


def _diagonal(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(_STACKS)
    first, second = draw(st.permutations(range(len(shape))))[:2] if draw(SELDOM) else (-2, -1)
    return {"x": Slot(shape, dtype), "offset": draw(_OFFSETS), "axis1": first, "axis2": second}


def _vector(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((3,), dtype), "offset": 0, "axis1": -2, "axis2": -1}


define(
    "matrix_transpose",
    lambda x: np.swapaxes(x, -1, -2),
    lambda draw, dtype: {"x": Slot(draw(_STACKS), dtype)},
    dtypes=ALL,
    exact=True,
)
define(
    "diagonal",
    lambda x, **where: np.diagonal(x, **where),
    _diagonal,
    dtypes=ALL,
    exact=True,
    invalid={"an axis out of range": _vector},
)
define(
    "trace",
    lambda x, **where: np.sum(np.diagonal(x, **where), -1),
    _diagonal,
    dtypes=NUMERIC,
    returns="total",
)
