"""`tensorfuzz.op`. Light to import, as workers import users' modules too."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

_F = TypeVar("_F", bound=Callable[..., Any])


def op(
    reference: Callable[..., Any],
    signature: Any,
    *,
    name: str | None = None,
    target: str | None = None,
    **description: Any,
) -> Callable[[_F], _F]:
    """Register a top-level function as an op for `tensorfuzz run --load`, and return it unchanged.

    `reference` and `signature` are as for `check`, or as `reference` and `like` are for `compare`.
    `target` names its backend. The other keywords are those that describe the function: dtypes,
    accumulate, max_abs, inputs, dims, attributes, returns, gradients, layouts, ulps and mutates.
    """

    def register(fn: _F) -> _F:
        if "TENSORFUZZ_WORKER" not in os.environ:
            from tensorfuzz.testing.user_ops import add_op

            add_op(fn, reference, signature, name, target, description)
        return fn

    return register
