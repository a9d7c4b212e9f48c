"""A user's function that is ready to be checked, and how one with a NumPy reference gets so."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tensorfuzz.model.case import UPSTREAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.testing.call_forms import CallForm, positional_names
from tensorfuzz.testing.description import Description, UserOp, parsed_signature
from tensorfuzz.testing.models import has_trainable_weights
from tensorfuzz.testing.parameters import parameters_of
from tensorfuzz.testing.references import ArrayReference


@dataclass
class Prepared:
    user_op: UserOp
    fn: Any
    # The arguments of `wrapped`. Without any, `fn` is called as it is.
    wrapping: dict[str, Any] = field(default_factory=dict)
    # What the summary should say, and what a failure should too.
    notes: list[str] = field(default_factory=list)
    inferred: str = ""
    # The model that `fn` stands for, if it is not that itself.
    model: Any = None
    # Where nothing asked for gradients: gives the same check without them.
    without_gradients: Callable[[], Prepared] | None = None

    @cached_property
    def function(self) -> Callable[..., Any]:
        return wrapped(self.fn, **self.wrapping) if self.wrapping else self.fn

    @property
    def keeps_weights(self) -> bool:
        """Whether it is a model that is called with its own parameters."""
        return "state" not in self.wrapping and has_trainable_weights(
            self.fn if self.model is None else self.model
        )


def check_callable(fn: Any, reference: Any) -> None:
    for role, function in (("function under test", fn), ("reference", reference)):
        if not callable(function):
            raise UsageError(f"The {role} must be callable, not {function!r}.")


def check_arity(
    fn: Any, reference: Any, args: Sequence[Any], keywords: Sequence[str], source: str
) -> None:
    for role, function in (("reference", reference), ("function under test", fn)):
        try:
            accepted = inspect.signature(getattr(function, "forward", function))
        except (TypeError, ValueError):
            continue
        try:
            accepted.bind(*args, **dict.fromkeys(keywords))
        except TypeError as error:
            raise UsageError(
                f"The {role} does not take the {len(args)} inputs of the {source}"
                f"{' and the attributes' * bool(keywords)}: {error}."
            ) from None


def prepare_arrays(fn: Any, reference: Any, text: str, description: Description) -> Prepared:
    """For a NumPy reference. Raises OracleError if it must be called, and fails."""
    check_callable(fn, reference)
    signature = parsed_signature(text, description.dims)
    declared = [positional_names(reference), positional_names(fn)]
    parameters = parameters_of(declared, signature, description.inputs, description.max_abs)
    names = [parameter.name for parameter in parameters]
    form = CallForm([names, *declared], names, {}, lambda _: True)
    mutates = form.mutated(description.mutates)
    arrays = ArrayReference(reference, names)
    user_op = UserOp(signature, parameters, description, arrays, mutates)
    check_arity(fn, reference, names, list(description.attributes), f"signature {text!r}")
    if not (written := [name for name in mutates if name != UPSTREAM]):
        return Prepared(user_op, fn)
    arrays.find_finals(user_op.plain_case(), written)
    wrapping: dict[str, Any] = {
        "names": names,
        "args": [f"<{name}>" for name in names],
        "mutates": written,
    }
    wrapping |= {"finals": list(arrays.finals), "returns": arrays.returns}
    return Prepared(user_op, fn, wrapping, unchecked_finals(written, arrays.finals))


def unchecked_finals(mutates: Sequence[str], finals: Sequence[str]) -> list[str]:
    return [
        f"The reference does not write to {name}, so it was only checked where it is the result."
        for name in mutates
        if name not in finals
    ]
