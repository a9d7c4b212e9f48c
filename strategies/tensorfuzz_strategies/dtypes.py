"""Strategies for dtypes and devices."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from . import numerics
from .validation import check_names

_GROUPS = {
    "signed": numerics.SIGNED,
    "unsigned": numerics.UNSIGNED,
    "integer": numerics.INTEGER,
    "half": numerics.HALF,
    "floating": numerics.FLOATING,
    "complex": numerics.COMPLEX,
    "float8": numerics.FLOAT8,
}
_PREFIXES = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint", "c": "complex"}
_TORCH_NAMES = {"float": "float32", "int": "int32"}
_OTHER_NAMES = {
    "single": "float32",
    "double": "float64",
    "short": "int16",
    "long": "int64",
    "cfloat": "complex64",
    "csingle": "complex64",
    "cdouble": "complex128",
    "bool_": "bool",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
}


def _spelled_out(kind: Any) -> str:
    name = numerics.dtype_name(kind.strip() if isinstance(kind, str) else kind)
    module = kind.lower().rpartition(".")[0] if isinstance(kind, str) else ""
    if module and name == "half":
        return "float16"
    if name in _TORCH_NAMES and module.strip() in ("torch", "oneflow", "flow"):
        return _TORCH_NAMES[name]
    if name in _TORCH_NAMES:
        raise InvalidArgument(
            f"The dtype {name!r} has 32 bits in PyTorch and 64 in NumPy. "
            f"Write {name}32, {name}64, or {'floating' if name == 'float' else 'integer'} for all."
        )
    if short := re.fullmatch(r"(fp?|bf|i|u|c)(\d\d+|8)", name):
        name = _PREFIXES[short[1]] + short[2]
    return _OTHER_NAMES.get(name, name)


def dtype_names(kinds: Iterable[Any]) -> tuple[str, ...]:
    """Expand dtypes, their short names and names of groups into names, without repeats."""
    names = check_names("dtype", map(_spelled_out, kinds), [*numerics.DTYPES, *_GROUPS])
    return tuple(dict.fromkeys(one for name in names for one in _GROUPS.get(name, [name])))


def dtypes(*kinds: Any) -> st.SearchStrategy[np.dtype[Any]]:
    """NumPy dtypes, bfloat16 among them; all but float8 if none is named.

    Name single dtypes, or the groups "signed", "unsigned", "integer", "half", "floating",
    "complex" and "float8".
    """
    names = dtype_names(kinds or numerics.ALL)
    return st.sampled_from([numerics.numpy_dtype(name) for name in names])


def devices(available: Iterable[str] = ("cpu",)) -> st.SearchStrategy[str]:
    """One of the `available` device names, shrinking towards the first."""
    names = [available] if isinstance(available, str) else list(available)
    if not names:
        raise InvalidArgument("There is no device to choose from")
    return st.sampled_from(names)
