"""A backend's rules for the dtype of a result."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from tensorfuzz_strategies.numerics import (
    COMPLEX,
    DTYPES,
    FLOAT8,
    HALF,
    INEXACT,
    ROUNDED,
    real_dtype,
)


def numpy_promotion(a: str, b: str) -> str:
    if a == b:
        return a
    return np.promote_types(*("float32" if dtype in HALF[1:] else dtype for dtype in (a, b))).name


def promotion_by_kind(a: str, b: str) -> str:
    """An integer never widens a float, as in PyTorch and JAX."""
    if (a in INEXACT) != (b in INEXACT):
        return a if a in INEXACT else b
    return numpy_promotion(a, b)


@dataclass(frozen=True)
class DtypeRules:
    promote: Callable[[str, str], str] = promotion_by_kind
    # The result of true division, and the like, on integers and booleans.
    to_float: Callable[[str], str] = lambda dtype: "float32"
    # The result of a sum or product of integers or booleans.
    to_total: Callable[[str], str] = lambda dtype: "int64"
    index: str = "int64"
    default_float: str = "float32"
    default_int: str = "int64"

    def with_defaults(self, defaults: Mapping[str, str]) -> DtypeRules:
        """The rules of an Array API namespace that reports these fields for itself."""
        if not defaults:
            return self
        real, whole = defaults["default_float"], defaults["default_int"]

        def to_total(dtype: str) -> str:
            usual = "u" * dtype.startswith("u") + whole
            return max(usual, dtype, key=lambda name: np.dtype(name).itemsize)

        return DtypeRules(
            self.promote, lambda dtype: real, to_total, defaults["index"], real, whole
        )

    def result(self, rule: str, dtypes: Sequence[str]) -> str:
        """Apply one of the rules that a spec's `returns` names to the dtypes of its operands."""
        if rule in DTYPES:
            return rule
        if rule in ("index", "default_float", "default_int"):
            return str(getattr(self, rule))
        # Float8 only stores numbers, so a result takes the dtype of the other operands.
        dtypes = [dtype for dtype in dtypes if dtype not in FLOAT8] or dtypes[:1]
        common = reduce(self.promote, dtypes)
        if rule == "float" and common not in ROUNDED:
            return self.to_float(common)
        if rule == "total" and common not in INEXACT:
            return self.to_total(common)
        if rule == "real":
            return real_dtype(common)
        if rule == "complex" and common not in COMPLEX:
            return "complex128" if common == "float64" else "complex64"
        if rule not in ("same", "float", "total", "complex"):
            raise ValueError(f"Unknown dtype rule {rule!r}")
        return common
