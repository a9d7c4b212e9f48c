"""How a framework spells an op, and what it documents about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

from tensorfuzz.model.case import FORMS, FUNCTION
from tensorfuzz.model.limit import Limit
from tensorfuzz.model.target import names_device

# Sees a case's arguments as attributes, tensors as NumPy arrays, plus `form` and `derivative`.
When = Callable[[Any], Any]


@dataclass(frozen=True)
class _Documented:
    # Where the framework documents this: a page's address, or an API's name and the section.
    source: str = field(default="", kw_only=True)
    # The device or the kind of device that it holds on, such as "cuda", if not on all.
    device: str = field(default="", kw_only=True)

    def citing(self, source: str) -> Self:
        """This note with another source, for a note that several APIs share."""
        return replace(self, source=source)


@dataclass(frozen=True)
class Lacks(_Documented):
    """The framework's API has no way to ask for this. Such cases count as unsupported."""

    reason: str
    when: When


@dataclass(frozen=True)
class Undefined(_Documented):
    """The framework documents no result here, so such cases are not generated."""

    reason: str
    when: When


@dataclass(frozen=True)
class Convention(_Documented):
    """A documented meaning that differs from the spec's.

    `reference(original, **args)` replaces the spec's reference, and `returns` its result dtypes.
    """

    reason: str
    reference: Callable[..., Any] | None = None
    returns: Any = None


@dataclass(frozen=True)
class Accepts(_Documented):
    """The framework documents a result for calls that the spec calls `invalid`."""

    reason: str
    invalid: str


@dataclass(frozen=True)
class NoGradient(_Documented):
    """The framework offers no derivative for these inputs; for none at all, name none."""

    reason: str
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class FallsBack(_Documented):
    """The framework runs an op on the CPU if the device has no kernel for it."""

    reason: str


Note = Lacks | Undefined | Limit | Convention | Accepts | NoGradient | FallsBack
_N = TypeVar("_N")


def _is_given(name: str, args: Any) -> bool:
    return getattr(args, name, None) is not None


@dataclass(frozen=True)
class Binding:
    # For each call form, an expression over the spec's argument names.
    forms: dict[str, str]
    notes: tuple[Note, ...] = ()
    # Statements that must run before the expressions can.
    prelude: str = ""
    # Those of the spec's `optional` arguments that the expressions pass on.
    optional: tuple[str, ...] = field(default=(), kw_only=True)

    def each(self, kind: type[_N]) -> list[_N]:
        return [note for note in self.notes if isinstance(note, kind)]

    def noting(self, *notes: Note) -> Binding:
        return replace(self, notes=self.notes + notes)

    def taking(self, *optional: str) -> Binding:
        return replace(self, optional=optional)

    def lacking(self, optional: Iterable[str]) -> Binding:
        """This binding with a note for each of these arguments that it does not take."""
        absent = (name for name in optional if name not in self.optional)
        return self.noting(*(Lacks(f"no `{name}`", partial(_is_given, name)) for name in absent))

    def completed(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that the expressions need: an optional one that is absent is None."""
        return {**args, **{name: None for name in self.optional if name not in args}}

    def on(self, device: str) -> Binding:
        """This binding with only the notes that hold on a device."""
        held = (note for note in self.notes if not note.device or names_device(note.device, device))
        return replace(self, notes=tuple(held))


def bind(function: str, *notes: Note, **forms: str | None) -> Binding:
    """Bind an op to a source expression, with further call forms by keyword.

    The forms are method, operator, module, inplace (which must update the first tensor) and out
    (which must write to `out`).
    """
    if unknown := forms.keys() - set(FORMS):
        raise TypeError(f"Unknown call form {unknown.pop()!r}; the forms are {', '.join(FORMS)}")
    return Binding({FUNCTION: function} | {k: v for k, v in forms.items() if v}, notes)
