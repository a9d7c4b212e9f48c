"""Who is calling: the name of a check, its framework, and where its function can be imported."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import sys
import sysconfig
import traceback
import unittest
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import hypothesis

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import (
    expand_target,
    get_backend,
    is_available,
    missing_extra,
    missing_message,
)
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.report.failure import RUN_IT_AGAIN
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
    frame = caller()
    if JOURNAL.node is not None:
        # Under @given one line runs for every example, and is the same check each time.
        place = (
            (frame.f_code, frame.f_lineno) if hypothesis.currently_in_test_context() else object()
        )
        number = JOURNAL.checks.setdefault(place, len(JOURNAL.checks) + 1)
        suffix = f"#{number}" if number > 1 else ""
        return Identity(name or JOURNAL.node + suffix, f"pytest {shlex.quote(JOURNAL.node)}")
    # A notebook's cells are files in a folder that is named after the kernel's process.
    file = re.sub(r".*ipykernel_\d+[/\\]", "", relative(frame.f_code.co_filename))
    site = f"{file}::{Path(file).stem}:{frame.f_lineno}"
    return Identity(name or site, shlex.join(_command(frame)) or RUN_IT_AGAIN)


def _command(frame: FrameType) -> list[str]:
    """The words of a command that reaches this frame again; none if there is no such command."""
    frames = [outer for outer, _ in traceback.walk_stack(frame)]
    modules = [outer.f_globals for outer in frames if outer.f_code.co_name == "<module>"]
    if any(outer.f_globals.get("__name__", "").startswith("_pytest.") for outer in frames):
        files = [names["__file__"] for names in modules[:1] if _is_the_users(names)]
        node = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        return ["pytest", node or relative(files[0])] if node or files else []
    for outer in frames:
        test = outer.f_locals.get("self")
        if isinstance(test, unittest.TestCase) and type(test).__module__ != "__main__":
            return _unittest_command(test)
    main = vars(sys.modules["__main__"])
    if not _is_the_users(main):
        return []
    spec = main.get("__spec__")
    return ["python", *(["-m", spec.name] if spec else [relative(main["__file__"])])]


def _is_the_users(names: dict[str, Any]) -> bool:
    file = Path(names.get("__file__") or "")
    installed = file.is_relative_to(sysconfig.get_path("stdlib")) or "-packages" in str(file)
    return file.suffix == ".py" and not installed


def _unittest_command(test: unittest.TestCase) -> list[str]:
    module, name = type(test).__module__, test.id().partition(" ")[0]
    file = Path(relative(getattr(sys.modules.get(module), "__file__", None) or ""))
    if file == Path(module.replace(".", "/") + ".py"):
        return ["python", "-m", "unittest", name]
    if len(file.parents) <= module.count("."):
        return []
    root = str(file.parents[module.count(".")])
    return ["python", "-m", "unittest", "discover", "-s", root, "-p", file.name, "-k", name]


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
    absent = {one: why for one in targets if len(targets) > 1 and (why := missing_extra(one))}
    JOURNAL.left_out = list(absent.values()) or JOURNAL.left_out
    return [one for one in targets if one not in absent]
