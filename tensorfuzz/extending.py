"""What a third-party backend is made of. docs/extending.md shows one."""

from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.backends.binding import (
    Accepts,
    Convention,
    Lacks,
    NoGradient,
    Undefined,
    bind,
)
from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.limit import Limit

__all__ = [
    "Accepts",
    "Backend",
    "Convention",
    "DtypeRules",
    "Lacks",
    "Limit",
    "Mode",
    "NoGradient",
    "Undefined",
    "bind",
]
