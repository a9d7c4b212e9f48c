"""Judging derivatives: reverse mode, forward mode and second order, all against the reference."""

from __future__ import annotations

import random
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tensorfuzz.model.case import SECOND_ORDER, Case
from tensorfuzz.model.finding import Evidence, Inconclusive, Mismatch, Passed, Verdict
from tensorfuzz.model.outcome import Result
from tensorfuzz.oracle.differences import Line, Surface, Tangent
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.precision import Precision, finite_size
from tensorfuzz.oracle.probes import NEAR_TIE, GradientProbes, tie_preserving_factors
from tensorfuzz.oracle.slopes import Claim, Reading, read
from tensorfuzz.oracle.values import NON_FINITE, preferring, worst
from tensorfuzz.oracle.wording import element_name, versus
from tensorfuzz_strategies.numerics import INEXACT, Array, Shape, as_real, float_info, widen

_VAGUE = Inconclusive("the derivative is ill-conditioned or undefined")


def differentiable_outputs(expectation: Expectation) -> list[int]:
    return [position for position, dtype in enumerate(expectation.dtypes) if dtype in INEXACT]


def has_derivative(expectation: Expectation) -> bool:
    """Whether there is anything to differentiate: outputs that are finite in their own dtype."""
    live = differentiable_outputs(expectation)
    # Of an exact op's results only the indices can be open, as in topk, so its values have one.
    is_open = expectation.spec.observe is not None and not expectation.spec.exact
    if is_open or not any(expectation.outputs[i].size for i in live):
        return not is_open and bool(live)
    finite = [np.abs(expectation.outputs[i]) <= float_info(expectation.dtypes[i]).max for i in live]
    if Surface(expectation, live).elementwise:
        return bool(finite[0].any())
    no_nan = not any(np.isnan(values).any() for values in expectation.point.values())
    return no_nan and all(mask.all() for mask in finite)


def judge_derivatives(
    expectation: Expectation,
    case: Case,
    results: tuple[Result | None, ...],
    accumulate: str | None,
    fine: bool,
) -> Verdict:
    """Only with `fine` is an error within the floor established, which is slow, and reported."""
    live = differentiable_outputs(expectation)
    if case.derivative_kind != "forward":
        live = [position for position in live if case.upstream[position] is not None]
    surface = Surface(expectation, live)
    judge = _Judge(surface, case, results, accumulate, fine)
    if (misshapen := judge.misshapen()) is not None:
        return misshapen
    tangents = {path: as_real(widen(tensor.values)) for path, tensor in case.tangents.items()}
    if case.derivative_kind == "reverse":
        return judge.reverse(surface)
    if not surface.elementwise and not all(
        _keeps_ties(surface.point[p], v) for p, v in tangents.items()
    ):
        return Inconclusive("a tangent breaks a tie")
    if case.derivative_kind == "forward":
        return judge.forward(tangents)
    verdict = judge.reverse(Tangent(surface, tangents, 22))
    if not isinstance(verdict, Mismatch) or verdict.evidence is None:
        return verdict
    # Tangents keep zeros and ties, so they can run along a kink, as of a norm at 0, and miss it.
    if not surface.elementwise and judge.is_rough():
        return _VAGUE
    # Tied elements are blamed together only on a jump of the slope, where each may take any side.
    if len(verdict.evidence.indices) > 1:
        return _VAGUE
    # A difference of differences is fragile, so a second inner step must find the same.
    again = judge.reverse(Tangent(surface, tangents, 19))
    if isinstance(again, Mismatch) and again.evidence is not None:
        first: Any = verdict.evidence
        if abs(first.expected - again.evidence.expected) * 8 <= np.nan_to_num(
            abs(first.expected - first.got), nan=np.inf
        ):
            return verdict
    return _VAGUE


def _keeps_ties(values: Array, tangent: Array) -> bool:
    groups, _ = tie_preserving_factors(values)
    shared = np.zeros(groups.size)
    shared[groups] = tangent
    return np.allclose(shared[groups], tangent, NEAR_TIE * groups.size, 0)


