"""Strategies for dtypes and devices."""

from __future__ import annotations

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
}


def dtype_names(kinds: Iterable[Any]) -> tuple[str, ...]:
    """Expand dtypes and names of groups into names of dtypes, without repeats."""
    names = check_names("dtype", map(numerics.dtype_name, kinds), [*numerics.ALL, *_GROUPS])
    return tuple(dict.fromkeys(one for name in names for one in _GROUPS.get(name, [name])))


def dtypes(*kinds: Any) -> st.SearchStrategy[np.dtype[Any]]:
    """NumPy dtypes, bfloat16 among them; all of them if none is named.

    Name single dtypes, or the groups "signed", "unsigned", "integer", "half", "floating" and
    "complex".
    """
    names = dtype_names(kinds or numerics.ALL)
    return st.sampled_from([numerics.numpy_dtype(name) for name in names])


def devices(available: Iterable[str] = ("cpu",)) -> st.SearchStrategy[str]:
    """One of the `available` device names, shrinking towards the first."""
    names = [available] if isinstance(available, str) else list(available)
    if not names:
        raise InvalidArgument("There is no device to choose from")
    return st.sampled_from(names)
