"""Adding a user's op to the catalogue and to its backend."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import user_binding
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.testing.description import Description, UserOp
from tensorfuzz.testing.identity import caller, choose_targets
from tensorfuzz_strategies.spelling import unknown_name

# Where each registered op comes from. A module that is imported twice may register it again.
_HOMES: dict[str, str] = {}


def add_op(
    fn: Callable[..., Any],
    reference: Callable[..., Any],
    signature: str,
    name: str | None,
    target: str | None,
    options: Mapping[str, Any],
) -> None:
    """Adds `fn` to the catalogue and binds it on its backend. Raises UsageError for bad input."""
    known = [field.name for field in dataclasses.fields(Description)]
    if unknown := options.keys() - set(known):
        raise UsageError(unknown_name("option", unknown.pop(), known))
    attribute, file = getattr(fn, "__qualname__", "<>"), caller().f_globals.get("__file__")
    if "<" in attribute or file is None:
        raise UsageError(f"{fn!r} must be a top-level function in a file, for workers to import.")
    name, home = name or fn.__name__, f"{Path(file).resolve()}:{attribute}"
    if name in catalogue() and _HOMES.get(name) != home:
        owner = _HOMES.get(name, "tensorfuzz")
        raise UsageError(f"{owner} has an op {name!r} already. Give this one another with name=.")
    user_op = UserOp(fn, reference, signature, Description(**options))
    backend = get_backend((Target.parse(target) if target else choose_targets(None)[0]).backend)
    catalogue()[name], _HOMES[name] = user_op.spec(name), home
    backend.ops[name] = user_binding(*user_op.argument_names, location=home)
