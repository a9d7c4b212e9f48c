"""What a script's writer is told about a finding, besides the finding itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tensorfuzz_strategies.numerics import Array


@dataclass(frozen=True, kw_only=True)
class Facts:
    # The source of `def op`, as a worker runs it.
    source: str
    # The reference's outputs and their dtypes. Unknown for a user's function and an invalid call.
    outputs: Sequence[Array] | None = None
    dtypes: Sequence[str] | None = None
    # As in the op's spec.
    elementwise: bool = False
    observe: Callable[..., Any] | None = None
    mutates: bool = False
    # The inputs that a program writes. Their final values count as its last outputs.
    finals: Sequence[str] = ()
    # The reference is a user's, and not an op's definition in the catalogue.
    is_users: bool = False
