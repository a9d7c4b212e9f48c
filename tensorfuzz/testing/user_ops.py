"""Adding a user's op to the catalogue and to its backend."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import user_binding
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.model.wrapping import wrapping_text
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.testing.comparing import prepare
from tensorfuzz.testing.description import DESCRIBING, Description
from tensorfuzz.testing.identity import caller, choose_targets
from tensorfuzz.testing.preparing import Prepared, prepare_arrays
from tensorfuzz.testing.references import may_want_tensors
from tensorfuzz_strategies.spelling import unknown_name

# Where each registered op comes from. A module that is imported twice may register it again.
_HOMES: dict[str, str] = {}


def add_op(
    fn: Callable[..., Any],
    reference: Callable[..., Any],
    like: Any,
    name: str | None,
    target: str | None,
    options: Mapping[str, Any],
) -> None:
    """Adds `fn` to the catalogue and binds it on its backend. Raises UsageError for bad input."""
    if unknown := options.keys() - set(DESCRIBING):
        raise UsageError(unknown_name("option", unknown.pop(), DESCRIBING))
    attribute, file = getattr(fn, "__qualname__", "<>"), caller().f_globals.get("__file__")
    if "<" in attribute or file is None:
        raise UsageError(f"{fn!r} must be a top-level function in a file, for workers to import.")
    name, home = name or fn.__name__, f"{Path(file).resolve()}:{attribute}"
    if name in catalogue() and _HOMES.get(name) != home:
        owner = _HOMES.get(name, "tensorfuzz")
        raise UsageError(f"{owner} has an op {name!r} already. Give this one another with name=.")
    try:
        prepared, backend = _prepared(fn, reference, like, target, options)
    except OracleError as error:
        raise UsageError(f"The reference of {name} {error}.") from error.__cause__
    if (wrapping := wrapping_text(prepared.wrapping)) is None:
        raise UsageError(
            f"The examples of {name} may hold only tensors and plain data, for workers."
        )
    user_op = prepared.user_op
    catalogue()[name], _HOMES[name] = user_op.spec(name), home
    get_backend(backend).ops[name] = user_binding(*user_op.argument_names, home, wrapping)


def _prepared(
    fn: Any, reference: Any, like: Any, target: str | None, options: Mapping[str, Any]
) -> tuple[Prepared, str]:
    """With a signature the reference gets NumPy arrays, unless it only works on tensors."""
    if isinstance(like, str):
        backend = (Target.parse(target) if target else choose_targets(None)[0]).backend
        try:
            prepared = prepare_arrays(fn, reference, like, Description(**options))
            if backend != "numpy":
                prepared.user_op.try_reference()
            return prepared, backend
        except OracleError as error:
            with contextlib.suppress(OracleError, UsageError):
                if may_want_tensors(error):
                    return prepare(fn, reference, like, target, options)[0][0], backend
            return prepare_arrays(fn, reference, like, Description(**options)), backend
    (prepared, targets), *others = prepare(fn, reference, like, target, options)
    if others:
        raise UsageError("An op's examples may differ only in their sizes. Use dtypes= for others.")
    return prepared, targets[0].backend
