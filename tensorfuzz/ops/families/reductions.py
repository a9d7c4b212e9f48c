"""Reductions over some or all axes, and those that skip NaN."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import (
    Axis,
    accumulated,
    accumulator_fits,
    bad_axis,
    draw_accumulator,
    draw_axis,
    pick,
    reduced_count,
)
from tensorfuzz.ops.formulas import also, cancelling, uses
from tensorfuzz.ops.partial_products import multiplied, partial_products
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, BOOL, FLOATING, INEXACT, INTEGER, REAL, Array
from tensorfuzz_strategies.shapes import shapes

Extras = Callable[[st.DrawFn, str], Args]


def _with_nans(values: Array) -> Array:
    """NaN for about a quarter of the values, chosen by their own leading digits."""
    digits = np.abs(np.frexp(values)[0]) * 64
    return np.where(digits % 4 >= 3, np.nan, values)


_WITH_NANS = Domain(transform=_with_nans)
# In float16 the count of these elements is infinite.
_BEYOND_A_HALF_COUNT = shapes(min_dims=1, max_dims=1, min_side=65_520)


def reduction(
    name: str,
    reference: Callable[..., Any],
    *,
    min_side: int = 0,
    several: bool = True,
    extras: Extras | None = None,
    **traits: Any,
) -> None:
    """`name(x, axis, keepdims)`, where `axis` is None, one axis or a tuple of `several`."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        is_long = dtype == "float16" and pick(draw, *[False] * 9, True)
        shape = draw(_BEYOND_A_HALF_COUNT if is_long else shapes(min_side=min_side))
        prefer = pick(draw, None, _WITH_NANS) if name.startswith("nan") else None
        return {
            "x": Slot(shape, dtype, prefer=prefer),
            "axis": draw_axis(draw, shape, several=several),
            "keepdims": pick(draw, False, True),
            **(extras(draw, dtype) if extras else {}),
        }

    define(
        name,
        lambda x, **rest: reference(x, **rest),
        arguments,
        invalid=bad_axis(arguments),
        **traits,
    )


def _total(name: str, reduce: Callable[..., Any], dtypes: tuple[str, ...], **traits: Any) -> None:
    # Under dtype=bool a sum is "any", and a product is "all".
    logical = ["bool"] * ("bool" in dtypes)
    reduction(
        name,
        lambda x, dtype, **rest: reduce(accumulated(x, dtype), **rest),
        extras=lambda draw, dtype: {"dtype": draw_accumulator(draw, dtype, *logical)},
        dtypes=dtypes,
        returns="total",
        defined=accumulator_fits,
        **traits,
    )


def _nansum(x: Any, axis: Axis, keepdims: bool) -> Any:
    return np.sum(np.where(np.isnan(x), 0, x), axis, keepdims=keepdims)


def _prod(x: Any, axis: Axis, keepdims: bool) -> Any:
    return multiplied(lambda factors: np.prod(factors, axis, keepdims=keepdims), x)


def _nanprod(x: Any, axis: Axis, keepdims: bool) -> Any:
    return _prod(np.where(np.isnan(x), 1, x), axis, keepdims)


def _mean(x: Any, axis: Axis, keepdims: bool) -> Any:
    return np.sum(x, axis, keepdims=keepdims) / reduced_count(x.shape, axis)


def _nanmean(x: Any, axis: Axis, keepdims: bool) -> Any:
    return _nansum(x, axis, keepdims) / np.sum(~np.isnan(x), axis, keepdims=keepdims)


def _var(x: Any, axis: Axis, keepdims: bool, correction: float) -> Any:
    squares = np.square(x - _mean(x, axis, True))
    return np.sum(squares, axis, keepdims=keepdims) / (reduced_count(x.shape, axis) - correction)


def _nanvar(x: Any, axis: Axis, keepdims: bool, correction: float) -> Any:
    squares = np.where(np.isnan(x), 0, np.square(x - _nanmean(x, axis, True)))
    freedom = np.sum(~np.isnan(x), axis, keepdims=keepdims) - correction
    return np.sum(squares, axis, keepdims=keepdims) / np.where(freedom > 0, freedom, np.nan)


def _spread(name: str, reference: Callable[..., Any], **traits: Any) -> None:
    reduction(
        name,
        reference,
        min_side=1,
        extras=lambda draw, _: {"correction": pick(draw, 0, 0, 0, 1, 1, 1, 2, 0.5)},
        # Without a degree of freedom, frameworks give NaN, an infinity or an error.
        defined=lambda a: reduced_count(a.x.shape, a.axis) > a.correction,
        **traits,
    )


# Its backward pass starts from the rounded result.
@also("exp(x - logsumexp(x))", lambda x, **on: np.logaddexp.reduce(x, **on))
def _logsumexp(x: Any, axis: Axis, keepdims: bool) -> Any:
    peak = np.max(x, axis, keepdims=True, initial=-np.inf)
    peak = cancelling(np.where(np.isfinite(peak), peak, 0))
    total = np.log(np.sum(np.exp(x - peak), axis, keepdims=True)) + peak
    return total if keepdims else np.squeeze(total, axis)


