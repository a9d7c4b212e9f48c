"""Reductions over some or all axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st
from tensorfuzz_strategies.numerics import BOOL, INEXACT, NUMERIC, REAL, Shape
from tensorfuzz_strategies.shapes import axes, axis_tuples, shapes

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.spec import Args, Slot


def draw_axis(draw: st.DrawFn, shape: Shape) -> int | tuple[int, ...] | None:
    if not shape:
        return None
    return draw(st.one_of(axes(len(shape)), st.none(), axis_tuples(len(shape))))


def axis_out_of_range(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=1, min_side=1, max_side=5))
    axis = draw(st.sampled_from([len(shape), -len(shape) - 1, len(shape) + 7]))
    return {"x": Slot(shape, dtype), "axis": axis, "keepdims": False}


def reduction(
    name: str, reference: Callable[..., Any], *, min_side: int = 0, **traits: Any
) -> None:
    """`name(x, axis, keepdims)`, where `axis` is None, one axis or a tuple."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(shapes(min_side=min_side))
        return {
            "x": Slot(shape, dtype),
            "axis": draw_axis(draw, shape),
            "keepdims": draw(st.booleans()),
        }

    traits.setdefault("invalid", {"an axis out of range": axis_out_of_range})
    define(name, lambda x, **rest: reference(x, **rest), arguments, **traits)


def _mean(x: Any, axis: Any, keepdims: bool) -> Any:
    return np.sum(x, axis, keepdims=keepdims) / np.sum(np.ones(x.shape), axis, keepdims=keepdims)


reduction("sum", np.sum, dtypes=NUMERIC + BOOL, returns="total")
reduction("mean", _mean, dtypes=INEXACT)
reduction("max", np.max, dtypes=REAL, min_side=1, exact=True)
