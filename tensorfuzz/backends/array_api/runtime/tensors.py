"""Moving tensors between NumPy and the namespace that TENSORFUZZ_ARRAY_API names."""

import functools
import importlib
import os
import sys
from typing import Any

import numpy as np

xp: Any = importlib.import_module(os.environ.get("TENSORFUZZ_ARRAY_API") or "array_api_strict")

STANDARD_DTYPES = (
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float32", "float64", "complex64", "complex128"),
)


def version() -> str:
    """With the namespace's name, since one target stands for all of them."""
    package = sys.modules[xp.__name__.partition(".")[0]]
    return f"{xp.__name__}-{getattr(package, '__version__', 'unknown')}"


def devices() -> list[str]:
    """The standard has no names for devices, so this stands for the namespace's default one."""
    return ["cpu"]


def default_dtypes() -> dict[str, str]:
    """Empty for a namespace that predates the standard's inspection API."""
    if not hasattr(xp, "__array_namespace_info__"):
        return {}
    defaults = xp.__array_namespace_info__().default_dtypes()
    kinds = {"default_float": "real floating", "default_int": "integral", "index": "indexing"}
    return {field: dtype_name(xp.zeros((), dtype=defaults[kind])) for field, kind in kinds.items()}


@functools.cache
def holds(name: str) -> bool:
    """A namespace may have a name for a dtype, and still make arrays of a narrower one."""
    known = name in STANDARD_DTYPES and hasattr(xp, name)
    return known and dtype_name(xp.zeros((), dtype=getattr(xp, name))) == name


def dtype_of(name: str | None) -> Any:
    if name is not None and not holds(name):
        raise TypeError(f"The Array API namespace has no {name}")
    return None if name is None else getattr(xp, name)


def to_tensor(array: np.ndarray, dtype: str, device: str) -> Any:
    return xp.asarray(array, dtype=dtype_of(dtype))


def to_numpy(tensor: Any) -> np.ndarray:
    try:
        return np.array(np.from_dlpack(tensor))
    except (AttributeError, BufferError):
        # Lazy arrays and NumPy's scalars have no DLPack form.
        return np.asarray(tensor)


def dtype_name(tensor: Any) -> str:
    names = (name for name in STANDARD_DTYPES if hasattr(xp, name))
    return next((name for name in names if tensor.dtype == getattr(xp, name)), str(tensor.dtype))
