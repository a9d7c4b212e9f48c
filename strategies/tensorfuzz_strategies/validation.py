"""Checks of strategy arguments, which all raise Hypothesis' `InvalidArgument`."""

from __future__ import annotations

from collections.abc import Iterable

from hypothesis.errors import InvalidArgument

from .spelling import unknown_name


def check_range(name: str, low: int, high: int | None) -> None:
    if not isinstance(low, int) or low < 0:
        raise InvalidArgument(f"min_{name}={low!r} must be an integer of at least 0")
    if high is not None and high < low:
        raise InvalidArgument(f"max_{name}={high!r} is below min_{name}={low!r}")


def check_names(what: str, names: Iterable[str], known: Iterable[str]) -> tuple[str, ...]:
    chosen, known = tuple(names), tuple(known)
    if not chosen:
        raise InvalidArgument(f"There is no {what} to choose from")
    for name in chosen:
        if name not in known:
            raise InvalidArgument(unknown_name(what, name, known))
    return chosen
