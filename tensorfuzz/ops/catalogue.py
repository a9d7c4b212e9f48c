"""The built-in ops. Importing a module of `ops.families` registers its ops."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

from tensorfuzz.ops import families
from tensorfuzz.ops.spec import Arguments, OpSpec

_SPECS: dict[str, OpSpec] = {}


def define(name: str, reference: Callable[..., Any], arguments: Arguments, **traits: Any) -> None:
    """Add an op to the catalogue; `traits` are the other fields of OpSpec."""
    if name in _SPECS:
        raise ValueError(f"The op {name!r} is defined twice")
    _SPECS[name] = OpSpec(name=name, reference=reference, arguments=arguments, **traits)


def spec_of(name: str) -> OpSpec:
    """An op of a family that has been imported already."""
    return _SPECS[name]


def derive(name: str, base: str, **changes: Any) -> None:
    """Add an op that is like `base`, but for `changes` to its fields."""
    fields: dict[str, Any] = vars(spec_of(base)) | changes | {"name": name}
    define(**fields)


def op(name: str, reference: Callable[..., Any], **traits: Any) -> Callable[[Arguments], Arguments]:
    """`define`, as a decorator of the function that draws the arguments."""

    def register(arguments: Arguments) -> Arguments:
        define(name, reference, arguments, **traits)
        return arguments

    return register


@cache
def catalogue() -> dict[str, OpSpec]:
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
    return dict(sorted(_SPECS.items()))
