"""Orthogonal polynomials of degree `n`, by the recurrences whose rounding kernels share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.ops.elementwise import between, unary
from tensorfuzz.ops.formulas import rounding_of, uses

# Kernels change their formula above a degree of 6 or 8.
_DEGREES = {"n": (2, 0, 1, 3, 4, 5, 6, 7, 8, 9, 12, 17, 32)}
# From x, the degree k, and the polynomials of degree k and k - 1, to that of degree k + 1.
Step = Callable[[Any, int, Any, Any], Any]


def _recurrence(first: Callable[[Any], Any], following: Step) -> Callable[[Any, int], Any]:
    def polynomial(x: Any, n: int) -> Any:
        before, value = np.ones_like(x), first(x)
        for k in range(1, n):
            before, value = value, following(x, k, value, before)
        if not n or uses("a recurrence whose terms overflow"):
            return value if n else before
        # Once two terms have overflowed their difference is NaN, but the leading power decides.
        overflowed = np.isnan(value) & ~np.isnan(x)
        return np.where(overflowed, np.sign(first(x)) ** n * np.inf, value)

    return polynomial


def _chebyshev(kind: str, first: Callable[[Any], Any], by_angle: Callable[[Any, int], Any]) -> None:
    """`by_angle` gives the polynomial at the cosine of an angle."""
    by_recurrence = _recurrence(first, lambda x, k, value, before: 2 * x * value - before)

    def polynomial(x: Any, n: int) -> Any:
        if not uses("a multiple of the angle"):
            return by_recurrence(x, n)
        error = rounding_of(lambda: by_angle(np.arccos(x), n))
        return by_recurrence(x, n) + error

    unary(f"chebyshev_{kind}", polynomial, prefer=between(-1, 1), attributes=_DEGREES)
    unary(
        f"shifted_chebyshev_{kind}",
        lambda x, n: polynomial(2 * x - 1, n),
        prefer=between(0, 1),
        attributes=_DEGREES,
    )


_chebyshev("t", lambda x: x, lambda a, n: np.cos(n * a))
_chebyshev("u", lambda x: 2 * x, lambda a, n: np.sin((n + 1) * a) / np.sin(a))
_chebyshev("v", lambda x: 2 * x - 1, lambda a, n: np.cos((n + 0.5) * a) / np.cos(a / 2))
_chebyshev("w", lambda x: 2 * x + 1, lambda a, n: np.sin((n + 0.5) * a) / np.sin(a / 2))

_OTHERS = {
    "hermite_h": _recurrence(lambda x: 2 * x, lambda x, k, p, q: 2 * x * p - 2 * k * q),
    "hermite_he": _recurrence(lambda x: x, lambda x, k, p, q: x * p - k * q),
    "laguerre": _recurrence(
        lambda x: 1 - x, lambda x, k, p, q: ((2 * k + 1 - x) * p - k * q) / (k + 1)
    ),
    "legendre": _recurrence(
        lambda x: x, lambda x, k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1)
    ),
}
for name, reference in _OTHERS.items():
    unary(name, reference, attributes=_DEGREES)
