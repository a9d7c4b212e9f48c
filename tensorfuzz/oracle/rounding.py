"""The error model: how far each step of a correct kernel may be from exact."""

from __future__ import annotations

import copy
import math
import random
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from tensorfuzz_strategies.numerics import HALF, Array, Shape, float_info, real_dtype

# Between half and all of the amplitude, so that few samples are needed to come near the worst.
_rng, _BITS = np.random.default_rng(0), 14
_NOISE = _rng.uniform(0.5, 1, 2 << _BITS) * _rng.choice([-1, 1], 2 << _BITS)
# Finding equal terms takes a sort, so the first samples, which clear most results, do without.
_QUICK_SAMPLES = 2


@lru_cache(maxsize=128)
def _table(middle: float, amplitude: float) -> Array:
    table = middle + amplitude * _NOISE
    table.setflags(write=False)
    return table


@dataclass(frozen=True, kw_only=True)
class Arithmetic:
    """Relative errors, but for `underflow` and `limits`."""

    # Of one arithmetic step, and of one addition inside a sum or a factorisation.
    step: float
    addition: float
    # Of the inputs. It stands for formulas that scale or split an input before they use it.
    jitter: float
    # The absolute error of a result among the subnormals.
    underflow: float
    # In every other sample a result beyond this is infinite.
    largest: float = math.inf
    # The most terms that are added one after another.
    chain: float = math.inf
    # Whether the textbook formulas that a reference lists take its place.
    textbook: bool = False
    # For each sample in turn: below the first number a step gives 0, above the second infinity.
    limits: tuple[tuple[float, float], ...] = ()
    # In some samples an overflow spoils a gradient, even where it is then multiplied by 0.
    literal: bool = False
    # Upstream gradients and tangents are ones, which shows the slopes by themselves.
    bare_slopes: bool = False

    def for_exact_slopes(self) -> Arithmetic:
        return replace(self, step=2.0**-200, jitter=0, underflow=0, bare_slopes=True)


@lru_cache(maxsize=256)
def _in_dtype(arithmetic: Arithmetic, dtype: str, stores: bool) -> Arithmetic:
    inner = "float32" if float_info(dtype).eps > float_info("float32").eps else dtype
    info, unit = float_info(dtype if stores else inner), float_info(inner).eps
    is_half = stores and dtype in HALF
    # In float64 the exact run has errors of its own, and a smaller one could cancel the jitter.
    step = 3 * unit if real_dtype(dtype) == "float64" else unit
    return replace(
        arithmetic,
        step=max(arithmetic.step, info.eps / 2 if is_half else step),
        addition=max(arithmetic.addition, unit),
        jitter=max(arithmetic.jitter, unit),
        underflow=max(arithmetic.underflow, info.smallest / 2 if is_half else info.tiny),
        largest=info.max,
    )


