"""Ops that give values and say where they came from. Of equal values, any one may be named.

Scripts quote the functions that observe a result, so each of them stands alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define, derive, spec_of
from tensorfuzz.ops.drawing import bad_axis, pick, shape_and_axis
from tensorfuzz.ops.families import pooling, scans, sorting  # noqa: F401
from tensorfuzz.ops.formulas import untraced
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import REAL, Array, widen

_PAIR: dict[str, Any] = {"returns": ("same", "index"), "exact": True}
# Values from a wide range are hardly ever equal.
_FEW_VALUES = Domain(min=0, max=6, transform=np.floor)


def picked(outputs: tuple, x: Array, axis: int, ties: str = "any", **_: Any) -> tuple:
    """The values, those that the indices pick, and the indices or else whether they are valid."""
    values, indices = outputs
    places = indices.reshape(x.take([0], axis).shape)
    chosen = np.take_along_axis(x, places % x.shape[axis], axis)
    return values, chosen, places if ties == "first" else places // x.shape[axis] == 0


def _along_an_axis(draw: st.DrawFn, dtype: str) -> Args:
    shape, axis = shape_and_axis(draw, least=1)
    x = Slot(shape, dtype, prefer=pick(draw, None, None, _FEW_VALUES))
    return {"x": x, "axis": axis, "keepdims": pick(draw, False, True)}


def _reduction(name: str, choose: Callable[..., Any], arguments: Arguments, **traits: Any) -> None:
    """`choose(rows)` gives a value and an index for each row along the last axis."""

    def reference(x: Any, axis: int, keepdims: bool, ties: str = "any") -> Any:
        both = choose(np.moveaxis(x, axis, -1))
        return tuple(np.expand_dims(part, axis) for part in both) if keepdims else both

    traits = {"observe": picked, "dtypes": REAL, **_PAIR} | traits
    define(name, reference, arguments, invalid=bad_axis(arguments), **traits)


def _with_ties(draw: st.DrawFn, dtype: str) -> Args:
    """`ties` is no argument of the call. "first" holds a framework to the first index."""
    return _along_an_axis(draw, dtype) | {"ties": pick(draw, "any", "first")}


def _at_rank(rows: Any, ranks: Any) -> Any:
    order = np.argsort(untraced(rows), kind="stable")
    return tuple(
        np.take_along_axis(x, ranks[..., None], -1)[..., 0] for x in (np.sort(rows), order)
    )


def _lower_median(rows: Any) -> Any:
    count = rows.shape[-1]
    return _at_rank(rows, np.where(np.isnan(rows).any(-1), count - 1, (count - 1) // 2))


def _lower_median_of_numbers(rows: Any) -> Any:
    return _at_rank(rows, np.asarray(np.maximum((~np.isnan(rows)).sum(-1) - 1, 0) // 2))


_reduction("max_with_indices", lambda x: (np.max(x, -1), np.argmax(untraced(x), -1)), _with_ties)
_reduction("min_with_indices", lambda x: (np.min(x, -1), np.argmin(untraced(x), -1)), _with_ties)
_reduction("median_with_indices", _lower_median, _along_an_axis)
_reduction("nanmedian_with_indices", _lower_median_of_numbers, _along_an_axis)


def _run_lengths(rows: Array) -> Array:
    """For each element of the sorted rows, how many equal ones come before it."""
    rows, places = np.sort(rows), np.arange(rows.shape[-1])
    starts = np.where(rows != np.roll(rows, 1, -1), places, 0)
    return places - np.maximum.accumulate(starts, -1)


def _has_one_mode(a: Any) -> bool:
    lengths = _run_lengths(np.moveaxis(widen(a.x), a.axis, -1))
    return bool(((lengths == lengths.max(-1, keepdims=True)).sum(-1) == 1).all())


def frequency(outputs: tuple, x: Array, axis: int, **_: Any) -> tuple:
    """How often each value occurs, and whether its index names it."""
    values, indices = (part.reshape(x.take([0], axis).shape) for part in outputs)
    is_named = np.take_along_axis(x, indices % x.shape[axis], axis) == values
    return (x == values).sum(axis), is_named & (indices // x.shape[axis] == 0)


_reduction(
    "mode",
    lambda rows: _at_rank(rows, np.asarray(_run_lengths(untraced(rows)).argmax(-1))),
    _along_an_axis,
    observe=frequency,
    smooth=_has_one_mode,
    # Whether two NaN count as one value is left open.
    defined=lambda a: a.x == a.x,
)


def in_sorted_order(outputs: tuple, x: Array, axis: int, stable: bool, **_: Any) -> tuple:
    """The values, those that the indices pick, and the indices: in any order unless stable."""
    values, indices = outputs
    chosen = np.take_along_axis(x, indices, axis)
    return values, chosen, indices if stable else np.sort(indices, axis)


def _sorted(x: Any, **order: Any) -> Any:
    values = spec_of("sort").reference(x, **order)
    return values, spec_of("argsort").reference(untraced(x), **order)


derive("sort_with_indices", "sort", reference=_sorted, observe=in_sorted_order, **_PAIR)


def picked_so_far(outputs: tuple, x: Array, axis: int) -> tuple:
    """The values, those that the indices pick, and whether no index lies ahead of its place."""
    values, indices = (np.moveaxis(part, axis, -1) for part in outputs)
    places = np.arange(x.shape[axis])
    chosen = np.take_along_axis(np.moveaxis(x, axis, -1), np.clip(indices, 0, places), -1)
    return values, chosen, (indices >= 0) & (indices <= places)


def _running(extreme: np.ufunc, x: Any, axis: int) -> Any:
    values = extreme.accumulate(x, axis)
    is_best = np.moveaxis((untraced(values) == untraced(x)) | np.isnan(x), axis, -1)
    indices = np.maximum.accumulate(is_best * np.arange(x.shape[axis]), -1)
    return values, np.moveaxis(indices, -1, axis)


for _name, _extreme in (("cummax", np.maximum), ("cummin", np.minimum)):
    _reference = partial(_running, _extreme)
    derive(f"{_name}_with_indices", _name, reference=_reference, observe=picked_so_far, **_PAIR)


def picked_in_windows(outputs: tuple, x: Array, **args: Any) -> tuple:
    """The values, those that the flat indices pick, and whether each lies in its own window."""
    values, indices = outputs
    space, size = x.shape[2:], int(np.prod(x.shape[2:]))
    inside, places = indices // size == 0, np.unravel_index(indices % size, space)
    batch, channel, *windows = np.indices(indices.shape, sparse=True)
    for dim, (place, window) in enumerate(zip(places, windows)):
        if "output_size" in args:
            count = args["output_size"][dim]
            start, stop = window * space[dim] // count, -((window + 1) * -space[dim] // count)
            inside &= (start <= place) & (place < stop)
        else:
            offset = place + args["padding"][dim] - window * args["stride"][dim]
            tap, between = np.divmod(offset, args["dilation"][dim])
            inside &= (between == 0) & (tap >= 0) & (tap < args["kernel_size"][dim])
    return values, x[(batch, channel, *places)], inside


def _pooled(pool: Callable[..., Any], x: Any, **window: Any) -> Any:
    """Pooling the ranks of the elements shows where each maximum lies."""

    def flat(planes: Any) -> Any:
        return planes.reshape(*planes.shape[:2], math.prod(planes.shape[2:]))

    order = np.argsort(flat(untraced(x)), kind="stable")
    ranks = pool(np.argsort(order).reshape(x.shape) * 1.0, **window).astype(int)
    return pool(x, **window), np.take_along_axis(order, flat(ranks), -1).reshape(ranks.shape)


for _name in (f"{kind}max_pool{dims}d" for kind in ("", "adaptive_") for dims in (1, 2, 3)):
    derive(
        f"{_name}_with_indices",
        _name,
        reference=partial(_pooled, spec_of(_name).reference),
        observe=picked_in_windows,
        # The plain op makes the invalid calls, which meet the same checks.
        invalid={},
        **_PAIR,
    )
