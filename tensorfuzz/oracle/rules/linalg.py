"""Rules for factorisations, solvers and Fourier transforms.

A stable algorithm gives nearly the exact result for a matrix near the given one. Both errors are
in proportion to the largest element of each matrix, and not to each element.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import uses
from tensorfuzz.oracle.rules.steps import conj, rounded, scaled, shifted
from tensorfuzz.oracle.rules.sums import adjoint
from tensorfuzz.oracle.tracing import RULES, Untraceable, current, plain, step, traced
from tensorfuzz_strategies.numerics import Array

# Up to this side, the gradient of a determinant comes from minors, and so needs no inverse.
_MOST_FOR_MINORS = 5


def _blurred(x: Any, dims: int = 2, steps: float | None = None) -> Array:
    values, rounding = plain(x), current().rounding
    if rounding is None or not values.size:
        return np.asarray(values)
    steps = steps or 1 + math.sqrt(max(values.shape[-dims:]))
    largest = np.abs(values).max(tuple(range(-dims, 0)), keepdims=True)
    if not rounding.in_range(steps * largest).all():
        raise FloatingPointError("the algorithm forms a norm that leaves the range")
    return rounding.absolute(values, steps * rounding.arithmetic.addition * largest)


def _solve(a: Any, b: Any) -> Any:
    if np.ndim(b) == 1:
        return _solve(a, b[:, None])[..., 0]
    matrix = _blurred(a)
    singular = (np.linalg.slogdet(matrix)[0] == 0)[..., None, None]
    right = plain(b)[(None,) * (matrix.ndim - np.ndim(b))]
    result = np.linalg.solve(np.where(singular, np.eye(matrix.shape[-1]), matrix), right)

    def pull(g: Any, y: Any, k: int) -> Any:
        pulled = _solve(adjoint(a), g)
        return pulled if k else -pulled @ adjoint(y)

    return step(_blurred(np.where(singular, np.nan, result)), (a, b), pull, True)


def _inv(a: Any) -> Any:
    inverse = _solve(a.held(), np.broadcast_to(np.eye(a.shape[-1]), a.shape))
    return step(plain(inverse), (a,), lambda g, y, k: -adjoint(y) @ g @ adjoint(y), True)


def _spectrum(a: Any) -> Array:
    return np.linalg.svd(plain(a), compute_uv=False)


def _is_null(spectrum: Array) -> Array:
    """In a rounded run, the singular values that rounding cannot tell from 0."""
    rounding, largest = current().rounding, spectrum.max(-1, keepdims=True, initial=0)
    return spectrum < (32 * rounding.arithmetic.addition * largest if rounding else 0)


def _by_inverse(a: Any, determinant: Any) -> Any:
    return determinant[..., None, None] * _inv(a).mT


def _cofactors(a: Any, determinant: Any) -> Any:
    if (side := a.shape[-1]) > _MOST_FOR_MINORS:
        return _by_inverse(a, determinant)
    # The other formula is only right for a matrix that has an inverse.
    if uses("the determinant times the inverse") and not _is_null(_spectrum(a)).any():
        return _by_inverse(a, determinant)
    rest = np.arange(side - 1) + (np.arange(side - 1) >= np.arange(side)[:, None])
    signs = (-1.0) ** np.add.outer(range(side), range(side))
    return _det(a[..., rest[:, None, :, None], rest[None, :, None, :]]) * signs


def _det(a: Any) -> Any:
    def pull(g: Any, y: Any, k: int) -> Any:
        return scaled(g[..., None, None], conj(_cofactors(a, y)))

    return step(rounded(np.linalg.det(_blurred(a)), 1 + a.shape[-1] / 2), (a,), pull, True)


def _slogdet(a: Any) -> Any:
    sign, size = np.linalg.slogdet(_blurred(a))
    logarithm = step(
        size + 1j * np.angle(sign), (a,), lambda g, y, k: g[..., None, None] * adjoint(_inv(a))
    )
    # The logarithms of the pivots may cancel.
    pivots = np.abs(np.log(_spectrum(a)))
    size = logarithm.real + np.sum(traced(pivots), -1) - pivots.sum(-1)
    return np.exp(1j * logarithm.imag) if np.iscomplexobj(a) else sign, size


def _halved_diagonal(x: Any) -> Any:
    side = x.shape[-1]
    return x * (np.tri(side) - np.eye(side) / 2)


def _from_lower(pulled: Any) -> Any:
    """The gradient for a Hermitian matrix of which only the lower triangle is read."""
    return _halved_diagonal(pulled + adjoint(pulled))


def _cholesky(a: Any) -> Any:
    def pull(g: Any, y: Any, k: int) -> Any:
        inverse = _inv(y)
        return _from_lower(adjoint(inverse) @ _halved_diagonal(adjoint(y) @ np.tril(g)) @ inverse)

    return step(_blurred(np.linalg.cholesky(_blurred(a))), (a,), pull, True)


def _sweeps(a: Any) -> float:
    """The steps' worth of error in a factorisation, each of whose sweeps touches every element."""
    return 2 + math.sqrt(side := max(a.shape[-2:])) + side / 4


