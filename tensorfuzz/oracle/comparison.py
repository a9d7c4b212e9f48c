"""The one rule: an element may be off by one rounding, plus twice the spread of rounded runs.

Runs are only spent on elements that a cheaper bound could not clear.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorfuzz.oracle.precision import Precision, distance, finite_size
from tensorfuzz.oracle.reference import Reference
from tensorfuzz.oracle.rounding import Arithmetic
from tensorfuzz_strategies.numerics import HALF, Array

SAMPLES = 32
# A sampled maximum understates the true one.
_MARGIN = 2.0
# No later sample widens a bound by this factor, once the first eight have gone both ways.
_HOPELESS = 64
# A bound above this share of the expected size means nothing.
MEANINGFUL = 1 / 8


@dataclass(kw_only=True, slots=True)
class Claim:
    """One output or derivative as the target gave it, beside what it should be."""

    got: Array
    expected: Array
    precision: Precision
    # Made on first use, since most outputs pass without it.
    reference: Callable[[], Reference]
    # Takes this claim's part from a run of the reference.
    part: Callable[[Any], Array]
    # What the rounding of each element is relative to, if not to that element.
    size: Array | None = None
    # Elements for which the reference has no answer.
    unknown: Any = np.False_
    # Each element is a problem of its own, and so is not measured against its neighbours.
    elementwise: bool = False
    # For a derivative: the elements reached by outputs that have an excuse for not being finite.
    spoiled: Callable[[], Array] | None = None


class Comparison:
    """`failed` are the elements beyond `bound`, and `vague` those that it says nothing about."""

    def __init__(self, claim: Claim) -> None:
        self.claim, precision = claim, claim.precision
        size = finite_size(claim.expected) if claim.size is None else claim.size
        own = size if claim.size is None else finite_size(claim.expected)
        self._rounding, self._size = precision.rounding * own + precision.underflow, size
        self.tight = self.bound = self._rounding + precision.floor * size
        self.error = distance(claim.got, claim.expected, precision.largest)
        # The largest share of the first bound that an error takes.
        self.used = float(np.maximum.reduce(self.error / self.tight, None, initial=0))
        is_loose = precision.floor >= MEANINGFUL
        # True for nearly every claim, which then costs no more than this.
        self.is_clear = self.used <= 1 and not is_loose and not np.count_nonzero(claim.unknown)
        self.failed = self.vague = self.error > self.tight
        if self.is_clear:
            return
        self.vague = claim.unknown & (self.failed | np.isnan(claim.got)) | is_loose & ~self.failed
        if not self.failed.any():
            return
        beyond = self.failed & ~claim.unknown
        self.bound = self.widened(precision.arithmetic, beyond)
        self.failed = beyond & (self.error > self.bound)
        size = own
        if not claim.elementwise or np.iscomplexobj(claim.got):
            # Where rounding can outgrow the whole result, or turn its phase, the spread is only
            # a hint of its size.
            whole, reach = (size, 4) if claim.elementwise else (size.max(), 64)
            self.failed &= (self.bound <= self.tight + whole) | (self.error > reach * self.bound)
        size = size if claim.elementwise else np.maximum(size, size.mean())
        self.vague = self.vague | beyond & ~self.failed & (
            self.bound > self.tight + MEANINGFUL * size
        )

    def samples(self, arithmetic: Arithmetic, count: int = SAMPLES) -> Iterator[Array]:
        claim = self.claim
        return (claim.part(claim.reference().sample(arithmetic, n)) for n in range(count))

    def widened(self, arithmetic: Arithmetic, places: Array) -> Array:
        """The bound under this arithmetic. Sampling ends once it has cleared all `places`."""
        claim, bound = self.claim, self.bound
        # Rounding may step out of the domain, which excuses a finite value only if it always does.
        is_finite = np.isfinite(claim.got) & np.isfinite(claim.expected)
        refused = places & is_finite & (not arithmetic.textbook)
        # In half precision a jump is often within reach of a few roundings that go one way.
        is_stepped = claim.precision.steps in HALF or (
            places.any() and claim.reference().is_stepped
        )
        least = 19 if is_stepped else 7
        for number, sample in enumerate(self.samples(arithmetic) if places.any() else ()):
            refused = refused & np.isnan(sample)
            spread = _MARGIN * distance(sample, claim.expected)
            is_void = np.isnan(sample) & is_finite
            if arithmetic.textbook:
                # An infinite error is no witness for a finite result.
                is_void = np.isinf(spread) & np.isfinite(claim.got)
            spread = np.where(is_void, 0, spread)
            counts = spread > claim.precision.ignored * self._size
            bound = np.maximum(bound, self._rounding + np.where(counts, spread, 0))
            excess = (self.error / bound)[places & (self.error > bound)]
            if not excess.size or (number >= least and excess.min() > _HOPELESS):
                break
        return np.where(refused, np.inf, bound)
