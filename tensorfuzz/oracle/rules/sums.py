"""Rules for sums, products and contractions."""

from __future__ import annotations

import math
import string
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import uses
from tensorfuzz.oracle.rules.movement import moved
from tensorfuzz.oracle.rules.steps import conj, recomputed, scaled, shifted
from tensorfuzz.oracle.tracing import RULES, Untraceable, current, plain, step, traced
from tensorfuzz_strategies.numerics import Array


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    chosen = range(x.ndim) if axis is None else np.atleast_1d(axis).tolist()
    return tuple(one % x.ndim for one in chosen) if x.ndim else ()


def in_rows(x: Any, axes: tuple[int, ...]) -> Any:
    """With the given axes merged into a last one."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (*(x.shape[axis] for axis in kept), math.prod(x.shape[axis] for axis in axes))
    return (x if [*kept, *axes] == sorted([*kept, *axes]) else x.transpose(*kept, *axes)).reshape(
        shape
    )


def reduction(over_axes: Callable[..., Any], *functions: Any, ufunc: Any = None) -> None:
    """Enters `over_axes(x, axes)`, which keeps or drops the axes as it likes."""

    def apply(
        x: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False, **rest: Any
    ) -> Any:
        axes = axes_of(x, axis)
        result = over_axes(x if dtype is None else x.astype(dtype), axes, **rest)
        sides = [
            1 if k in axes else side for k, side in enumerate(x.shape) if keepdims or k not in axes
        ]
        return result if result.shape == tuple(sides) else result.reshape(sides)

    RULES.update(dict.fromkeys(functions, apply))
    if ufunc is not None:
        RULES[ufunc, "reduce"] = lambda x, axis=0, **options: apply(x, axis, **options)


def _sum(x: Any, axes: tuple[int, ...]) -> Any:
    if len(axes) > 1 and uses("a sum over one axis at a time"):
        return _sum(_sum(x, axes[1:]), axes[:1])
    terms = plain(x)
    total, count = np.sum(terms, axes, keepdims=True), math.prod(terms.shape[k] for k in axes)
    if count > 1 and (rounding := current().rounding):
        growth = rounding.growth(count, in_rows(terms, axes))
        total = rounding.summed(total, np.sum(np.abs(terms), axes, keepdims=True), growth)
    return step(total, (x,), lambda g, y, k: g, count > 1)


def _mean(x: Any, axes: tuple[int, ...]) -> Any:
    """A kernel divides the sum before it stores it, so only the quotient must be in range."""
    count = math.prod(x.shape[axis] for axis in axes)
    mean = _sum(step(plain(x) / count, (x,), lambda g, y, k: g / count), axes)
    # Even the mean of one element is multiplied by something, as in x * scale - mean * scale.
    return mean * 1.0 if count == 1 else mean


def _variance(x: Any, axes: tuple[int, ...], ddof: float = 0) -> Any:
    count = math.prod(x.shape[axis] for axis in axes)
    centred = x - _mean(x, axes)
    return _sum(np.square(np.abs(centred) if x.dtype.kind == "c" else centred), axes) / (
        count - ddof
    )


def _prod(x: Any, axes: tuple[int, ...]) -> Any:
    """By halves, so that the derivative needs no division and is right at 0."""
    rows = in_rows(x, axes)
    while (count := rows.shape[-1]) > 1:
        half = count // 2
        pairs = rows[..., :half] * rows[..., half : 2 * half]
        rows = np.concatenate([pairs, rows[..., -1:]], -1) if count % 2 else pairs
    return rows if count else np.ones_like(rows, shape=rows.shape[:-1])


def _logsumexp(x: Any, axes: tuple[int, ...]) -> Any:
    """Its backward pass starts from the rounded result."""
    peak = np.max(plain(x), axes, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, 0)
    total = peak + np.log(_sum(np.exp(x.held() - peak), axes))
    return step(plain(total), (x, total), lambda g, y, k: scaled(g, np.exp(x - y)), True)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if (ord not in (None, "fro") and len(axes_of(x, axis)) > 1) or ord == 0:
        raise Untraceable("a matrix norm")
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(np.abs(x), axis, keepdims=keepdims)
    power = 2 if ord in (None, "fro") else ord
    return np.sum(np.abs(x) ** power, axis, keepdims=keepdims) ** (1 / power)


def scan(along_rows: Callable[[Any], Any], ufunc: Any, *functions: Any) -> None:
    """Enters a function that works along the last axis."""

    def apply(x: Any, axis: int | None = None) -> Any:
        if axis is None or x.ndim == 0:
            return along_rows(x.ravel())
        return along_rows(x.swapaxes(axis, -1)).swapaxes(axis, -1)

    RULES.update(dict.fromkeys(functions, apply))
    RULES[ufunc, "accumulate"] = lambda x, axis=0: apply(x, axis)


def _cumsum(x: Any) -> Any:
    terms, count = plain(x), x.shape[-1]
    totals = np.cumsum(terms, -1)
    if rounding := current().rounding:
        growth = np.minimum(rounding.growth(count, terms), np.arange(count) / 6)
        totals = rounding.summed(totals, np.cumsum(np.abs(terms), -1), growth)
    return step(totals, (x,), lambda g, y, k: _cumsum(g[..., ::-1])[..., ::-1], True)


def _by_doubling(ufunc: Any, x: Any) -> Any:
    for reach in (2**k for k in range(max(x.shape[-1] - 1, 0).bit_length())):
        x = np.concatenate([x[..., :reach], ufunc(x[..., :-reach], x[..., reach:])], -1)
    return x


def _cumprod(x: Any) -> Any:
    products = _by_doubling(np.multiply, x)
    if not (uses("a gradient that divides by its input") and plain(x).all()):
        return products

    def pull(g: Any, y: Any, k: int) -> Any:
        return _cumsum((g * conj(y))[..., ::-1])[..., ::-1] / conj(x)

    return step(plain(products), (x,), pull, True)


def _through_logarithms(x: Any) -> Any:
    """`x` itself, with a gradient that was an exponent beside it."""
    if not (uses("a backward pass in logarithms") and (rounding := current().rounding)):
        return x
    unit = 4 * rounding.arithmetic.step + rounding.arithmetic.addition * x.shape[-1] / 6
    error = unit * (4 + np.abs(plain(x)))
    shift = rounding.absolute(np.zeros(x.shape), np.minimum(error, 64))
    # In some runs all exponents grow, since those on the way in and out could otherwise cancel.
    factor = np.exp(np.abs(shift) if rounding.sample % 4 == 1 else shift)
    return step(plain(x), (x,), lambda g, y, k: g * factor)


def _logcumsumexp(x: Any) -> Any:
    """A plain loop rounds more often than the scan here, and so gathers error like a sum."""
    totals = _through_logarithms(_by_doubling(np.logaddexp, _through_logarithms(x)))
    if (rounding := current().rounding) is None:
        return totals
    growth = np.arange(x.shape[-1]) / 6
    return shifted(totals, rounding.arithmetic.addition * growth * (1 + np.abs(plain(totals))))


def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    x = x.swapaxes(axis, -1)
    for _ in range(n):
        x = x[..., 1:] - x[..., :-1]
    return x.swapaxes(axis, -1)


def adjoint(x: Any) -> Any:
    return conj(np.swapaxes(x, -1, -2))


def _contracted(product: Array, sizes: Callable[[], Array], count: int, *rows: Array) -> Array:
    if (rounding := current().rounding) is None or product.dtype.kind not in "fc":
        return product
    return rounding.summed(product, sizes(), rounding.growth(count, *rows))


def _matmul(a: Any, b: Any) -> Any:
    if np.ndim(a) == 1:
        return _matmul(a[None], b)[(..., 0) if np.ndim(b) == 1 else (..., 0, slice(None))]
    if np.ndim(b) == 1:
        return _matmul(a, b[:, None])[..., 0]
    left, right = plain(a), plain(b)
    rows = left, np.swapaxes(right, -1, -2)
    product = _contracted(left @ right, lambda: np.abs(left) @ np.abs(right), left.shape[-1], *rows)

    def pull(g: Any, y: Any, k: int) -> Any:
        return adjoint(recomputed(a)) @ g if k else g @ adjoint(recomputed(b))

    return step(product, (a, b), pull, True)


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    mine, theirs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    left, right = in_rows(a, axes_of(a, mine)), in_rows(b, axes_of(b, theirs))
    flat = [x.reshape(math.prod(x.shape[:-1]), x.shape[-1]) for x in (left, right)]
    return (flat[0] @ flat[1].T).reshape((*left.shape[:-1], *right.shape[:-1]))


def _dot(axis: int, a: Any, b: Any) -> Any:
    if min(np.ndim(a), np.ndim(b)) == 0:
        return a * b
    return _tensordot(a, b, (-1, axis if np.ndim(b) > 1 else -1))


def _kron(a: Any, b: Any) -> Any:
    spread = [partial(np.kron, b=np.ones(b.shape, int)), partial(np.kron, np.ones(a.shape, int))]
    left, right = (x.ravel()[f(np.arange(x.size).reshape(x.shape))] for f, x in zip(spread, (a, b)))
    return left * right


def _einsum(equation: str, *operands: Any, optimize: Any = False) -> Any:
    """Spells out the ellipsis and the result, and takes the diagonals first."""
    given, arrow, result = equation.replace(" ", "").partition("->")
    if not arrow:
        result = "..." + "".join(sorted(c for c in given if given.count(c) == 1 and c.isalpha()))
    spare, batch = "".join(c for c in string.ascii_letters if c not in equation), 0
    terms, factors = [], []
    for term, x in zip(given.split(","), operands, strict=True):
        batch = max(batch, dims := np.ndim(x) - len(term.replace("...", "")))
        term = term.replace("...", spare[:dims][::-1])
        terms.append("".join(dict.fromkeys(term)))
        diagonal = partial(np.einsum, f"{term}->{terms[-1]}")
        factors.append(x if terms[-1] == term else moved(diagonal, traced(x)))
    return _summed_product(terms, result.replace("...", spare[:batch][::-1]), factors)


def _summed_product(terms: list[str], result: str, factors: list[Any]) -> Any:
    equation, values = f"{','.join(terms)}->{result}", plain(factors)
    sides = {
        c: side for term, x in zip(terms, values) for c, side in zip(term, np.shape(x)) if side != 1
    }
    inner = [c for c in sides if c not in result]
    count = math.prod(sides[c] for c in inner)

    def pull(g: Any, y: Any, k: int) -> Any:
        others = [
            np.ones(np.shape(x)) if j == k else conj(recomputed(x)) for j, x in enumerate(factors)
        ]
        return _summed_product([*terms, result], terms[k], [*others, g])

    rows = [
        in_rows(x, tuple(map(term.index, inner)))
        for term, x in zip(terms, values)
        if all(c in term and x.shape[term.index(c)] > 1 for c in inner)
    ]
    product = np.einsum(equation, *values)
    product = _contracted(
        np.asarray(product),
        lambda: np.einsum(equation, *map(np.abs, values)),
        count,
        *rows or [np.ones(count)],
    )
    return step(product, factors, pull, True)


reduction(_sum, np.sum, ufunc=np.add)
reduction(_prod, np.prod, ufunc=np.multiply)
reduction(_logsumexp, ufunc=np.logaddexp)
reduction(lambda x, axes: np.sqrt(_sum(x * x, axes)), ufunc=np.hypot)
reduction(lambda x, axes: _sum(np.where(np.isnan(x), 0, x), axes), np.nansum)
reduction(_mean, np.mean)
reduction(_variance, np.var)
reduction(lambda *args, **options: np.sqrt(_variance(*args, **options)), np.std)
scan(_cumsum, np.add, np.cumsum)
scan(_cumprod, np.multiply, np.cumprod)
scan(_logcumsumexp, np.logaddexp)
RULES |= {
    np.linalg.norm: _norm,
    np.diff: _diff,
    np.trace: lambda x, *args, **options: np.sum(np.diagonal(x, *args, **options), -1),
    np.matmul: _matmul,
    np.tensordot: _tensordot,
    np.dot: partial(_dot, -2),
    np.inner: partial(_dot, -1),
    np.vdot: lambda a, b: conj(np.ravel(a)) @ np.ravel(b),
    np.outer: lambda a, b: np.ravel(a)[:, None] * np.ravel(b),
    np.kron: _kron,
    np.einsum: _einsum,
    np.linalg.multi_dot: partial(reduce, np.matmul),
}
