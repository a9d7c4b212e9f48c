"""Checking the gradient of an op whose outputs mix its inputs.

One dense direction screens the whole gradient. If it disagrees, bisection finds the element to
blame, and only that element's own, much more careful, reading can fail the case.

Equal inputs always move together. Ties then stay ties, so that every valid subgradient of a
maximum or a sort gives the same answer, and an invalid one does not.
"""

from __future__ import annotations

import math
import zlib
from typing import NamedTuple

import numpy as np

from tensorfuzz.oracle.differences import Line, Rung, Surface, moved
from tensorfuzz.oracle.precision import Precision, finite_size
from tensorfuzz.oracle.slopes import Claim, Reading, read
from tensorfuzz_strategies.numerics import Array

_NEIGHBOURS = 12
# Values this close count as equal: no step is both short enough to keep their order and accurate.
NEAR_TIE = 2.0**-26
_rng = np.random.default_rng(0)
_FACTORS = _rng.uniform(0.5, 1, 8191) * _rng.choice([-1, 1], 8191)


class Culprit(NamedTuple):
    indices: tuple[int, ...]
    got: float
    reading: Reading


def tie_preserving_factors(values: Array, salt: int = 0) -> tuple[Array, Array]:
    """The group of equal values that each element is in, and a random factor for that group."""
    flat = values.ravel()
    order = flat.argsort()
    ranks = np.zeros(flat.size, int)
    above, below = flat[order[1:]], flat[order[:-1]]
    with np.errstate(all="ignore"):
        near = above - below < NEAR_TIE * np.abs(below)
    ranks[order[1:]] = ((above != below) & ~near).cumsum()
    groups = ranks.reshape(values.shape)
    return groups, _FACTORS[(groups + salt) % len(_FACTORS)]


def _independent(sizes: Array) -> Array:
    """Errors with random signs rarely add up to more than four times their root sum of squares."""
    return np.asarray(min(sizes.sum(), 4 * math.sqrt(np.vdot(sizes, sizes))))


def _total(terms: Array) -> Array:
    return np.asarray(terms.sum())


