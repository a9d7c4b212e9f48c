"""Slopes of a reference by finite differences, each with an honest error bar."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property, partial, reduce
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tensorfuzz.model.case import substitute
from tensorfuzz.oracle.expectation import Expectation, Point
from tensorfuzz.oracle.precision import Precision, finite_size, precision_of
from tensorfuzz_strategies.numerics import Array, as_real

_EPS = float(np.finfo(float).eps)
_SMALLEST = float(np.finfo(float).smallest_subnormal)
_TINY = float(np.finfo(float).tiny)
# Steps are no powers of two, which periodic functions would alias with.
_ODD = 0.7853
_FLOAT64 = precision_of("float64", "float64", 1)
Noise = tuple[int, Precision] | None


class Surface:
    """A reference as a function from real arrays to one real array."""

    # Steps as negative powers of two, those likeliest to be right, and the accuracy they reach.
    ladder: Sequence[int] = (7, 12, 17, 22, 27, 32, 37, 42)
    likeliest: Sequence[int] = (17, 27, 12)
    resolution = 2e-9

    def __init__(self, expectation: Expectation, live: Sequence[int]) -> None:
        self.expectation, self.live = expectation, live
        self._complex = {p for p, a in expectation.point.items() if a.dtype.kind == "c"}
        self.point: Point = {path: as_real(a) for path, a in expectation.point.items()}
        self._lengths: dict[str, Array] = {}
        outputs = expectation.outputs
        self.elementwise = (
            expectation.spec.elementwise
            and len(outputs) == 1
            and not (self._complex or outputs[0].dtype.kind == "c")
        )

    def join(self, arrays: Sequence[Array]) -> Array:
        """Outputs, or arrays shaped like them, as one real array."""
        if self.elementwise:
            return arrays[0]
        like = [self.expectation.outputs[position] for position in self.live]
        parts = [
            as_real(a.astype(complex) if b.dtype.kind == "c" else a.real).ravel()
            for a, b in zip(arrays, like)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _native(self, point: Point) -> Point:
        if not self._complex:
            return point
        return {
            p: a[..., 0] + 1j * a[..., 1] if p in self._complex else a for p, a in point.items()
        }

    def __call__(self, point: Point, base: Point, noise: Noise = None) -> Array:
        function = branch = self.expectation.spec.branch
        if branch is not None:
            at = substitute(self.expectation.args, self._native(base))
            function = partial(branch, SimpleNamespace(**at))
        outputs = self.expectation.evaluate(self._native(point), noise, function)
        return self.join([outputs[position] for position in self.live])

    @cached_property
    def outputs(self) -> Array:
        return self.join([self.expectation.outputs[position] for position in self.live])

    @cached_property
    def centre(self) -> Array:
        return self(self.point, self.point) if self.expectation.spec.branch else self.outputs

    @cached_property
    def roundoff(self) -> Array:
        return 4 * (_EPS * finite_size(self.centre) + _SMALLEST)

    @cached_property
    def measured_roundoff(self) -> Array:
        """Dearer than `roundoff`, but it sees a reference cancel, as 1 + tanh(x) does."""
        noisy = (self(self.point, self.point, (sample, _FLOAT64)) for sample in range(3))
        return np.asarray(
            reduce(np.maximum, (finite_size(one - self.centre) for one in noisy), self.roundoff)
        )

    def length(self, path: str) -> Array:
        """The scale on which each element of an input varies: its size, or that of others."""
        if path not in self._lengths:
            self._lengths[path] = self._length(path)
        return self._lengths[path]

    def _length(self, path: str) -> Array:
        size = finite_size(self.point[path])
        if size.all():
            return size
        sizes = [size, *(finite_size(a) for other, a in self.point.items() if other != path)]
        nearby: Any
        if self.elementwise:
            nearby = reduce(np.minimum, (np.where(s > 0, s, 1.0) for s in sizes), np.ones(()))
        else:
            nearby = next((min(_typical(s[s > 0]), 1.0) for s in sizes if s.any()), 1.0)
        return np.where(size > 0, size, nearby)

    def reach(self, direction: Point, least: float = 0.0) -> Any:
        """How far to go along `direction` until an input has changed by its own size."""
        lengths = {
            p: np.maximum(self.length(p), least) if least else self.length(p) for p in direction
        }
        ratios = [lengths[path] / np.abs(along) for path, along in direction.items()]
        if not self.elementwise:
            nearest = min(ratio.min(initial=np.inf) for ratio in ratios)
            return nearest if nearest < np.inf else np.float64(1)
        smallest = reduce(np.minimum, ratios)
        return np.where(np.isfinite(smallest), smallest, 1.0)


def _typical(sizes: Array) -> Any:
    return np.partition(sizes, sizes.size // 2)[sizes.size // 2]


def moved(point: Point, direction: Point, step: Any) -> Point:
    return {**point, **{p: np.asarray(point[p] + step * v) for p, v in direction.items()}}


class Tangent(Surface):
    """The derivative of a surface along fixed tangents. Its slopes are second derivatives."""

    ladder = (5, 8, 11, 14)
    likeliest = (11, 8)
    resolution = 1e-4

    def __init__(self, surface: Surface, tangents: Point, exponent: int) -> None:
        super().__init__(surface.expectation, surface.live)
        self._surface, self._tangents = surface, tangents
        self._step = surface.reach(tangents) * 2.0**-exponent * _ODD

    def __call__(self, point: Point, base: Point, noise: Noise = None) -> Array:
        ahead, behind = (
            self._surface(moved(point, self._tangents, sign * self._step), base, noise)
            for sign in (1, -1)
        )
        return np.asarray((ahead - behind) / (2 * self._step))

    @cached_property
    def centre(self) -> Array:
        return self(self.point, self.point)

    @cached_property
    def roundoff(self) -> Array:
        return self._over_step(self._surface.roundoff)

    @cached_property
    def measured_roundoff(self) -> Array:
        return self._over_step(self._surface.measured_roundoff)

    def _over_step(self, roundoff: Array) -> Array:
        inputs = 4 * _EPS * finite_size(self.centre) * self._surface.reach(self._tangents)
        return np.asarray((roundoff + inputs) / self._step)


class Bracket(NamedTuple):
    """An interval for each slope; NaN where no two steps agree on one."""

    low: Array
    high: Array
    roundoff: Array
    step: Array

    def unless(self, unknown: Any) -> Bracket:
        return Bracket(*(np.where(unknown, np.nan, field) for field in self))

    @property
    def kink(self) -> Array:
        """Where the left and the right slope plainly differ."""
        return np.asarray(
            self.high - self.low > 8 * self.roundoff + np.abs(self.low + self.high) / 32
        )

    @property
    def smooth(self) -> Array:
        return np.asarray(~self.kink & np.isfinite(self.low))


Rung = tuple[bool, int]  # whether the step is absolute, and its exponent


class Line:
    """A surface along one direction."""

    def __init__(self, surface: Surface, direction: Point) -> None:
        self.surface, self._direction = surface, direction
        self._relative = surface.reach(direction)
        self._steps: dict[Rung, Any] = {}
        self._values: dict[tuple[Rung, int], Array] = {}

    @cached_property
    def _absolute(self) -> Any:
        """Steps in proportion to a tiny input get lost in a function such as exp."""
        reach = self.surface.reach(self._direction, least=1.0)
        return reach if (reach > 8 * self._relative).any() else None

    @cached_property
    def _coarsest(self) -> Any:
        """The reach of the input that moves least for its size, and so rounds a step the most."""
        ratios = [
            finite_size(self.surface.point[path] / along) for path, along in self._direction.items()
        ]
        if not self.surface.elementwise:
            ratios = [ratio.max(initial=0) for ratio in ratios]
        return reduce(np.maximum, ratios, self._relative)

    def rungs(self) -> Any:
        """All steps, the likeliest first."""
        first, *likely = self.surface.likeliest
        yield (False, first)
        families = (False,) if self._absolute is None else (True, False)
        rest = [exponent for exponent in self.surface.ladder if exponent not in (first, *likely)]
        if self._absolute is not None:
            yield (True, first)
        for exponent in (*likely, *rest):
            yield from (
                (absolute, exponent) for absolute in families if exponent < 30 or not absolute
            )

    def step(self, rung: Rung) -> Any:
        if rung not in self._steps:
            self._steps[rung] = self._step(rung)
        return self._steps[rung]

    def _step(self, rung: Rung) -> Any:
        # A rung may come from another line, which had absolute steps where this one needs none.
        absolute = rung[0] and self._absolute is not None
        step = (self._absolute if absolute else self._relative) * (2.0 ** -rung[1] * _ODD)
        # A step among the subnormals has too few digits to measure anything with.
        return step if np.all(step > _TINY) else np.where(step > _TINY, step, np.nan)

    def _at(self, rung: Rung, steps: int) -> Array:
        if (rung, steps) not in self._values:
            point = moved(self.surface.point, self._direction, steps * self.step(rung))
            self._values[rung, steps] = self.surface(point, self.surface.point)
        return self._values[rung, steps]

    def central(self, rung: Rung) -> Array:
        return np.asarray((self._at(rung, 1) - self._at(rung, -1)) / (2 * self.step(rung)))

    def roundoff(self, rung: Rung, slope: Array, measured: bool = False) -> Array:
        inputs = 4 * _EPS * self._coarsest * finite_size(slope)
        outputs = self.surface.measured_roundoff if measured else self.surface.roundoff
        return np.asarray((outputs + inputs) / self.step(rung))

    def jittered(self, step: Any, sample: int | None, precision: Precision) -> Array:
        """The slope as a kernel that rounds might find it; for no sample, the exact one."""
        base, noise = self.surface.point, None
        if sample is not None:
            point = self.surface.expectation.jitter(sample, precision)
            base, noise = {path: as_real(a) for path, a in point.items()}, (sample, precision)
        ahead, behind = (
            self.surface(moved(base, self._direction, sign * step), base, noise) for sign in (1, -1)
        )
        return np.asarray((ahead - behind) / (2 * step))

    def bracket(self, rung: Rung) -> Bracket:
        """From the left slope to the right one, which at a kink holds every subgradient."""
        step, centre, central = self.step(rung), self.surface.centre, self.central(rung)
        right = (4 * (self._at(rung, 1) - centre) - (self._at(rung, 2) - centre)) / (2 * step)
        left = (4 * (centre - self._at(rung, -1)) - (centre - self._at(rung, -2))) / (2 * step)
        low = np.minimum(np.minimum(left, right), central)
        high = np.maximum(np.maximum(left, right), central)
        roundoff = self.roundoff(rung, central, measured=True)
        return Bracket(low, high, roundoff, np.broadcast_to(step, low.shape))

    def _pole_at_zero(self) -> Array:
        """Absolute steps leap over 0, so they miss a pole there, as of 1 + 1e-50 / x."""
        point = self.surface.point
        zeroed = {
            path: np.where((along != 0) & (np.abs(point[path]) < 2**-7), 0.0, point[path])
            for path, along in self._direction.items()
        }
        return ~np.isfinite(self.surface({**point, **zeroed}, point))

    def trusted(self) -> Bracket:
        """For each slope, the narrowest interval on which two neighbouring steps agree."""
        rungs = sorted(self.rungs())
        pole = self._absolute is not None and self._pole_at_zero()
        # Below this, a step leaves some input where it was, and its slope only looks flat.
        shortest = 16 * _EPS * self._coarsest
        brackets = {
            rung: self.bracket(rung).unless((pole & rung[0]) | (self.step(rung) < shortest))
            for rung in rungs
        }
        pairs = [
            _agreed(brackets[a], brackets[b]) for a, b in itertools.pairwise(rungs) if a[0] == b[0]
        ]
        low, high, roundoff, step = (np.stack(field) for field in zip(*pairs))
        # A small step can get lost inside the reference, which then only looks flat.
        flat = (low == 0) & (high == 0)
        low, high = low - roundoff, high + roundoff
        contradicts_zero = ((low > 0) | (high < 0)).any(0)
        width = np.where(np.isfinite(high - low) & ~(flat & contradicts_zero), high - low, np.inf)
        best = np.argmin(width, 0)[None]
        chosen = [np.take_along_axis(field, best, 0)[0] for field in (low, high, roundoff, step)]
        disputed = (np.isfinite(width) & ((low > chosen[1]) | (high < chosen[0]))).any(0)
        for rung, bracket in brackets.items() if self.surface.elementwise else ():
            # Long steps can agree on a trend that poles or periods, seen by short ones, belie.
            margin = 64 * bracket.roundoff + np.maximum(np.abs(chosen[0]), np.abs(chosen[1])) / 16
            astray = (bracket.low < chosen[0] - margin) | (bracket.high > chosen[1] + margin)
            disputed |= astray & (self.step(rung) < chosen[3])
        unknown = disputed | np.isinf(width.min(0))
        return Bracket(*chosen).unless(unknown)


def _agreed(coarse: Bracket, fine: Bracket) -> Bracket:
    low, high = np.minimum(coarse.low, fine.low), np.maximum(coarse.high, fine.high)
    gap = np.abs(coarse.low - fine.low) + np.abs(coarse.high - fine.high)
    agree = gap <= np.maximum(np.abs(low), np.abs(high)) / 64 + 4 * fine.roundoff
    # Steps that straddle a kink smear it a little, so its interval is padded.
    pad = (high - low) / 16
    low, high = (np.where(agree, end, np.nan) for end in (low - pad, high + pad))
    return Bracket(low, high, fine.roundoff, coarse.step)
