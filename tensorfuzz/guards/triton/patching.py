"""Changes to Triton that are undone when a call ends."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any


class CannotRun(Exception):
    """The interpreter cannot run this kernel faithfully, which is no fault of the kernel."""


class Patches(contextlib.ExitStack):
    def put(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            self.callback(setattr, owner, name, vars(owner)[name])
        else:
            self.callback(delattr, owner, name)
        setattr(owner, name, value)

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """Calls go to `wrapper`, with the function that it replaces before their arguments."""
        original = getattr(owner, name)
        self.put(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))


def first_cause(error: BaseException) -> BaseException:
    """The interpreter wraps an exception anew in each function that it passes through."""
    while type(error).__name__ == "InterpreterError" and error.__cause__ is not None:
        error = error.__cause__
    return error


def is_kernel_frame(frame: Any) -> bool:
    """The interpreter copies its own globals into the module of each kernel that it runs."""
    names = frame.f_globals
    return "interpreter_semantic" in names and not names["__name__"].startswith("triton.")
