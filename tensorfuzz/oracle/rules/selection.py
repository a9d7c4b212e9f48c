"""Rules for maxima and sorting.

Where candidates are tied, any of them may take the gradient. A rounded run therefore moves
gradient among them at random, and keeps only its sum.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import uses
from tensorfuzz.oracle.rules.movement import positions
from tensorfuzz.oracle.rules.steps import at_kink
from tensorfuzz.oracle.rules.sums import in_rows, reduction, scan
from tensorfuzz.oracle.tracing import RULES, Traced, current, plain, step
from tensorfuzz_strategies.numerics import Array


def _alike(a: Array, b: Array, *sources: Any) -> Array:
    """Equal, or so near that the errors which they carry could have made them differ."""
    run = current()
    is_computed = any(isinstance(x, Traced) and x.node.depth for x in sources)
    error = run.jitter + (run.rounding.arithmetic.step if run.rounding and is_computed else 0)
    return np.asarray((a == b) | (np.abs(a - b) < 4 * error * np.minimum(np.abs(a), np.abs(b))))


def _binary(ufunc: Any, a: Any, b: Any) -> Any:
    left, right = plain(a), plain(b)
    result, tied = ufunc(left, right), _alike(left, right, a, b)
    share = np.where(tied, (1 + at_kink(tied)) / 2, result == left)
    current().ties |= bool(tied.any())
    return step(result, (a, b), lambda g, y, k: _shared(g, 1 - share if k else share, True))


def _shared(g: Any, share: Array, of_two: bool = False) -> Any:
    """A product that does not round, since a share is nearly always 0 or 1."""
    part = np.where((share == 0) & (not current().literal), 0, plain(g) * share)
    if of_two and uses("b + share * (a - b)") and (rounding := current().rounding):
        part = rounding.absolute(part, rounding.arithmetic.step * np.abs(plain(g)))
    return step(part, (g,), lambda h, y, k: _shared(h, share, of_two))


def _extreme(ufunc: Any, x: Any, axes: tuple[int, ...], **options: Any) -> Any:
    result, run = ufunc.reduce(plain(x), axes, keepdims=True, **options), current()
    tied = _alike(plain(x), result, x)
    count = np.maximum(tied.sum(axes, keepdims=True), 1)
    share = tied / count
    if (count > 1).any():
        run.ties = True
        if run.rounding:
            # A kernel may favour one place in every window, and its shares then add up.
            window = tuple(n if k in axes else 1 for k, n in enumerate(tied.shape))
            swing = tied * (run.rounding.scattered(tied.shape) + run.rounding.scattered(window))
            share = share + swing - share * swing.sum(axes, keepdims=True)
    return step(result, (x,), lambda g, y, k: _shared(g, share))


def _within_ties(x: Any, continues: Array, eligible: Any = True) -> Any:
    """`x` itself. Along its rows, an element that `continues` a run is tied with the one before."""
    run = current()
    if not continues.any():
        return x
    run.ties = True
    if run.rounding is None:
        return x
    starts = np.concatenate([np.ones_like(continues[..., :1]), ~continues], -1)
    runs, members = np.cumsum(starts) - 1, np.broadcast_to(eligible, x.shape).ravel()
    takes, gives = (members * run.rounding.scattered(runs.shape) for _ in range(2))
    takes -= members * (np.bincount(runs, takes) / np.maximum(np.bincount(runs, members), 1))[runs]

    def exchanged(g: Any, into: Array, out_of: Array) -> Any:
        flat = plain(g).ravel()
        mixed = flat + 2 * into * np.bincount(runs, out_of * flat.astype(float))[runs]
        return step(mixed.reshape(x.shape), (g,), lambda h, y, k: exchanged(h, out_of, into))

    return step(plain(x), (x,), lambda g, y, k: exchanged(g, takes, gives))


def _sort(x: Any, axis: int | None = -1, **_: Any) -> Any:
    if axis is None:
        return _sort(x.ravel())
    rows = x.swapaxes(axis, -1)
    rows = np.take_along_axis(rows, np.argsort(plain(rows), kind="stable"), -1)
    values = plain(rows)
    return _within_ties(rows, _alike(values[..., 1:], values[..., :-1], x)).swapaxes(axis, -1)


def _running(ufunc: Any, x: Any) -> Any:
    values = plain(x)
    best = ufunc.accumulate(values, -1)
    is_best = (values == best) | np.isnan(values)
    if ((same := best[..., 1:] == best[..., :-1]) & is_best[..., 1:]).any():
        x = _within_ties(x, same, is_best)
    return x.ravel()[np.maximum.accumulate(np.where(is_best, positions(x), 0), -1)]


def _median(x: Any, axes: tuple[int, ...]) -> Any:
    rows = _sort(in_rows(x, axes))
    count = rows.shape[-1]
    middle = (rows[..., (count - 1) // 2] + rows[..., count // 2]) / 2
    return np.where(np.isnan(rows[..., -1]), np.nan, middle)


def _indices(function: Callable[..., Any], x: Any, *args: Any, **options: Any) -> Any:
    run = current()
    run.open_ties |= np.unique(np.abs(plain(x))).size < x.size
    return function(plain(x), *args, **options)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    for ufunc, bounds in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for bound in bounds:
            x = x if bound is None else ufunc(x, bound)
    return x


for _ufunc, _functions in {
    np.maximum: (np.max, np.amax),
    np.minimum: (np.min, np.amin),
    np.fmax: (np.nanmax,),
    np.fmin: (np.nanmin,),
}.items():
    RULES[_ufunc] = partial(_binary, _ufunc)
    reduction(partial(_extreme, _ufunc), *_functions, ufunc=_ufunc)
for _ufunc in (np.maximum, np.minimum):
    scan(partial(_running, _ufunc), _ufunc)
for _function in (np.argmax, np.argmin, np.argsort, np.argpartition):
    RULES[_function] = partial(_indices, _function)
reduction(_median, np.median)
RULES |= {np.sort: _sort, np.clip: _clip}
