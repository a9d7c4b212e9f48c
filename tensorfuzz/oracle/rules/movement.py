"""Rules for functions that only move data. One derivative serves them all.

Run on the positions of its operands' elements, such a function shows where each one went.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from tensorfuzz.oracle.tracing import (
    RULES,
    Traced,
    Untraceable,
    current,
    mapped,
    plain,
    step,
    traced,
)
from tensorfuzz_strategies.numerics import Array

_MOVERS = """append array_split atleast_1d atleast_2d atleast_3d block broadcast_arrays broadcast_to
column_stack compress concatenate delete diag diagflat diagonal dsplit dstack expand_dims flip
fliplr flipud hsplit hstack insert moveaxis ravel repeat resize roll rollaxis rot90 select split
squeeze stack take take_along_axis tile transpose tril triu unstack vsplit vstack
matrix_transpose"""


def scatter_add(values: Any, places: Array, size: int) -> Any:
    """A vector of `size` sums, each of the flat `values` that have its place."""
    terms = plain(values)
    total = np.zeros(size, terms.dtype)
    np.add.at(total, places, terms)
    counts = np.bincount(places, minlength=size)
    repeats = bool(counts.max(initial=0) > 1)
    if repeats and (rounding := current().rounding):
        sizes = np.bincount(places, np.abs(terms).astype(float), size)
        # Each write is a step of its own, and so rounds to the tensor's dtype.
        growth = np.minimum(counts, rounding.arithmetic.chain) / 6
        moved = rounding.summed(total, sizes, growth, rounding.arithmetic.step)
        total = np.where(counts > 1, moved, total)
    return step(total, (values,), lambda g, y, k: g[places], repeats)


def moved(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    operands: list[Traced] = []
    packed = (args, tuple(options.values()))
    mapped(lambda one: operands.append(one) if isinstance(one, Traced) else None, packed)
    starts = np.cumsum([1, *(one.size for one in operands)])

    def call(values: Any) -> Any:
        given = iter(values)
        first, rest = mapped(lambda one: next(given) if isinstance(one, Traced) else one, packed)
        return function(*first, **dict(zip(options, rest)))

    @cache
    def numbered(sign: float) -> Any:
        numbers = (sign * np.arange(start, start + x.size) for start, x in zip(starts, operands))
        # A complex operand may be padded with a complex constant.
        shaped = zip(numbers, operands)
        return call(flat.reshape(x.shape) + np.zeros((), x.dtype) for flat, x in shaped)

    def pull(part: Callable[[Any], Any], g: Any, y: Any, k: int) -> Any:
        # Constants, such as padding, are the same under both signs and cancel.
        places = np.ravel(np.real(part(numbered(1.0)) - part(numbered(-1.0))) / 2 - starts[k])
        mine, flat = (places >= 0) & (places < operands[k].size), np.reshape(g, -1)
        flat = flat if mine.all() else flat[mine]
        return scatter_add(flat, places[mine].astype(int), operands[k].size).reshape(
            operands[k].shape
        )

    result = call(plain(operands))
    if isinstance(result, list | tuple):
        parts = map(operator.itemgetter, range(len(result)))
        return [step(part(result), operands, partial(pull, part)) for part in parts]
    return step(result, operands, partial(pull, lambda whole: whole))


def _written(x: Array, index: Any, values: Any) -> Array:
    result = x.copy()
    result[index] = values
    return result


def _reshape(x: Any, *args: Any, **options: Any) -> Any:
    if "order" in options or len(args) > 1:
        return moved(np.reshape, x, *args, **options)
    return step(np.reshape(plain(x), *args, **options), (x,), lambda g, y, k: g.reshape(x.shape))


def _swapaxes(x: Any, one: int, other: int) -> Any:
    return step(plain(x).swapaxes(one, other), (x,), lambda g, y, k: g.swapaxes(one, other))


def _pad(x: Any, widths: Any, mode: str = "constant", **options: Any) -> Any:
    if (
        mode not in ("constant", "edge", "reflect", "symmetric", "wrap")
        or "reflect_type" in options
    ):
        raise Untraceable(f"pad with the mode {mode}")
    return moved(np.pad, x, widths, mode, **options)


def _like(function: Callable[..., Any], x: Any, *args: Any, **options: Any) -> Any:
    return step(function(plain(x), *args, **options), (), None)


def positions(x: Any) -> Array:
    return np.arange(math.prod(x.shape)).reshape(x.shape)


def _combined_at(ufunc: Any, x: Any, index: Any, values: Any) -> Any:
    """`ufunc.at`, as a reduction over a table with a row for each element that is written."""
    places = positions(x)[index]
    terms = np.concatenate([np.ravel(traced(x)), np.broadcast_to(values, places.shape).ravel()])
    places = np.concatenate([np.arange(x.size), places.ravel()])
    return _segments(ufunc, terms, places, x.size).reshape(x.shape)


def _segments(ufunc: Any, terms: Any, places: Array, size: int) -> Any:
    if ufunc is np.add:
        return scatter_add(terms, places, size)
    order, counts = np.argsort(places, kind="stable"), np.bincount(places, minlength=size)
    starts, result = np.cumsum(counts) - counts, np.zeros_like(terms, shape=size)
    for count in np.unique(counts[counts > 0]):
        rows = counts == count
        result[rows] = ufunc.reduce(terms[order[starts[rows, None] + np.arange(count)]], -1)
    return result


def _reduceat(ufunc: Any, x: Any, starts: Any) -> Any:
    if len(starts) == 0 or starts[0] != 0 or (np.diff(starts) <= 0).any():
        raise Untraceable("reduceat over segments that overlap")
    places = positions(np.empty((len(starts), *x.shape[1:])))
    rows = np.searchsorted(starts, np.arange(len(x)), "right") - 1
    return _segments(ufunc, x.ravel(), places[rows].ravel(), places.size).reshape(places.shape)


def _bincount(places: Array, weights: Any, minlength: int = 0) -> Any:
    return scatter_add(weights, places, max(minlength, places.max(initial=-1) + 1))


def _shape(sides: tuple) -> Any:
    """The methods of an array take a shape whole, or side by side."""
    return sides[0] if len(sides) == 1 else sides


for _function in (
    *(getattr(np, name) for name in _MOVERS.split() if hasattr(np, name)),
    np.lib.stride_tricks.sliding_window_view,
    np.fft.fftshift,
    np.fft.ifftshift,
):
    RULES[_function] = partial(moved, _function)
for _function in (np.zeros_like, np.ones_like, np.full_like):
    RULES[_function] = partial(_like, _function)
for _ufunc in (np.add, np.multiply, np.maximum, np.minimum):
    RULES[_ufunc, "at"] = partial(_combined_at, _ufunc)
    RULES[_ufunc, "reduceat"] = partial(_reduceat, _ufunc)
RULES |= {
    np.empty_like: RULES[np.zeros_like],
    np.reshape: _reshape,
    np.swapaxes: _swapaxes,
    np.pad: _pad,
    np.bincount: _bincount,
    np.meshgrid: partial(moved, np.meshgrid),
    np.copy: lambda x, *args, **options: Traced(x.node),
    "__getitem__": partial(moved, operator.getitem),
    "__setitem__": partial(moved, _written),
    "reshape": lambda x, *sides, **options: np.reshape(x, _shape(sides), **options),
    "transpose": lambda x, *axes: np.transpose(x, _shape(axes) if axes else None),
    "flatten": np.ravel,
    "T": np.transpose,
    "mT": lambda x: np.swapaxes(x, -1, -2),
}