def _swept(a: Any) -> Array:
    """A matrix as its reflections see it. Where its elements are alike, its norm sets the error."""
    if current().rounding is None or not a.size:
        return np.asarray(plain(a))
    norms = _spectrum(a)[..., 0] / np.abs(plain(a)).max((-2, -1))
    return _blurred(a, steps=max(_sweeps(a), 2 * np.nan_to_num(norms).max()))


def _several(parts: Any, dims: tuple[int, ...], a: Any, pull: Callable[..., Any]) -> tuple:
    """Records results that share one backward pass, `pull(gradients, results)`."""
    parts = [_blurred(part, count, _sweeps(a)) for part, count in zip(parts, dims)]
    ends = np.cumsum([part.size for part in parts])

    def split(flat: Any) -> tuple:
        pieces = (flat[end - part.size : end].reshape(part.shape) for end, part in zip(ends, parts))
        return tuple(x if part.dtype.kind == "c" else x.real for x, part in zip(pieces, parts))

    flat = np.concatenate([part.ravel() for part in parts])
    return split(step(flat, (a,), lambda g, y, k: pull(split(g), split(y)), True))


def _diagonal(values: Any) -> Any:
    return values[..., None] * np.eye(values.shape[-1])


def _over_gaps(x: Any, values: Any) -> Any:
    """x[i, j] / (values[j] - values[i]), and 0 on the diagonal."""
    diagonal = np.eye(values.shape[-1], dtype=bool)
    gaps = np.where(diagonal, 1, values[..., None, :] - values[..., None])
    return scaled(np.where(diagonal, 0, x), 1 / gaps)


def _eigh(a: Any, UPLO: str = "L") -> tuple:
    def pull(gradients: tuple, results: tuple) -> Any:
        (by_values, by_vectors), (values, vectors) = gradients, results
        inner = _diagonal(by_values) + _over_gaps(adjoint(vectors) @ by_vectors, values)
        return _from_lower(vectors @ inner @ adjoint(vectors))

    a = a if UPLO == "L" else adjoint(a)
    current().kinks = True
    return _several(np.linalg.eigh(_swept(a)), (1, 2), a, pull)


def _eig(a: Any) -> tuple:
    """The vectors' derivative keeps their length, and leaves their phase as it is."""

    def pull(gradients: tuple, results: tuple) -> Any:
        (by_values, by_vectors), (values, vectors) = gradients, results
        inner = adjoint(vectors) @ by_vectors
        inner = inner - adjoint(vectors) @ vectors * np.diagonal(inner, 0, -2, -1)[..., None, :]
        inner = _diagonal(by_values) + _over_gaps(inner, np.conjugate(values))
        return _solve(adjoint(vectors), inner @ adjoint(vectors))

    parts = np.linalg.eig(_swept(a))
    return _several([part.astype(complex) for part in parts], (1, 2), a, pull)


def _settled(gradient: Any, a: Any) -> Any:
    """A singular value of 0 has any vectors, and so no gradient."""
    return np.where(_is_null(_spectrum(a)) & (plain(gradient) != 0), np.nan, gradient)


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    def pull(gradients: tuple, results: tuple) -> Any:
        (by_u, by_s, by_vh), (u, s, vh) = gradients, results
        if u.shape[-1] != vh.shape[-2]:
            raise Untraceable("the derivative of a full SVD")
        left, right = adjoint(u) @ by_u, vh @ adjoint(by_vh)
        inner = _over_gaps(left - adjoint(left), s * s) * s[..., None, :] + _diagonal(
            _settled(by_s, a)
        )
        inner = inner + s[..., None] * _over_gaps(right - adjoint(right), s * s)
        if np.iscomplexobj(a):
            inner = inner + scaled(1j * left.imag * np.eye(s.shape[-1]), 1 / s[..., None])
        total = u @ inner @ vh
        if a.shape[-2] > a.shape[-1]:
            return total + scaled(by_u - u @ left, 1 / s[..., None, :]) @ vh
        if a.shape[-2] < a.shape[-1]:
            return total + u @ scaled(by_vh - adjoint(right) @ vh, 1 / s[..., None])
        return total

    current().kinks = True
    if compute_uv:
        return _several(np.linalg.svd(_swept(a), full_matrices), (2, 1, 2), a, pull)
    u, s, vh = _svd(a, False)
    return step(plain(s), (a,), lambda g, y, k: (u * _settled(g, a)[..., None, :]) @ vh, True)


def _qr(a: Any, mode: Any = "reduced") -> tuple:
    def pull(gradients: tuple, results: tuple) -> Any:
        (by_q, by_r), (q, r), side = gradients, results, min(a.shape[-2:])
        if q.shape[-1] > side:
            raise Untraceable("the derivative of a complete QR")
        by_r = np.triu(by_r)
        # In a wide matrix the first columns decide Q, and the others are only multiplied by it.
        by_q = by_q + a[..., side:] @ adjoint(by_r[..., side:])
        inner = r[..., :side] @ adjoint(by_r[..., :side]) - adjoint(by_q) @ q
        inner = _halved_diagonal(inner) + adjoint(_halved_diagonal(inner))
        first = adjoint(_solve(r[..., :side], adjoint(by_q + q @ inner)))
        return np.concatenate([first, q @ by_r[..., side:]], -1)

    return _several(np.linalg.qr(_blurred(a), mode), (2, 2), a, pull)