def _unbroadcast(terms: Array, shape: Shape) -> Array:
    if terms.shape == shape:
        return terms
    terms = terms.sum(tuple(range(terms.ndim - len(shape))))
    return np.asarray(
        terms.sum(tuple(i for i, side in enumerate(shape) if side == 1), keepdims=True)
    )


class _Judge:
    def __init__(
        self,
        surface: Surface,
        case: Case,
        results: tuple[Result | None, ...],
        accumulate: str | None,
        fine: bool,
    ) -> None:
        self.fine = fine
        self.surface, self.expectation = surface, surface.expectation
        self.case, self.results, self.accumulate = case, results, accumulate
        if case.derivative_kind == "forward":
            outputs = self.expectation.outputs
            self.names = [f"d(output{i if len(outputs) > 1 else ''})" for i in range(len(outputs))]
            self.shapes, self.dtypes = [a.shape for a in outputs], list(self.expectation.dtypes)
        else:
            prefix = "d2" if case.derivative_kind in SECOND_ORDER else "d"
            self.names = [prefix + path for path in case.wrt]
            self.shapes = [case.tensors[path].shape for path in case.wrt]
            self.dtypes = [case.tensors[path].dtype for path in case.wrt]

    def misshapen(self) -> Mismatch | None:
        forward = self.case.derivative_kind == "forward"
        for position in self.surface.live if forward else range(len(self.results)):
            result, name = self.results[position], self.names[position]
            wanted = f"{self.dtypes[position]}{list(self.shapes[position])}"
            if (
                result is not None
                and (got := f"{result.dtype}{list(result.values.shape)}") != wanted
            ):
                evidence = Evidence("derivative", position, (), got, wanted)
                summary = f"{name} is {got}, expected {wanted}."
                return Mismatch("gradient", "wrong", summary, evidence, symptom="shape or dtype")
        return None

    def _got(self, position: int) -> Array:
        result = self.results[position]
        if result is None:
            return np.zeros(
                self.shapes[position], complex if "complex" in self.dtypes[position] else float
            )
        return widen(result.values)

    def _precision(self, position: int) -> Precision:
        size = int(np.prod(self.shapes[position]))
        precision = self.expectation.precision(self.dtypes[position], size, self.accumulate)
        # A gradient passes through the dtype of the output, which may be the narrower one.
        narrowest = float_info(self.expectation.narrowest or self.dtypes[position])
        if narrowest.eps > float_info(self.dtypes[position]).eps:
            underflow = max(precision.underflow, narrowest.smallest)
            return replace(precision, rounding=narrowest.eps, underflow=underflow)
        return precision

    def _undefined(self) -> Array:
        """For an elementwise op, the places where an input or the output is not finite."""
        largest = float_info(self.expectation.dtypes[0]).max
        masks = [~np.isfinite(values) for values in self.surface.point.values()]
        masks.append(self.expectation.flushed)
        return np.asarray(reduce(np.logical_or, masks, ~(np.abs(self.surface.outputs) <= largest)))

    def _elementwise_floor(self, paths: Any, precision: Precision) -> Array:
        """Formulas such as 1 - tanh(x)**2 have only absolute accuracy."""
        others = [finite_size(a) for p, a in self.surface.point.items() if p not in paths]
        ones = np.ones(self.surface.outputs.shape)
        return np.asarray(precision.slack * reduce(np.maximum, others, ones))

    def reverse(self, surface: Surface) -> Verdict:
        upstream = surface.join([widen(self.case.upstream[i].values) for i in surface.live])  # type: ignore[union-attr]
        verdicts: list[Verdict] = []
        singular = False
        inputs = list(enumerate(self.case.wrt))
        if len(inputs) > 3 and self.expectation.spec.cost > 1:
            # A layer has many parameters and a dear reference, so each case reads only some.
            inputs = random.Random(upstream.tobytes()[:64]).sample(inputs, 3)
        for position, path in inputs:
            got = as_real(self._got(position))
            if got.size == 0:
                continue
            if surface.elementwise:
                verdicts.append(self._each_element(surface, position, got, upstream))
                continue
            probes = GradientProbes(surface, path, got, upstream, self._precision(position))
            culprit = probes.find_culprit()
            singular |= probes.singular
            if culprit is None:
                verdicts.append(Passed() if probes.conclusive else _VAGUE)
            else:
                verdicts.append(
                    self._mismatch(position, culprit.indices, culprit.got, culprit.reading, 0)
                )
        if any(getattr(v, "symptom", "") == NON_FINITE for v in verdicts):
            singular = singular or self._has_kink_in_a_fixed_input()
        mismatches: list[Verdict] = [
            v
            for v in verdicts
            if isinstance(v, Mismatch) and not (singular and v.symptom == NON_FINITE)
        ]
        if mismatches:
            return worst(mismatches)
        return Passed() if 2 * verdicts.count(Passed()) >= len(verdicts) else _VAGUE

    def _has_kink_in_a_fixed_input(self) -> bool:
        """Kinks can cancel along the inputs that were asked for, as in |x - p| - |x - n| at 0."""
        fixed = self.surface.point.keys() - set(self.case.wrt)
        mixes = self.expectation.spec.catalogue and not self.surface.elementwise
        return bool(fixed and mixes and self._across_everything().trusted().kink.any())

    def _each_element(
        self, surface: Surface, position: int, got: Array, upstream: Array
    ) -> Verdict:
        path, precision = self.case.wrt[position], self._precision(position)
        total = partial(_unbroadcast, shape=got.shape)
        skip = total(self._undefined()) > 0
        floor = self._elementwise_floor([path], precision)
        if isinstance(surface, Tangent):
            floor = floor * reduce(
                np.maximum, (np.abs(widen(t.values)) for t in self.case.tangents.values())
            )
        claim = Claim(
            got=got,
            weights=upstream,
            total=total,
            precision=precision,
            rounding=precision.rounding * finite_size(got) + precision.underflow,
            floor=total(np.abs(upstream) * floor),
            unit=total(np.abs(upstream)),
            skip=skip,
        )
        line = Line(surface, {path: np.ones(surface.outputs.shape)})
        reading = read(line, claim, samples=24, fine=self.fine)
        return self._elementwise_verdict(position, claim, reading)

    def _elementwise_verdict(self, position: int, claim: Claim, reading: Reading) -> Verdict:
        over = reading.error > reading.bound if self.fine else reading.failed
        vague = reading.vague
        if (over & ~np.isfinite(claim.got)).any():
            excused = over & ~np.isfinite(claim.got) & (claim.total(self._singular()) > 0)
            over, vague = over & ~excused, vague | excused
        if over.any():
            ordinary = claim.total(self.expectation.at_edges()) == 0
            blamed = preferring(preferring(over, reading.failed), ordinary)
            excess = np.where(blamed, reading.error / reading.bound, 0)
            # Two readings of a second derivative must pick the same element to be compared.
            plain = excess >= min(excess.max(), 8)
            index = int(np.argmax(plain if self.case.derivative_kind in SECOND_ORDER else excess))
            return self._mismatch(position, (index,), float(claim.got.flat[index]), reading, index)
        checked = vague.size - np.count_nonzero(claim.skip)
        return _VAGUE if 2 * np.count_nonzero(vague & ~claim.skip) > checked else Passed()

    def _singular(self) -> Array:
        """For an elementwise op, where it is not smooth in all of its inputs, as hypot at 0."""
        singular = np.zeros(self.surface.outputs.shape, bool)
        for path in self.surface.point:
            singular |= ~Line(self.surface, {path: np.ones(singular.shape)}).trusted().smooth
        return singular

    def forward(self, tangents: dict[str, Array]) -> Verdict:
        surface = self.surface
        got = surface.join([self._got(position) for position in surface.live])
        if got.size == 0:
            return Passed()
        precision = self._precision(surface.live[0])
        unit: Any
        floor: Any
        if surface.elementwise:
            unit = reduce(np.maximum, map(np.abs, tangents.values()), np.zeros(got.shape))
            floor = unit * self._elementwise_floor(
                tangents if len(tangents) == 1 else (), precision
            )
            floor = floor + precision.slack * finite_size(surface.outputs) * (len(tangents) > 1)
        else:
            unit = max(np.abs(tangent).max(initial=0) for tangent in tangents.values())
            scale = max(
                finite_size(surface.outputs).max(), min(1.0, self.expectation.largest_input)
            )
            floor = (
                precision.slack * scale * max(1.0, unit) * max(1.0, self.expectation.largest_input)
            )
        claim = Claim(
            got=got,
            weights=1.0,
            total=lambda terms: terms,
            precision=precision,
            rounding=precision.rounding * finite_size(got) + precision.underflow,
            floor=floor,
            unit=unit,
            skip=self._undefined() if surface.elementwise else np.zeros(got.shape, bool),
        )
        reading = read(
            Line(surface, tangents), claim, samples=24, fine=self.fine and surface.elementwise
        )
        if surface.elementwise:
            return self._elementwise_verdict(0, claim, reading)
        # Several kinks in one output need not leave its slope between the left and the right one.
        failed = reading.failed & ~reading.kink
        if failed.any() and (np.isfinite(got).all() or not self._any_kink()):
            index = place = int(np.argmax(np.where(failed, reading.error / reading.bound, 0)))
            for position in surface.live:
                size = as_real(self._got(position)).size
                if place < size:
                    return self._mismatch(position, (place,), float(got[index]), reading, index)
                place -= size
        return _VAGUE if failed.any() or 2 * reading.vague.sum() > got.size else Passed()

    def _any_kink(self) -> bool:
        return not self._across_everything().trusted().smooth.all()

    def is_rough(self) -> bool:
        """Whether there is a kink, or a bend too sharp for the steps of a second derivative."""
        slopes = self._across_everything().bracket((False, max(Tangent.ladder)))
        margin = Tangent.resolution * np.abs(slopes.high).max(initial=1)
        return not (slopes.high - slopes.low < margin).all()

    def _across_everything(self) -> Line:
        """A direction that breaks ties and moves zeros, and so meets any kink."""
        rng = np.random.default_rng(0)
        point = self.surface.point
        direction = {
            p: rng.uniform(0.5, 1, a.shape) * self.surface.length(p) for p, a in point.items()
        }
        return Line(self.surface, direction)

    def _mismatch(
        self, position: int, indices: tuple[int, ...], got: float, reading: Reading, at: int
    ) -> Mismatch:
        expected, error, bound, floor = (
            float(np.broadcast_to(field, reading.error.shape).flat[at])
            for field in (reading.expected, reading.error, reading.bound, reading.floor)
        )
        severity, bound = (
            ("wrong", bound + floor) if error > bound + floor else ("imprecise", bound)
        )
        name, shape = self.names[position], self.shapes[position]
        if "complex" in self.dtypes[position]:
            place = element_name(name, shape, indices[0] // 2) + (".real", ".imag")[indices[0] % 2]
        else:
            place = element_name(name, shape, indices[0])
        if len(indices) > 1:
            place = f"The sum of {place} and the {len(indices) - 1} tied with it"
        summary = (
            f"{place} = {versus(got, 0.0 if abs(expected) < bound / 1e3 else expected, bound)}"
        )
        if self.results[position] is None:
            summary += " The framework gave no derivative at all."
        return Mismatch(
            "gradient",
            severity,
            summary,
            Evidence("derivative", position, indices, got, expected, bound),
            error / bound if bound else np.inf,
            "" if np.isfinite(got) else NON_FINITE,
        )
