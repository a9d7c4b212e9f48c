"""A property-based fuzzer for tensor ops.

Public are the command line and the names here, in `strategies`, in `testing` and in `extending`.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorfuzz import strategies
    from tensorfuzz.model.errors import UsageError
    from tensorfuzz.testing.checking import check
    from tensorfuzz.testing.comparing import compare
    from tensorfuzz.testing.decorator import op
    from tensorfuzz.testing.errors import BadReference, Failure, NotChecked
    from tensorfuzz.testing.inputs import Input

__all__ = [
    "BadReference",
    "Failure",
    "Input",
    "NotChecked",
    "UsageError",
    "check",
    "compare",
    "op",
    "strategies",
]

# Imported on first use: workers and the pytest plugin import this package and need none of them.
_HOMES = {
    "BadReference": "testing.errors",
    "Failure": "testing.errors",
    "Input": "testing.inputs",
    "NotChecked": "testing.errors",
    "UsageError": "model.errors",
    "check": "testing.checking",
    "compare": "testing.comparing",
    "op": "testing.decorator",
}


def __getattr__(name: str) -> Any:
    if name == "strategies":
        return importlib.import_module(f"{__name__}.strategies")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