def _deflated(a: Array) -> Array:
    """LAPACK's bdsqr drops an element beside the diagonal once it is below eps**(7/8)."""
    if not (uses("an iteration that stops at its tolerance") and (rounding := current().rounding)):
        return a
    return _blurred(a, steps=min(rounding.arithmetic.addition ** (-1 / 8), 100) / 2)


def _pinv(a: Any, *args: Any, **options: Any) -> Any:
    def pull(g: Any, y: Any, k: int) -> Any:
        gh, yh = adjoint(g), adjoint(y)
        beside = (gh - a @ y @ gh) @ y @ yh + yh @ y @ (gh - gh @ y @ a)
        return beside - yh @ g @ yh

    # It starts from an SVD, and so has the backward error of one.
    inverse = np.linalg.pinv(_deflated(_swept(a)), *args, **options)
    return step(_blurred(inverse, steps=2 + math.sqrt(max(a.shape[-2:]))), (a,), pull, True)


def _matrix_power(a: Any, n: int) -> Any:
    a, result = _inv(a) if n < 0 else a, np.zeros_like(a) + np.eye(a.shape[-1])
    # An overflow spreads along the rows in one order, and along the columns in the other.
    is_mirrored = uses("powers that are multiplied from the left")
    for _ in range(abs(n)):
        result = a @ result if is_mirrored else result @ a
    return result


def _dft(x: Any, inverse: bool, factor: float) -> Any:
    """Along the last axis. Errors grow with the logarithm of the length."""
    transform = partial(np.fft.ifft, norm="forward") if inverse else np.fft.fft
    result = step(
        transform(plain(x)) * factor, (x,), lambda g, y, k: _dft(g, not inverse, factor), True
    )
    if (rounding := current().rounding) is None:
        return result
    sizes = np.abs(plain(result))
    typical = np.hypot.reduce(sizes, -1, keepdims=True) / math.sqrt(x.shape[-1])
    amount = math.log2(2 * x.shape[-1]) * typical + sizes.max(-1, keepdims=True)
    # A prime factor of the length is one plain sum, whose terms are alike at a peak.
    amount = amount + sizes * (_longest_radix(x.shape[-1]) // 16)
    return shifted(result, rounding.arithmetic.addition * amount)


@lru_cache(maxsize=256)
def _longest_radix(length: int) -> int:
    """The largest prime factor up to 256. For a larger one, Bluestein's algorithm is quicker."""
    longest = 1
    for factor in range(2, min(length, 256) + 1):
        while length % factor == 0:
            longest, length = factor, length // factor
    return longest


def _sized(x: Any, length: int) -> Any:
    missing = length - x.shape[-1]
    return np.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, missing)]) if missing > 0 else x[..., :length]


def _fft(name: str, x: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Any:
    x, inverse = x.swapaxes(axis, -1), name.startswith("i")
    from_half, to_half = name in ("irfft", "hfft"), name in ("rfft", "ihfft")
    n = n or (2 * x.shape[-1] - 2 if from_half else x.shape[-1])
    x = _sized(x, n // 2 + 1 if from_half else n)
    if from_half:
        x = np.concatenate([x, conj(x[..., (n - 1) // 2 : 0 : -1])], -1)
    power = 0.5 if norm == "ortho" else float(inverse != (norm == "forward"))
    result = _dft(x, inverse, n**-power)
    result = result.real if from_half else result[..., : n // 2 + 1] if to_half else result
    return result.swapaxes(axis, -1)


def _fftn(name: str, usual: Any, x: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    axes = axes or usual or range(-len(s) if s else -x.ndim, 0)
    names = [name.replace("r", "")] * (len(axes) - 1) + [name]
    passes = list(zip(names, s or [None] * len(axes), axes))
    for one, n, axis in passes if name == "irfft" else passes[::-1]:
        x = _fft(one, x, n, axis, norm)
    return x


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    RULES[getattr(np.fft, _name)] = partial(_fft, _name)
for _name in ("fft", "ifft", "rfft", "irfft"):
    RULES[getattr(np.fft, f"{_name}n")] = partial(_fftn, _name, None)
    RULES[getattr(np.fft, f"{_name}2")] = partial(_fftn, _name, (-2, -1))
RULES |= {
    np.linalg.solve: _solve,
    np.linalg.inv: _inv,
    np.linalg.det: _det,
    np.linalg.slogdet: _slogdet,
    np.linalg.cholesky: _cholesky,
    np.linalg.eig: _eig,
    np.linalg.eigh: _eigh,
    np.linalg.eigvalsh: lambda *args, **options: _eigh(*args, **options)[0],
    np.linalg.svd: _svd,
    np.linalg.qr: _qr,
    np.linalg.pinv: _pinv,
    np.linalg.matrix_power: _matrix_power,
}
