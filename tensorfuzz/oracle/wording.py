"""Phrases that verdicts share."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz_strategies.numerics import Shape


def element_name(name: str, shape: Shape, index: int) -> str:
    return f"{name}[{','.join(map(str, np.unravel_index(index, shape)))}]" if shape else name


def versus(got: Any, expected: Any, bound: float) -> str:
    """Two numbers, with enough digits to tell them apart."""
    if isinstance(got, int):
        return f"{got}, expected {expected}."
    differ = [n for n in range(3, 18) if f"{got:.{n}g}" != f"{expected:.{n}g}"]
    # Two close numbers can round apart at one length, and together again at the next.
    digits = next((n for n in differ if n - 1 in differ), 17)
    explained = f"; rounding explains {bound:.1g}" if bound > 0 and np.isfinite(expected) else ""
    return f"{got:.{digits}g}, expected {expected:.{digits}g}{explained}."