_RANGE = partial_products(lambda a: (a.x, a.axis, a.dtype))
_total("sum", np.sum, ALL)
_total("prod", _prod, ALL, limits=_RANGE)
_total("nansum", _nansum, FLOATING)
_total("nanprod", _nanprod, FLOATING, limits=_RANGE)
reduction("mean", _mean, dtypes=INEXACT)
reduction("nanmean", _nanmean)
reduction("logsumexp", _logsumexp)


_spread("var", _var)
_spread("std", lambda x, **rest: np.sqrt(_var(x, **rest)))
_spread("nanvar", _nanvar)
_spread("nanstd", lambda x, **rest: np.sqrt(_nanvar(x, **rest)))
_spread(
    "var_mean", lambda x, correction, **on: (_var(x, correction=correction, **on), _mean(x, **on))
)

reduction("max", np.max, dtypes=REAL, min_side=1, exact=True)
reduction("min", np.min, dtypes=REAL, min_side=1, exact=True)
reduction("nanmax", np.fmax.reduce, min_side=1, exact=True)
reduction("nanmin", np.fmin.reduce, min_side=1, exact=True)
reduction(
    "aminmax",
    lambda x, **on: (np.min(x, **on), np.max(x, **on)),
    dtypes=REAL,
    min_side=1,
    several=False,
    exact=True,
)
reduction("ptp", lambda x, **on: np.max(x, **on) - np.min(x, **on), min_side=1)

_TRUTHS = BOOL + INTEGER + INEXACT
_COUNTING: dict[str, Any] = {"exact": True, "differentiable": False}
reduction("all", np.all, dtypes=_TRUTHS, returns="bool", **_COUNTING)
reduction("any", np.any, dtypes=_TRUTHS, returns="bool", **_COUNTING)
reduction("count_nonzero", np.count_nonzero, dtypes=ALL, returns="index", **_COUNTING)
for _name in ("argmax", "argmin"):
    reduction(
        _name,
        getattr(np, _name),
        dtypes=REAL,
        min_side=1,
        several=False,
        returns="index",
        **_COUNTING,
    )


def _sorted_rows(x: Any, axis: Axis, keepdims: bool, skip_nan: bool) -> tuple[Any, Any, Any]:
    """The reduced elements in order along a last dim, how many count, and where NaN results."""
    chosen = tuple(range(x.ndim)) if axis is None else tuple(np.atleast_1d(axis))
    present = np.sum(~np.isnan(x), chosen, keepdims=keepdims)
    count = reduced_count(x.shape, axis)
    rows = np.moveaxis(x, chosen, range(-len(chosen), 0)).reshape(*present.shape, count)
    return np.sort(rows), np.maximum(present, 1), present < (1 if skip_nan else count)


def _quantile(x: Any, axis: Axis, keepdims: bool, q: float, method: str, skip_nan: bool) -> Any:
    rows, count, missing = _sorted_rows(x, axis, keepdims, skip_nan)
    rank = q * (count - 1)
    rank = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}.get(method, np.positive)(rank)
    low, high = (
        np.take_along_axis(rows, np.asarray(end(rank), int)[..., None], -1)[..., 0]
        for end in (np.floor, np.ceil)
    )
    weight = 0.5 if method == "midpoint" else rank % 1
    by_step = uses("a + weight * (b - a)")
    mixed = low + weight * (high - low) if by_step else (1 - weight) * low + weight * high
    between = np.where(rank % 1 == 0, low, mixed)
    return np.where(missing, np.nan, between)


def _rank_and_method(draw: st.DrawFn, _: str) -> Args:
    # With so few digits, the rank q * (n - 1) is exact in any precision that a kernel uses.
    return {
        "q": pick(draw, 0.5, 0.25, 0.75, 0.0, 1.0, 0.125, 0.296875, 0.90625, 0.984375),
        "method": pick(draw, "linear", "linear", "lower", "higher", "midpoint", "nearest"),
    }


def _nearest_is_unique(a: Any) -> Any:
    return a.method != "nearest" or a.q * (np.sum(a.x == a.x, a.axis) - 1) % 1 != 0.5


def _order_statistics(prefix: str) -> None:
    def quantile(x: Any, q: float = 0.5, method: str = "midpoint", **on: Any) -> Any:
        return _quantile(x, q=q, method=method, skip_nan=bool(prefix), **on)

    reduction(f"{prefix}median", quantile, min_side=1)
    reduction(
        f"{prefix}quantile",
        quantile,
        min_side=1,
        extras=_rank_and_method,
        defined=_nearest_is_unique,
    )


_order_statistics("")
_order_statistics("nan")
