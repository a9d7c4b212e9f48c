"""The example calls that a user gives in place of a signature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tensorfuzz.model.errors import UsageError
from tensorfuzz.testing.call_forms import CallForm, backend_of, positional_names


@dataclass(frozen=True)
class Example:
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    backend: str
    device: str = "cpu"
    # It was made from a signature, and its NumPy arrays stand for tensors.
    is_drawn: bool = False

    def form(self, functions: Sequence[Any]) -> CallForm:
        return CallForm(list(map(positional_names, functions)), self.args, self.kwargs)


def examples_in(like: Any, keywords: Mapping[str, Any]) -> list[Example]:
    """From a tuple of arguments, a dict of keyword arguments, or a list of those."""
    is_several = isinstance(like, list) and all(isinstance(one, tuple | dict) for one in like)
    if is_several and not like:
        raise UsageError("The list of examples is empty.")
    return [_example(one, keywords) for one in (like if is_several else [like])]


def _example(call: Any, keywords: Mapping[str, Any]) -> Example:
    if backend_of(call):
        call = (call,)
    if not isinstance(call, tuple | list | dict):
        raise UsageError(
            "Give a tuple of example arguments such as (x, weight), a list of such tuples, or a "
            f"signature such as '(n,d),(d)->(n,d)', and not {call!r}."
        )
    args, kwargs = ((), {**keywords, **call}) if isinstance(call, dict) else (call, keywords)
    tensors = CallForm([], args, kwargs).tensors.values()
    backends = sorted({str(backend_of(tensor)) for tensor in tensors})
    if not backends:
        raise UsageError("The example has no tensor among its arguments.")
    if "numpy" in backends:
        raise UsageError(
            "The example holds a NumPy array. Give tensors of the function's own framework, or "
            "for a NumPy reference use tensorfuzz.check."
        )
    if len(backends) > 1:
        raise UsageError(f"The example mixes tensors of {' and '.join(backends)}.")
    devices = (str(tensor.device) for tensor in tensors if backends == ["torch"])
    return Example(args, kwargs, backends[0], next((d for d in devices if d != "cpu"), "cpu"))
