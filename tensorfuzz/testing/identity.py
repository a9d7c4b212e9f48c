"""Who is calling: the name of a check, its framework, and where its function can be imported."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import expand_target, get_backend, is_available, missing_message
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.testing.journal import JOURNAL

_PACKAGE = str(Path(__file__).parents[1]) + os.sep


class Identity(NamedTuple):
    name: str
    # What runs this check again.
    command: str


def relative(file: str) -> str:
    with contextlib.suppress(ValueError):
        return str(Path(file).resolve().relative_to(Path.cwd()))
    return file


def caller() -> FrameType:
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame


def identify(name: str | None) -> Identity:
    if JOURNAL.node is not None:
        JOURNAL.checks += 1
        place = f"#{JOURNAL.checks}" if JOURNAL.checks > 1 else ""
        return Identity(name or JOURNAL.node + place, f"pytest {shlex.quote(JOURNAL.node)}")
    frame = caller()
    file = relative(frame.f_code.co_filename)
    site = f"{file}::{Path(file).stem}:{frame.f_lineno}"
    return Identity(name or site, f"python {shlex.quote(file)}")


def locate(fn: Callable[..., Any]) -> str:
    """ "file:name" for a function that some module holds by name; else nothing."""
    home = sys.modules.get(getattr(fn, "__module__", None) or "")
    for names in (getattr(home, "__dict__", {}), caller().f_globals):
        for name, value in list(names.items()):
            if value is fn and (names.get("__file__") or "").endswith(".py"):
                return f"{relative(names['__file__'])}:{name}"
    return ""


def choose_targets(target: str | None) -> list[Target]:
    """Several only for a mode of "*"."""
    if target is None:
        backends = map(get_backend, backend_names())
        imported = [b.name for b in backends if b.name != "numpy" and b.module in sys.modules]
        if len(imported) > 1:
            raise UsageError(
                f"Several frameworks are imported ({', '.join(imported)}), so say which one the "
                f"function uses, as in target={imported[0]!r}."
            )
        target = imported[0] if imported else "numpy"
    targets = expand_target(target)
    if not is_available(backend := get_backend(targets[0].backend), {}):
        raise UsageError(missing_message(backend))
    return targets
