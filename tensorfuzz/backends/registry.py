"""Finding backends and targets by name."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Mapping
from functools import cache

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.index import BUILT_IN, backend_names, plugins
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz_strategies.spelling import unknown_name


@cache
def get_backend(name: str) -> Backend:
    if name in BUILT_IN:
        backend = importlib.import_module(f"tensorfuzz.backends.{name}.backend").BACKEND
    elif name in plugins():
        try:
            backend = plugins()[name].load()
        except Exception as error:
            raise UsageError(f"The backend {name!r} failed to load: {error!r}") from error
    else:
        raise UsageError(unknown_name("backend", name, backend_names()))
    if not isinstance(backend, Backend):
        raise UsageError(f"The entry point for {name!r} gave {backend!r}, not a Backend")
    return backend


def is_available(backend: Backend, pythons: Mapping[str, str]) -> bool:
    """Whether the framework is installed here, or has been given an interpreter of its own."""
    try:
        return backend.name in pythons or importlib.util.find_spec(backend.module) is not None
    except ImportError:  # A dotted name whose package is missing.
        return False


def missing_message(backend: Backend) -> str:
    return f"{backend.name} is not installed. To get it: {backend.install}"


def missing_extra(target: Target) -> str | None:
    """Says so if the target's mode comes with an extra that this interpreter does not have."""
    mode = get_backend(target.backend).modes[target.mode]
    if mode.extra is None or all(map(importlib.util.find_spec, mode.requires)):
        return None
    return f"{target} is left out, since its runtime is not installed. To get it: {mode.install}"


def expand_target(text: str) -> list[Target]:
    """The targets that `text` names: one, or for the mode "*" all of its backend's."""
    target = Target.parse(text)
    modes = get_backend(target.backend).modes
    if target.mode == "*":
        return [Target(target.backend, mode, target.device) for mode in modes]
    if target.mode not in modes:
        raise UsageError(unknown_name(f"{target.backend} mode", target.mode, modes))
    return [target]
