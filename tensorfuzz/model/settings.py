"""What the user asks of the modes that build graphs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class ModeSettings:
    # Keyword arguments for a compiler or a converter, by the name of its mode.
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Where each exported graph is kept, in a folder of its own.
    keep: Path | None = None
    # Called with each exported graph: "module:function", or a function that the runner was given.
    validator: str | None = None
