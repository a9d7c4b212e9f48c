"""Running totals and differences along one axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import (
    accumulated,
    accumulator_fits,
    bad_axis,
    draw_accumulator,
    pick,
    rarely,
    shape_and_axis,
)
from tensorfuzz.ops.formulas import also
from tensorfuzz.ops.partial_products import multiplied, partial_products
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.numerics import NUMERIC, REAL


def _scan(name: str, reference: Callable[..., Any], arguments: Arguments, **traits: Any) -> None:
    define(name, reference, arguments, invalid=bad_axis(arguments), **traits)


def _along_an_axis(draw: st.DrawFn, dtype: str, least: int = 0) -> Args:
    shape, axis = shape_and_axis(draw, least)
    return {"x": Slot(shape, dtype), "axis": axis}


def _running_total(
    name: str, scan: Callable[[Any, int], Any], identity: int, **traits: Any
) -> None:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        args = _along_an_axis(draw, dtype)
        return args | {"dtype": draw_accumulator(draw, dtype), "include_initial": rarely(draw)}

    def reference(x: Any, axis: int, dtype: str | None, include_initial: bool) -> Any:
        totals = scan(accumulated(x, dtype), axis)
        return np.insert(totals, 0, identity, axis) if include_initial else totals

    _scan(
        name,
        reference,
        arguments,
        dtypes=NUMERIC,
        returns="total",
        defined=accumulator_fits,
        **traits,
    )


_running_total("cumulative_sum", np.add.accumulate, 0)
_running_total(
    "cumulative_prod",
    lambda x, axis: multiplied(lambda factors: np.multiply.accumulate(factors, axis), x),
    1,
    limits=partial_products(lambda a: (a.x, a.axis, a.dtype)),
)
_scan(
    "cummax",
    lambda x, axis: np.maximum.accumulate(x, axis),
    _along_an_axis,
    dtypes=REAL,
    exact=True,
)
_scan(
    "cummin",
    lambda x, axis: np.minimum.accumulate(x, axis),
    _along_an_axis,
    dtypes=REAL,
    exact=True,
)
_scan("logcumsumexp", lambda x, axis: np.logaddexp.accumulate(x, axis), _along_an_axis)


def _diff_arguments(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=2)
    args = {"x": Slot(shape, dtype), "axis": axis, "n": min(pick(draw, 1, 1, 2, 3), shape[axis])}
    for end in ("prepend", "append"):
        args[end] = Slot(resized(shape, axis, pick(draw, 1, 2)), dtype) if rarely(draw) else None
    return args


def _diff(x: Any, axis: int, n: int, prepend: Any, append: Any) -> Any:
    return np.diff(
        np.concatenate([part for part in (prepend, x, append) if part is not None], axis), n, axis
    )


_scan("diff", _diff, _diff_arguments, dtypes=NUMERIC, defined=lambda a: a.n <= a.x.shape[a.axis])


def _samples(draw: st.DrawFn, dtype: str) -> Args:
    return _along_an_axis(draw, dtype, least=2) | {"dx": pick(draw, 1.0, 0.5, 3.0, 0.1)}


def _trapezoids(x: Any, axis: int, dx: float) -> Any:
    rows = np.moveaxis(x, axis, 0)
    return np.moveaxis((rows[1:] + rows[:-1]) * dx / 2, 0, axis)


def _integral(name: str, total: Callable[..., Any]) -> None:
    @also("the step last", lambda x, axis, dx: total(_trapezoids(x, axis, 2), axis) * dx / 2)
    def reference(x: Any, axis: int, dx: float) -> Any:
        return total(_trapezoids(x, axis, dx), axis)

    _scan(
        name,
        reference,
        _samples,
        defined=lambda a: a.x.shape[a.axis] > 1,
    )


_integral("trapezoid", np.sum)
_integral("cumulative_trapezoid", np.cumsum)