class GradientProbes:
    def __init__(
        self, surface: Surface, path: str, gradient: Array, upstream: Array, precision: Precision
    ) -> None:
        self.surface, self.path, self.precision = surface, path, precision
        self.gradient, self.upstream = gradient, upstream
        self.values = surface.point[path]
        self.groups, self._factors = tie_preserving_factors(self.values)
        self.conclusive = False
        # The output is not differentiable here, and the gradient is NaN or infinite.
        self.singular = False

        others = [size for p, size in surface.expectation.input_sizes.items() if p != path]
        outputs, weights = finite_size(surface.outputs), np.abs(upstream)
        crowd = precision.slack * math.sqrt(max(upstream.size / self.values.size, 1))
        self._unit = float(weights.max(initial=0))
        self._weighted_output = crowd * float((weights * outputs).max(initial=0))
        self._floor = max(self._weighted_output, crowd * self._unit) * max([1.0, *others])
        own_size = surface.expectation.input_sizes[path]
        self._floor = max(self._floor, precision.step_noise * self._unit * own_size)

    def find_culprit(self) -> Culprit | None:
        finite = np.isfinite(self.values)
        broken = finite & ~np.isfinite(self.gradient)
        for index in np.flatnonzero(broken)[[0, -1]] if broken.any() else ():
            chosen = np.arange(self.values.size).reshape(self.values.shape) == index
            culprit, reading = self._examine(chosen)
            line = Line(self.surface, {self.path: chosen.astype(float)})
            self.singular |= bool(reading.vague or (culprit and line.trusted().kink.any()))
            if culprit is not None and not self.singular:
                return culprit
        usable = finite & ~np.isin(self.groups, self.groups[broken]) if broken.any() else finite
        if not usable.any():
            return None
        for chosen in self._suspects(usable):
            culprit, _ = self._examine(chosen)
            if culprit is not None and (culprit := self._narrowed(culprit)) is not None:
                return culprit
        return None

    def _suspects(self, usable: Array) -> list[Array]:
        """Groups to examine: the screen's culprit, and those that the screen sees poorly."""
        zeros = usable & (self.values == 0)
        suspects = [zeros] if zeros.any() else []
        dense = np.where(usable, self._factors * finite_size(self.values), 0)
        moving = np.flatnonzero(dense)
        if moving.size == 0:
            return suspects
        chance = zlib.crc32(self.values.tobytes()[:256])
        picked = self.groups == self.groups.flat[moving[chance % moving.size]]
        if np.count_nonzero(picked) >= moving.size:
            return [*suspects, picked]
        dense /= np.abs(dense).max()
        line = Line(self.surface, {self.path: dense})
        reading = read(line, self._claim(dense, screening=True), samples=4)
        if reading.error > reading.bound + reading.floor:
            return [self._bisect(dense, self.groups, reading.rung), *suspects, picked]
        self.conclusive |= not reading.vague
        # Large elements can drown out the others, so now and then one is read on its own.
        return suspects + [picked] * bool(reading.vague or chance % 3 == 0)

    def _claim(self, direction: Array, screening: bool) -> Claim:
        sizes = np.abs(direction)
        terms = np.where(sizes > 0, self.gradient * direction, 0)
        independent = screening and 2 * self.groups.max() > self.groups.size
        norm = _independent if independent else _total
        precision = self.precision
        # A normalisation divides by the size of its input, and so does its backward pass.
        length = self.surface.length(self.path)[sizes > 0].max()
        floor = max(self._floor, self._weighted_output / length)
        rounding = (precision.rounding + precision.slack) * finite_size(terms)
        extent = norm(sizes)
        return Claim(
            got=_total(terms),
            weights=self.upstream,
            total=_total,
            precision=precision,
            rounding=norm(rounding + precision.underflow * sizes),
            floor=floor * extent,
            unit=self._unit * extent / 4,
            norm=norm,
        )

    def _examine(self, chosen: Array) -> tuple[Culprit | None, Reading]:
        direction = chosen.astype(float)
        claim = self._claim(direction, screening=False)
        reading = read(Line(self.surface, {self.path: direction}), claim, samples=24)
        # As for values: where rounding outgrows the slope, no finite one is provably wrong.
        chaotic = reading.bound > max(abs(reading.expected), claim.unit) and not reading.kink
        if reading.failed and chaotic and np.isfinite(claim.got):
            return None, reading
        self.conclusive |= not reading.vague
        if (
            not reading.failed
            or self._cancels(chosen, reading)
            or self._among_neighbours(direction, claim)
        ):
            return None, reading
        return Culprit(tuple(np.flatnonzero(chosen).tolist()), float(claim.got), reading), reading

    def _cancels(self, chosen: Array, reading: Reading) -> bool:
        """Whether the output's own rounding, over the input's size, is as large as the error.

        Then the slope is a difference of large terms, as in a layer norm of one element.
        """
        surface, noise = self.surface, 0.0
        for sample in range(4):
            noisy = surface(surface.point, surface.point, (sample, self.precision))
            change = finite_size((noisy - surface.centre) * self.upstream)
            noise = max(noise, change.max(initial=0))
        length = surface.length(self.path)[chosen].max()
        return bool(reading.error <= reading.bound + 4 * noise * chosen.sum() / length)

    def _among_neighbours(self, direction: Array, claim: Claim) -> bool:
        """Whether several kinks meet here, and some choice of their sides gives about the claim.

        In a sum of ReLUs at 0, that need not lie between the left slope and the right one.
        """
        surface, rng, slopes = self.surface, np.random.default_rng(0), []
        step = surface.reach({self.path: direction}) * 2.0**-28
        for _ in range(_NEIGHBOURS):
            near = {
                path: values + rng.uniform(-1, 1, values.shape) * surface.length(path) * 2.0**-20
                for path, values in surface.point.items()
            }
            ahead, behind = (
                surface(moved(near, {self.path: direction}, s), near) for s in (step, -step)
            )
            slopes.append(claim.project((ahead - behind) / (2 * step)))
        low, high = np.min(slopes), np.max(slopes)
        noise = claim.total(np.abs(claim.weights) * surface.roundoff) / step
        kinked = high - low > max(abs(low), abs(high)) / 32 + noise
        return bool(kinked and low - (high - low) / 2 <= claim.got <= high + (high - low) / 2)

    def _narrowed(self, culprit: Culprit) -> Culprit | None:
        """One element of a group that failed; the group itself only if it sits on a kink.

        Elsewhere a sum can be better conditioned than its terms, and would ask too much of them.
        """
        if len(culprit.indices) == 1:
            return culprit
        places = np.arange(self.values.size).reshape(self.values.shape)
        apart = np.where(np.isin(places, culprit.indices), _FACTORS[places % len(_FACTORS)], 0)
        alone, _ = self._examine(self._bisect(apart, places, culprit.reading.rung))
        if alone is not None and not alone.reading.kink:
            return alone
        return culprit if Line(self.surface, {self.path: apart}).trusted().kink.any() else None

    def _bisect(self, dense: Array, groups: Array, rung: Rung) -> Array:
        """Among the groups that `dense` moves, the one that disagrees most."""

        def misfit(half: Array) -> float:
            return self._misfit(
                np.where((groups >= half[0]) & (groups <= half[-1]), dense, 0), rung
            )

        candidates = np.unique(groups[dense != 0])
        while len(candidates) > 1:
            candidates = max(np.array_split(candidates, 2), key=misfit)
        return np.asarray(groups == candidates[0])

    def _misfit(self, direction: Array, rung: Rung) -> float:
        claim = self._claim(direction, screening=True)
        bracket = Line(self.surface, {self.path: direction}).bracket(rung)
        middle, radius = (bracket.low + bracket.high) / 2, (bracket.high - bracket.low) / 2
        error = abs(claim.got - claim.project(middle)) - _total(np.abs(claim.weights * radius))
        misfit = error / (claim.rounding + claim.floor + claim.size(bracket.roundoff))
        return float(misfit) if not np.isnan(misfit) else -math.inf
