"""The keyword arguments of a user's function."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.backends.source import literal
from tensorfuzz.engine.plans import Plan, draw_plans
from tensorfuzz.model.errors import UsageError
from tensorfuzz.ops.sorts import sorts_of, stray_sort

_SAMPLES = 100
# A strategy that gives more strings than this is taken to write text, and not to choose.
_MOST_CHOICES = 20


def is_plain(value: Any) -> bool:
    """Whether a corpus can hold it as an attribute."""
    try:
        literal(value)
    except TypeError:
        return False
    return not isinstance(value, dict)


class Attribute:
    def __init__(self, name: str, given: Any) -> None:
        self.name = name
        # Empty where a strategy was given.
        self.listed: list[Any] = []
        if not isinstance(given, st.SearchStrategy):
            self.listed = given if isinstance(given, list) else [given]
            given = st.sampled_from(self.listed)
        self._strategy = given

    def draw(self, draw: st.DrawFn) -> Any:
        return self.plain(draw(self._strategy))

    @property
    def first(self) -> Any:
        return self.plain(self.listed[0]) if self.listed else self._samples[0]

    def plain(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if is_plain(value):
            return value
        raise UsageError(
            f"The attribute {self.name} is {value!r}. Only None, numbers, strings and tuples of "
            "them can be saved; bind anything else with functools.partial."
        )

    @cached_property
    def _samples(self) -> list[Any]:
        plans = st.composite(lambda draw: Plan("", {self.name: self.draw(draw)}))()
        return [plan.args[self.name] for plan in draw_plans(plans, 0, _SAMPLES)]

    def stray(self, value: Any) -> str | None:
        """Why this saved value cannot have been drawn, or None if it can."""
        if self.listed:
            listed = literal(value) in (literal(self.plain(one)) for one in self.listed)
            return None if listed else f"its argument {self.name} is none of those listed"
        allowed = {sort for sample in self._samples for sort in sorts_of(sample)}
        words = {word for sample in self._samples for word in _strings(sample)}
        if len(words) > _MOST_CHOICES and set("".join(_strings(value))) <= set("".join(words)):
            allowed |= {sort for sort in sorts_of(value) if sort.endswith(("'", '"'))}
        # A hundred samples need not hold a large integer where the strategy has one.
        allowed |= {
            sort.removesuffix("int") + "large int" for sort in allowed if sort[-3:] == "int"
        }
        return stray_sort(self.name, sorts_of(value), allowed)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _strings(item)