class Rounding:
    """The errors of one run. The same arithmetic and sample number give the same errors."""

    def __init__(self, arithmetic: Arithmetic, sample: int) -> None:
        self.arithmetic, self.sample = arithmetic, sample
        # Samples 4 to 7 mirror the first four, so that eight have been on both sides of a jump.
        self._sign = -1 if 4 <= sample < 8 else 1
        self._random = random.Random(sample - 4 if self._sign < 0 else sample)
        # Equal numbers round alike, so in some samples all elements of a step err one way.
        self.coherent = sample % 4 == 3
        limits = arithmetic.limits
        self._limits = limits[sample % len(limits)] if limits else None
        # Every other round through the limits, an overflow times 0 is NaN.
        self.literal = arithmetic.literal and sample // len(limits) % 2 == 1
        self._in_dtypes: dict[tuple[str, bool], Rounding] = {}

    def in_dtype(self, dtype: str, stores: bool = True) -> Rounding:
        """The same run at a step that a reference takes in `dtype`, if that is less precise.

        Half precision computes in float32, and only rounds what it `stores`.
        """
        if self._limits is not None:
            return self
        if (dtype, stores) not in self._in_dtypes:
            other = self._in_dtypes[dtype, stores] = copy.copy(self)
            other.arithmetic = _in_dtype(self.arithmetic, dtype, stores)
        return self._in_dtypes[dtype, stores]

    def uses(self, formula: str) -> bool:
        """The first four samples use every textbook formula, and the others a random half."""
        if not self.arithmetic.textbook:
            return False
        return self.sample < 4 or random.Random(f"{formula}{self.sample // 4}").random() < 0.5

    def scattered(self, shape: Shape) -> Array:
        """Independent numbers of either sign, from 1/2 to 1 in size."""
        return self._some_of(_table(0, self._sign), shape)

    def _some_of(self, table: Array, shape: Shape) -> Array:
        size, start = math.prod(shape), self._random.getrandbits(_BITS)
        if size > 2**_BITS:
            return np.resize(table[start:], shape)
        return table[start : start + size].reshape(shape)

    def noise(self, like: Array) -> Array:
        shape = () if self.coherent else like.shape
        if like.dtype.kind == "c":
            return self.scattered(shape) + 1j * self.scattered(shape)
        return self.scattered(shape)

    def relative(self, values: Array, amount: float) -> Array:
        if values.dtype.kind == "c":
            return np.where(np.isfinite(values), values * (1 + amount * self.noise(values)), values)
        shape = () if self.coherent else values.shape
        return np.asarray(values * self._some_of(_table(1, self._sign * amount), shape))

    def absolute(self, values: Array, amount: Any) -> Array:
        return np.asarray(values + np.where(np.isfinite(amount), amount, 0) * self.noise(values))

    def stored(self, values: Array, steps: float = 1) -> Array:
        """The result of a step that is as inexact as so many arithmetic ones."""
        size, underflow = np.abs(values), self.arithmetic.underflow
        values = self.relative(values, steps * self.arithmetic.step)
        if self._limits is not None:
            least, most = self._limits
            return np.where(size < least, 0, np.where(size > most, values * np.inf, values))
        if self.sample % 2 and (largest := self.arithmetic.largest) < math.inf:
            values = np.where(size > largest, values * np.inf, values)
        if np.count_nonzero(small := size < underflow / self.arithmetic.step):
            return self.absolute(values, np.minimum(size, underflow) * small)
        return values

    def in_range(self, sizes: Array) -> Array:
        least, most = self._limits or (0, np.inf)
        return np.asarray(~((sizes > most) | (sizes < least) & (sizes > 0)))

    def summed(self, total: Array, sizes: Array, growth: Any, unit: float | None = None) -> Array:
        """A sum, given the sum of its terms' magnitudes. Partial sums lie between the two."""
        weighted = sizes * (0.5 + growth / 4) + np.abs(total) * (0.5 + 3 * growth / 4)
        moved = self.absolute(total, (unit := unit or self.arithmetic.addition) * weighted)
        if self._limits is not None and unit >= self.arithmetic.step:
            # A partial sum may overflow where the whole does not.
            most = self._limits[1]
            moved = np.where((sizes > most) & (np.abs(total) <= most), np.nan, moved)
        return self.stored(moved)

    def growth(self, count: int, *terms: Array) -> float:
        """How many roundings' worth of error a plain loop over `count` terms gathers.

        That is about the root of their number. Terms that the running total cannot tell apart
        round the same way, and their errors add up. `terms` holds them, or their factors, in rows.
        """
        pairs = 0
        is_thorough = self.sample >= _QUICK_SAMPLES and count > 8
        each = [np.abs(rows).reshape(-1, count) for rows in terms if is_thorough]
        if len(each) == 2:
            # A product that dwarfs the others may have factors that do not.
            each.append(min(each, key=len) * max(each[::-1], key=len).max(0, initial=0))
        for sizes in each:
            bins = np.floor(sizes / (self.arithmetic.addition * sizes.sum(-1, keepdims=True)))
            bins = np.sort(np.where(sizes > 0, bins, np.nan))
            places = np.arange(1, count)
            starts = np.maximum.accumulate(np.where(bins[:, 1:] == bins[:, :-1], 0, places), -1)
            pairs = max(pairs, (places - starts).sum(-1).max(initial=0))
        return min(math.sqrt(count + 2 * pairs) / 2, min(count, self.arithmetic.chain) / 6)
