"""What a reference can tell the judge besides its result: other formulas, and constants."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np

Formula: TypeAlias = Callable[..., Any]


class Exactly:
    """How a reference is run outside the judge, which puts a run of its own into `RUN`."""

    def uses(self, formula: str) -> bool:
        return False

    def computed(self, values: Any) -> Any:
        return values


_EXACTLY = Exactly()
RUN: ContextVar[Any] = ContextVar("run", default=_EXACTLY)


def uses(name: str) -> bool:
    """Whether this run of a reference takes the textbook formula of that name."""
    return bool(RUN.get().uses(name))


def also(name: str, textbook: Formula) -> Callable[[Formula], Formula]:
    """Lists another formula for a function: equal in exact arithmetic, but less accurate.

    An error that `textbook` makes too, when its steps are rounded, is `imprecise`.
    """

    def listed(careful: Formula) -> Formula:
        return lambda *args, **options: (textbook if uses(name) else careful)(*args, **options)

    return listed


def held(values: Any) -> Any:
    """The same values as a constant, through which no derivative flows."""
    return values.held() if hasattr(values, "held") else values


def cancelling(values: Any) -> Any:
    """A shift or a scale that cancels from the result. A kernel may still differentiate it."""
    return values if uses("a gradient through a shift that cancels") else held(values)


def untraced(values: Any) -> Any:
    """The same values as a plain array, on which no step is rounded or differentiated."""
    return values.untraced() if hasattr(values, "untraced") else values


def computed(values: Any) -> Any:
    """Constants that a kernel works out. They are rounded, and so is each step that uses them."""
    return RUN.get().computed(values)


def rounding_of(formula: Callable[[], Any]) -> Any:
    """Zeros in exact arithmetic. In a rounded run, errors as large as the formula's."""
    error = held(formula() - formula())
    return np.where(np.isfinite(error), error, 0)


def onto(bias: Any, total: Any, terms: int) -> Any:
    """`total + bias`. A kernel may start from the bias, and then rounds at its size each time."""
    return total + bias + rounding_of(lambda: computed(untraced(bias))) * (terms**0.5 / 2)
