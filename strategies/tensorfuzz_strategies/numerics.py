"""Facts about dtypes. A dtype is passed around by name, which is the same in every framework."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]

# Each group starts with the dtype that a failure should shrink to.
BOOL = ("bool",)
SIGNED = ("int32", "int64", "int16", "int8")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
HALF = ("float16", "bfloat16")
FLOATING = ("float32", "float64", *HALF)
COMPLEX = ("complex64", "complex128")
INTEGER = SIGNED + UNSIGNED
INEXACT = FLOATING + COMPLEX
REAL = FLOATING + INTEGER
NUMERIC = REAL + COMPLEX
ALL = NUMERIC + BOOL
KINDS = (FLOATING, INTEGER, COMPLEX, BOOL)


class FloatInfo(NamedTuple):
    eps: float
    smallest: float  # the smallest subnormal
    tiny: float  # the smallest normal number
    max: float
    ordinary: float  # magnitudes from 1/ordinary to ordinary are not edge inputs


def _ml_dtypes() -> Any:
    """Imported on first use, since that can take seconds."""
    import ml_dtypes

    return ml_dtypes


@cache
def numpy_dtype(dtype: str) -> np.dtype[Any]:
    return np.dtype(_ml_dtypes().bfloat16 if dtype == "bfloat16" else dtype)


_NAMES = {numpy_dtype(name): name for name in ALL if name != "bfloat16"}


def dtype_name(dtype: Any) -> str:
    """The name of a dtype given as a name, a NumPy dtype or a framework's own."""
    if isinstance(dtype, np.dtype):
        return _NAMES.get(dtype) or dtype.name
    if isinstance(dtype, type):
        return np.dtype(getattr(dtype, "dtype", dtype) if _has_dtype(dtype) else dtype).name
    return str(getattr(dtype, "name", dtype)).rpartition(".")[2].lower()


def _has_dtype(scalar_type: type) -> bool:
    return isinstance(getattr(scalar_type, "dtype", None), np.dtype)


def kind_of(dtype: str) -> tuple[str, ...]:
    """The dtypes of the same kind; for one that is no number, itself alone."""
    return next((kind for kind in KINDS if dtype in kind), (dtype,))


def real_dtype(dtype: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


@cache
def float_info(dtype: str) -> FloatInfo:
    real = real_dtype(dtype)
    info = (_ml_dtypes() if real == "bfloat16" else np).finfo(numpy_dtype(real))
    limits = (info.eps, info.smallest_subnormal, info.tiny, info.max)
    eps, smallest, tiny, largest = map(float, limits)
    return FloatInfo(eps, smallest, tiny, largest, 2.0 ** (511 if real == "float64" else 63))


@cache
def integer_range(dtype: str) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    info = np.iinfo(dtype)
    return int(info.min), int(info.max)


def cast(values: Any, dtype: str) -> Array:
    """Convert quietly: floats round or overflow, and integers wrap."""
    array = np.asarray(values)
    with np.errstate(all="ignore"):
        if array.dtype.kind == "c" and dtype not in COMPLEX:
            array = np.asarray(array != 0 if dtype == "bool" else array.real)
        return array.astype(numpy_dtype(dtype))


def widen(values: Array) -> Array:
    """The same numbers in the widest dtype of their kind."""
    kind = values.dtype.kind
    if kind in "bUSO" or values.dtype == np.uint64:
        return values
    wide = np.int64 if kind in "iu" else np.complex128 if kind == "c" else np.float64
    return values.astype(wide)


def as_real(values: Array) -> Array:
    """Complex numbers as pairs along a new last dim; real ones as they are."""
    return np.stack([values.real, values.imag], -1) if values.dtype.kind == "c" else values


def edge_masks(values: Array, dtype: str) -> dict[str, Array]:
    """Where real `values` of a float dtype hold each kind of edge input."""
    info, size = float_info(dtype), np.abs(values)
    return {
        "NaN": np.isnan(values),
        "infinity": np.isinf(values),
        "negative zero": (values == 0) & np.signbit(values),
        "subnormal": (size > 0) & (size < info.tiny),
        "huge": (size > info.ordinary) & np.isfinite(size),
        "tiny": (size > 0) & (size < 1 / info.ordinary),
    }
