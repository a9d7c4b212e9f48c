"""Running a reference as if each of its steps had been rounded.

Jittered inputs show how sensitive a problem is. They miss rounding that no change of the inputs
could mimic, such as that of the mean in a two-element layer norm.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from tensorfuzz.oracle.precision import Precision
from tensorfuzz_strategies.numerics import Array

_SOURCE: ContextVar[tuple[np.random.Generator, Precision]] = ContextVar("noise")
# These select or copy digits and never round.
_EXACT = frozenset(
    [
        "maximum",
        "minimum",
        "fmax",
        "fmin",
        "absolute",
        "fabs",
        "negative",
        "positive",
        "conjugate",
        "sign",
        "copysign",
        "clip",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "heaviside",
    ]
)


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Noisy) else value


def _noisy(value: Any) -> Any:
    is_float = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc"
    return np.asarray(value).view(Noisy) if is_float else value


class Noisy(np.ndarray):
    """An array whose arithmetic makes small relative errors."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        result = _noisy(getattr(ufunc, method)(*map(_plain, inputs), **options))
        if isinstance(result, Noisy) and ufunc.__name__ not in _EXACT:
            rng, precision = _SOURCE.get()
            sums = method != "__call__" or ufunc.signature is not None
            amount = precision.sum_noise if sums else precision.step_noise
            view = result.view(np.ndarray)
            view *= rng.uniform(1 - amount, 1 + amount, view.shape)
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _noisy(super().__array_function__(function, types, args, options))


@contextmanager
def rounding_noise(seed: int, precision: Precision) -> Iterator[None]:
    """Within this, `Noisy` arrays make the same errors for the same seed."""
    token = _SOURCE.set((np.random.default_rng(seed), precision))
    try:
        yield
    finally:
        _SOURCE.reset(token)


def jittered(values: Array, rng: np.random.Generator, amount: float, normwise: bool) -> Array:
    """`values`, each moved by between half and all of `amount` times its size."""
    step = rng.uniform(-0.5, 0.5, values.shape)
    step = (step + np.copysign(0.5, step)) * amount
    if values.dtype.kind == "c":
        step = step + 1j * rng.uniform(-amount, amount, values.shape)
    if normwise:
        return np.asarray(values + step * np.abs(values[np.isfinite(values)]).max(initial=0))
    return np.asarray(values * (1 + step))


def smaller_part_moved(values: Array, amount: float) -> Array:
    """Complex `values`, with only the smaller part of each moved, by `amount` times itself."""
    real, imag = values.real, values.imag
    return np.asarray(values + amount * np.where(np.abs(real) < np.abs(imag), real, 1j * imag))
