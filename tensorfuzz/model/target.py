"""Where a case runs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tensorfuzz.model.errors import UsageError

EAGER = "eager"
ANY_DEVICE = "any"
_SYNTAX = re.compile(r"([\w-]+)(?::([\w*-]+))?(?:@([\w:./-]+))?")


@dataclass(frozen=True, order=True)
class Target:
    backend: str
    mode: str = EAGER
    device: str = "cpu"

    @classmethod
    def parse(cls, text: str) -> Target:
        match = _SYNTAX.fullmatch(text.strip())
        if match is None:
            raise UsageError(
                f"{text!r} is not a target. Write backend[:mode][@device], as in torch:eager@cpu."
            )
        backend, mode, device = match.groups()
        return cls(backend, mode or EAGER, device or "cpu")

    def __str__(self) -> str:
        return f"{self.backend}:{self.mode}@{self.device}"
