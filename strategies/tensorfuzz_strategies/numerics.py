"""Facts about dtypes. A dtype is passed around by name, which is the same in every framework."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]


class DType(NamedTuple):
    """One dtype. The groups below and the functions of this module are derived from these."""

    name: str
    # "floating", "float8", "signed", "unsigned", "complex" or "bool".
    kind: str
    # Of a number, or of each part of a complex one.
    bits: int
    # Its share of the engine's draws. Most kernels, and most bugs, are for floats.
    share: int = 1
    # For a complex dtype: that of its parts.
    part: str | None = None
    # For one that NumPy lacks and ml_dtypes has: a dtype of NumPy's that holds it exactly.
    carrier: str | None = None


# Each kind starts with the dtype that a failure should shrink to.
DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("float32", "floating", 32, share=6),
        DType("float64", "floating", 64, share=3),
        DType("float16", "floating", 16, share=3),
        DType("bfloat16", "floating", 16, share=2, carrier="float32"),
        DType("float8_e4m3fn", "float8", 8, carrier="float32"),
        DType("float8_e5m2", "float8", 8, carrier="float32"),
        DType("int32", "signed", 32, share=2),
        DType("int64", "signed", 64, share=2),
        DType("int16", "signed", 16),
        DType("int8", "signed", 8),
        DType("uint8", "unsigned", 8),
        DType("uint16", "unsigned", 16),
        DType("uint32", "unsigned", 32),
        DType("uint64", "unsigned", 64),
        DType("complex64", "complex", 32, part="float32"),
        DType("complex128", "complex", 64, part="float64"),
        DType("bool", "bool", 8),
    )
}


def _of_kind(kind: str) -> tuple[str, ...]:
    return tuple(name for name, dtype in DTYPES.items() if dtype.kind == kind)


BOOL = _of_kind("bool")
SIGNED = _of_kind("signed")
UNSIGNED = _of_kind("unsigned")
FLOATING = _of_kind("floating")
COMPLEX = _of_kind("complex")
HALF = tuple(name for name in FLOATING if DTYPES[name].bits == 16)
INTEGER = SIGNED + UNSIGNED
INEXACT = FLOATING + COMPLEX
REAL = FLOATING + INTEGER
NUMERIC = REAL + COMPLEX
# What the catalogue's ops, and strategies that are given no dtype, choose from.
ALL = NUMERIC + BOOL
# These only store numbers. Nothing is computed in them, and they have no derivatives.
FLOAT8 = _of_kind("float8")
ROUNDED = INEXACT + FLOAT8
KINDS = (FLOATING, INTEGER, COMPLEX, BOOL, FLOAT8)
_CARRIERS = {name: dtype.carrier for name, dtype in DTYPES.items() if dtype.carrier}
_PARTS = {name: dtype.part for name, dtype in DTYPES.items() if dtype.part}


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
    """The NumPy dtype of this name, from ml_dtypes where NumPy has none."""
    return np.dtype(getattr(_ml_dtypes(), dtype) if dtype in _CARRIERS else dtype)


_NAMES = {numpy_dtype(name): name for name in ALL if name not in _CARRIERS}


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
    """The dtype of a complex dtype's parts; any other dtype itself."""
    return _PARTS.get(dtype, dtype)


@cache
def float_info(dtype: str) -> FloatInfo:
    """The limits of a float dtype, or of a complex one's parts."""
    real = real_dtype(dtype)
    info = (_ml_dtypes() if real in _CARRIERS else np).finfo(numpy_dtype(real))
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


def in_plain_numpy(values: Array) -> Array:
    """The same numbers in a dtype that NumPy itself has: bfloat16 comes as float32."""
    carrier = _CARRIERS.get(dtype_name(values.dtype))
    return values.astype(carrier) if carrier else values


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
