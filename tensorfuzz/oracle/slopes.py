"""Comparing claimed derivatives with the slopes of a line, as cheaply as each one allows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorfuzz.oracle.differences import Line, Rung
from tensorfuzz.oracle.precision import Precision, distance, finite_size
from tensorfuzz.oracle.values import MARGIN, MEANINGFUL
from tensorfuzz_strategies.numerics import Array


@dataclass(frozen=True)
class Claim:
    """That `got` equals `total(weights * slopes)`."""

    got: Array
    weights: Any
    total: Callable[[Array], Array]
    precision: Precision
    # The rounding of `got` itself.
    rounding: Any
    # For cancellation inside a backward formula, which the reference's slopes cannot show.
    floor: Any
    # What a slope of 1 would give. An error far below it is small even if the slope is smaller.
    unit: Any
    # Adds up independent errors; by default for the worst case.
    norm: Callable[[Array], Array] | None = None
    # Places with no derivative to check.
    skip: Any = False

    def project(self, slopes: Array) -> Array:
        return self.total(self.weights * slopes)

    def size(self, slopes: Array) -> Array:
        return (self.norm or self.total)(finite_size(self.weights * slopes))


@dataclass(frozen=True)
class Reading:
    expected: Array
    error: Array
    bound: Array
    floor: Any
    # Nothing is known here, or the bound is too wide to mean anything.
    vague: Array
    kink: Any = np.False_
    rung: Rung = (False, 0)

    @property
    def failed(self) -> Array:
        return np.asarray(self.error > self.bound + self.floor)


def read(line: Line, claim: Claim, *, samples: int, fine: bool = False) -> Reading:
    """Test a claim with up to `samples` jitter samples.

    With `fine`, errors within the floor are established too, and not just waved through.
    """
    relative = claim.precision.slack + line.surface.resolution
    waved = 0.0 if fine else claim.floor
    vague = np.zeros(claim.got.shape, bool)
    agreed = vague | claim.skip
    closest: tuple[float, Rung] | None = None

    def attempt(rung: Rung, spread: Any) -> float:
        nonlocal agreed, vague
        slopes = line.central(rung)
        expected, size = claim.project(slopes), claim.size(slopes)
        error = distance(claim.got, expected, claim.precision.largest)
        tight = claim.rounding + relative * size
        if not error.shape and error <= tight and abs(expected) > 0:
            agreed = np.True_  # The usual outcome for a single number, without the array work.
            return 0.0
        fits = ~agreed & (error <= tight + spread + waved) & ~np.isnan(expected)
        loose = fits & ((error > tight) | (expected == 0))
        if loose.any():
            blur = claim.size(line.roundoff(rung, slopes)) + np.where(
                error > tight, spread + waved, 0
            )
            vague = vague | (loose & (blur > MEANINGFUL * np.maximum(size, claim.unit)))
        agreed = agreed | fits
        return float(np.minimum(error / (tight + waved), 1e300).sum())

    for tried, rung in enumerate(line.rungs()):
        score = attempt(rung, 0.0)
        closest = min(closest or (score, rung), (score, rung))
        if tried == 1 and not agreed.all():
            # Ill-conditioning is the likeliest cause by now, and cheaper to test than the ladder.
            attempt(closest[1], _spread(line, claim, line.step(closest[1]), range(3)))
        if agreed.all():
            zero = np.zeros(agreed.shape)
            return Reading(claim.got, zero, zero, claim.floor, vague)
    assert closest is not None
    return _establish(line, claim, agreed, vague, closest[1], samples, waved)


def _spread(line: Line, claim: Claim, step: Any, samples: range) -> Any:
    exact = line.jittered(step, None, claim.precision)
    spread: Any = 0.0
    for sample in samples:
        change = line.jittered(step, sample, claim.precision) - exact
        if line.surface.elementwise:
            moved = claim.size(change)
        else:
            moved = np.abs(claim.project(change))
            moved = np.where(np.isnan(moved) & np.isfinite(claim.got), 0, moved)
        spread = np.maximum(spread, np.where(np.isnan(moved), np.inf, moved))
    return MARGIN * spread


def _establish(
    line: Line, claim: Claim, agreed: Array, vague: Array, rung: Rung, samples: int, waved: Any
) -> Reading:
    """The slow path: an interval for each slope from the whole ladder, then its conditioning."""
    bracket = line.trusted()
    middle, radius = (bracket.low + bracket.high) / 2, (bracket.high - bracket.low) / 2
    expected, width = claim.project(middle), claim.total(np.abs(claim.weights * radius))
    size, blur = claim.size(middle), claim.total(np.abs(claim.weights * bracket.roundoff))
    unknown = ~agreed & ~np.isfinite(expected + width)
    error = np.where(agreed | unknown, 0, distance(claim.got, expected, claim.precision.largest))
    # The rounding of a claim that is wildly off would drown the true slope in a report.
    plausible = 2**20 * (size + claim.floor + claim.precision.underflow) + 64 * claim.rounding
    rounding = np.where(
        finite_size(claim.got) > plausible, claim.precision.rounding * size, claim.rounding
    )
    tight = rounding + (claim.precision.slack + line.surface.resolution) * size
    step = bracket.step
    if not line.surface.elementwise:
        moving = step[np.isfinite(step) & (np.abs(middle) > bracket.roundoff)]
        step = np.median(moving) if moving.size else line.step(rung)
    spread: Any = 0.0
    for start, stop in ((0, 4), (4, 8), (8, 24)):
        margin = waved if start < 8 else claim.floor
        if stop <= samples and (error > tight + width + spread + margin).any():
            spread = np.maximum(spread, _spread(line, claim, step, range(start, stop)))
    bound = finite_size(tight + width) + spread
    used = blur + np.where(error > tight + width, spread + waved, 0)
    too_wide = (
        ~agreed
        & (error <= bound + claim.floor)
        & (used > MEANINGFUL * np.maximum(size, claim.unit))
    )
    kink = width > 4 * blur + size / 32
    return Reading(expected, error, bound, claim.floor, vague | unknown | too_wide, kink, rung)
