"""Tensors and attributes as JSON, exact to the bit and safe from tools that reformat numbers."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.model.case import Ref, Tensor
from tensorfuzz_strategies.layouts import CONTIGUOUS, LAYOUTS
from tensorfuzz_strategies.numerics import (
    DTYPES,
    ROUNDED,
    Array,
    cast,
    in_plain_numpy,
    integer_range,
    numpy_dtype,
    real_dtype,
)

# Larger tensors lie in a file beside the entry.
_INLINE_ELEMENTS = 512
MAX_ELEMENTS = 2**24
MAX_NESTING = 8
_FILE_NAME = re.compile(r"[0-9a-f]{16}\.bin")


def _bits(values: Array) -> Array:
    return values.view(f"u{values.dtype.itemsize}")


def _words(tensor: Tensor) -> str:
    """Each element in its shortest exact form; complex ones as two numbers."""
    if tensor.dtype not in ROUNDED:
        return " ".join(str(int(value)) for value in tensor.values.ravel().tolist())
    dtype = real_dtype(tensor.dtype)
    parts = np.ascontiguousarray(tensor.values).ravel().view(numpy_dtype(dtype))
    words = [str(part).removesuffix(".0") for part in in_plain_numpy(parts)]
    exact = _bits(cast([float(word) for word in words], dtype)) == _bits(parts)
    return " ".join(
        w if ok else hex(bits) for w, ok, bits in zip(words, exact, _bits(parts).tolist())
    )


def _from_words(text: str, dtype: str) -> Array:
    words = text.split()
    if dtype not in ROUNDED:
        numbers, (low, high) = [int(word) for word in words], integer_range(dtype)
        # Before version 2, NumPy would wrap it.
        if not all(low <= number <= high for number in numbers):
            raise OverflowError(f"it is outside {low} to {high}")
        return np.array(numbers, dtype)
    parts = cast([0.0 if word[:2] == "0x" else float(word) for word in words], real_dtype(dtype))
    for index, word in enumerate(words):
        if word[:2] == "0x":
            _bits(parts)[index] = int(word, 16)
    return parts.view(numpy_dtype(dtype))


def encode(value: Any, files: dict[str, bytes], readable: bool = True) -> Any:
    """JSON for an argument. The bytes of large tensors, or unless `readable` all, go to `files`.

    Raises ValueError for a view of a given storage, which only a program's inputs can be.
    """
    if isinstance(value, Tensor):
        if value.given is not None:
            raise ValueError("an entry cannot hold a view that no layout names")
        head = {"dtype": value.dtype, "shape": list(value.shape), "layout": value.layout}
        if readable and value.values.size <= _INLINE_ELEMENTS:
            return head | {"values": _words(value)}
        data = value.values.tobytes()
        name = f"{hashlib.sha256(data).hexdigest()[:16]}.bin"
        files[name] = data
        return head | {"file": name}
    if isinstance(value, Ref):
        scaled = {"scale": value.scale, "count": value.count}
        return {"ref": value.name} | (scaled if value.count else {})
    if isinstance(value, tuple):
        return [encode(item, files) for item in value]
    if isinstance(value, list):
        return {"list": [encode(item, files) for item in value]}
    if isinstance(value, float | complex) or (isinstance(value, int) and abs(value) > 2**53):
        return {type(value).__name__: repr(value)}
    return value


def decode(data: Any, read: Callable[[str, int], bytes], depth: int = 0) -> Any:
    """The inverse of `encode`; `read` takes a file's name and its size. Raises ValueError."""
    if depth > MAX_NESTING:
        raise ValueError(f"an argument is nested more than {MAX_NESTING} deep")
    match data:
        case None | bool() | int() | float() | str():
            return data
        case list():
            return tuple(decode(item, read, depth + 1) for item in data)
        case {"list": list(items)}:
            return [decode(item, read, depth + 1) for item in items]
        case {"float": str(text)}:
            return float(text)
        case {"complex": str(text)}:
            return complex(text)
        case {"int": str(text)}:
            return int(text)
        case {"dtype": str(dtype), "shape": list(shape)}:
            return _tensor(data, dtype, shape, read)
    raise ValueError(f"{str(data)[:80]} is not an argument")


def _tensor(
    data: dict[str, Any], dtype: str, shape: list[Any], read: Callable[[str, int], bytes]
) -> Tensor:
    layout = data.get("layout", CONTIGUOUS)
    for what, name, known in (("dtype", dtype, DTYPES), ("layout", layout, LAYOUTS)):
        if name not in known:
            raise ValueError(f"unknown {what} {str(name)[:80]!r}")
    if len(shape) > 16 or not all(type(side) is int and side >= 0 for side in shape):
        raise ValueError(f"{str(shape)[:80]} is not a shape")
    if math.prod(side or 1 for side in shape) > MAX_ELEMENTS:
        raise ValueError(f"a tensor of shape {shape} has more than {MAX_ELEMENTS} elements")
    size = math.prod(shape)
    match data:
        case {"values": str(text)}:
            try:
                values = _from_words(text, dtype)
            except OverflowError as error:
                raise ValueError(f"a value does not fit {dtype}: {error}") from None
        case {"file": str(name)} if _FILE_NAME.fullmatch(name):
            values = np.frombuffer(
                read(name, size * numpy_dtype(dtype).itemsize), numpy_dtype(dtype)
            )
        case _:
            raise ValueError("a tensor has neither values nor the plain name of a file")
    if values.size != size:
        raise ValueError(f"a tensor of shape {shape} has {values.size} values")
    return Tensor(values.reshape(shape), layout)
