"""Mistakes in the bindings of a user's backend, which would pass for bugs or go unchecked."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from tensorfuzz.backends.binding import Binding
from tensorfuzz.model.outcome import Raised


def _names(binding: Binding) -> set[str]:
    """The words of its source that can be variables: no attribute, and no keyword of a call."""
    source = " ".join([binding.prelude, *binding.forms.values()])
    return set(re.findall(r"(?<![.\w])[^\W\d]\w*\b(?!=[^=])", source))


def unused_arguments(binding: Binding, arguments: Iterable[str]) -> list[str]:
    """A binding with a note may have ruled out the calls in which an argument matters."""
    return [] if binding.notes else [name for name in arguments if name not in _names(binding)]


def undefined_name(binding: Binding, arguments: Collection[str], raised: Raised) -> str | None:
    """What to tell the author, if the exception is for a name in the binding itself."""
    missing = re.match(r"name '(\w+)' is not defined", raised.message)
    if raised.exception != "NameError" or not missing or missing[1] not in _names(binding):
        return None
    return (
        f"its binding uses `{missing[1]}`, which is not in the runtime, "
        f"and is none of the op's arguments ({', '.join(arguments)})"
    )
