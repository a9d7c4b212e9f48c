"""What a user says about one input. Light to import, as workers import users' modules too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Input:
    """One input of a function under test, where the defaults do not fit it.

    `dtype` fixes its dtype: "bool" for a mask, say. `domain` is "positive", "nonnegative",
    "nonzero", "probability" (strictly between 0 and 1), "distribution" (rows that sum to 1) or a
    `strategies.Domain`. `below` makes it indices below a named dim or a number, int64 unless
    `dtype` says otherwise. `strategy` is a Hypothesis strategy for NumPy arrays, or a function
    from a shape and a NumPy dtype to one. With `gradient=False` it is not differentiated.
    Indices may also be `ignore`, as labels may be -100, or be `unique` along their last dim.
    `lengths` makes it numbers from 1 to a dim, and `offsets` cumulative lengths from 0 to a dim.
    These two and `below` also take arithmetic, or a tuple of which the least counts.
    `mask` is "causal", "padding" or "random", with `fill` as its kept and its hidden value: by
    default True and False, or 0 and -inf in a float dtype.
    `strings` makes it a TensorFlow string tensor of these words, in a check with no reference.
    """

    dtype: Any = None
    domain: Any = None
    below: Any = None
    strategy: Any = None
    gradient: bool = True
    strings: Any = None
    ignore: int | None = None
    unique: bool = False
    lengths: Any = None
    offsets: Any = None
    mask: str | None = None
    fill: tuple[float, float] | None = None
