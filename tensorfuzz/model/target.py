"""Where a case runs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tensorfuzz.model.errors import UsageError

EAGER = "eager"
ANY_DEVICE = "any"
_SYNTAX = re.compile(r"([\w-]+)(?::([\w*-]+))?(?:@([\w:./-]+))?")


def is_accelerator(device: str) -> bool:
    """False for the CPU, for its parts such as "cpu:1", and for JAX's arrays sharded over those."""
    return device.partition(":")[0] not in ("cpu", "sharded")


def names_device(name: str, device: str) -> bool:
    """True if `name` is the device's kind, as "cuda" is of "cuda:1", or the device itself."""
    return name.removesuffix(":0") == device.removesuffix(":0") or name == device.partition(":")[0]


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
