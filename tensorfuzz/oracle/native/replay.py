"""Running a tape in float64: exactly, or with the errors that each step's dtype allows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorfuzz.oracle.native.tape import EXACT, Kind, Step, Tape
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.oracle.rounding import Arithmetic, Rounding
from tensorfuzz_strategies.numerics import COMPLEX, INEXACT, ROUNDED, Array, cast, float_info, widen

_SUMS = (Kind.SUM, Kind.SCATTER)
_SOFTMAXES = (Kind.SOFTMAX, Kind.LOG_SOFTMAX)
# Samples that err in opposite ways.
_MIRRORED = (0, 4, 1, 5)
# Roundings' worth of error in Winograd's F(6, 3), the least exact transform in common use.
_TRANSFORM_GROWTH = 64


def nudged(values: Array, rounding: Rounding) -> Array:
    """To either side of a kink or a tie, and by too little to matter anywhere else."""
    return rounding.absolute(values, 2.0**-50 * np.abs(values) + 1e-100)


class Replay:
    """One run. Unless it `quantises`, a cast to float8 keeps its value as any other cast does."""

    def __init__(
        self,
        tape: Tape,
        rounding: Rounding | None,
        quantises: bool,
        errors: Mapping[Step, Array] | None = None,
    ) -> None:
        """`errors` are the sizes of further, absolute errors in the results of some steps."""
        self._tape, self._rounding, self._quantises = tape, rounding, quantises
        self._errors = errors or {}
        # In an exact run: whether a maximum or a sort had equal candidates, and whether it had
        # computed ones between which rounding could decide.
        self.ties = self.near_ties = False

    def results(self, inputs: Sequence[Array]) -> list[Array | None]:
        tape, rounding = self._tape, self._rounding
        # A backward pass may compute a value of the forward pass anew, and round it differently.
        # The forward pass may also happen to be exact: on a kink, or with a variance of just 0.
        turn = rounding.sample % 4 if rounding and tape.steps and tape.steps[-1].is_backward else 0
        twins = self._run(inputs, rounding, None) if turn in (1, 2) else None
        values = self._run(inputs, None if turn == 2 else rounding, twins or [])
        return [None if n is None else tape.to_array(values[n]) for n in tape.results]

    def _run(
        self, inputs: Sequence[Array], forward: Rounding | None, twins: list[Any] | None
    ) -> list[Any]:
        """With None for `twins`, the forward pass alone."""
        tape, rounding = self._tape, self._rounding
        values: list[Any] = [None] * len(tape.dtypes)
        for number, array in (*enumerate(inputs), *tape.constants.items()):
            values[number] = tape.from_array(array.copy() if tape.writes else array)
        for step in tape.steps:
            if step.is_backward and twins is None:
                continue
            operands = [values[number] for number in step.operands]
            if twins and rounding and step.is_backward and step.kind not in EXACT:
                for position, number in enumerate(step.operands):
                    is_saved = twins[number] is not None and position not in step.owners
                    if is_saved and rounding.scattered(()) > 0:
                        operands[position] = twins[number]
            results = self._take(step, operands, rounding if step.is_backward else forward)
            for number, result in zip(step.results, results):
                values[number] = result
        return values

    def _take(self, step: Step, operands: list[Any], rounding: Rounding | None) -> Sequence[Any]:
        kind = step.kind
        if self._rounding is None and step.name == "abs" and step.is_downstream:
            self.near_ties |= self._has_no_phase(step, operands)
        if kind is Kind.MOVE or kind is Kind.WIDEN:
            return step.call(operands)
        if kind is Kind.SELECT:
            return self._selected(step, operands, rounding)
        if kind is Kind.JUMP or kind is Kind.QUANTISE:
            return self._jumped(step, operands, rounding)
        if self._rounding is None and step.is_downstream and kind in _SOFTMAXES:
            # Where computed scores are not known to within 1, a softmax is a maximum.
            scores = self._tape.to_array(operands[0])
            peaks = finite_size(scores.max(step.axis)) if scores.size and scores.ndim else 0
            unit = min(float_info(step.dtypes[0]).eps, float_info("float32").eps)
            self.near_ties |= bool(np.any(16 * unit * peaks > 1))
        if rounding is None or step.dtypes[0] not in INEXACT:
            return step.call(operands)
        return self._rounded(step, operands, rounding)

    def _has_no_phase(self, step: Step, operands: list[Any]) -> bool:
        """Whether a complex number may be nothing but rounding. Its modulus has any slope then."""
        if (dtype := self._tape.dtypes[step.operands[0]]) not in COMPLEX:
            return False
        sizes = finite_size(self._tape.to_array(operands[0]))
        return bool((sizes < float_info(dtype).eps * sizes.max(initial=0)).any())

    def _changed(self, step: Step, operands: list[Any], change: Any) -> list[Any]:
        """With new values for the floats among the operands, but for those that it writes to."""
        tape = self._tape
        return [
            tape.from_array(np.asarray(change(tape.to_array(operand))))
            if tape.dtypes[number] in ROUNDED and position not in step.owners
            else operand
            for position, (number, operand) in enumerate(zip(step.operands, operands))
        ]

    def _selected(
        self, step: Step, operands: list[Any], rounding: Rounding | None
    ) -> Sequence[Any]:
        array = self._tape.to_array
        if rounding is not None and step.dtypes[-1] not in ROUNDED:
            return step.call(self._changed(step, operands, lambda x: nudged(x, rounding)))
        results = step.call(operands)
        if self._rounding is None and step.dtypes[0] in ROUNDED and not self.ties:
            candidates, chosen = array(operands[0]), array(results[0])
            equal = candidates[np.isin(candidates, chosen)]
            self.ties = np.unique(equal).size < equal.size
        if self._rounding is None and step.is_downstream and step.dtypes[-1] not in ROUNDED:
            self.near_ties |= self._is_unsettled(step, operands, array(results[-1]))
        return results

    def _is_unsettled(self, step: Step, operands: list[Any], indices: Array) -> bool:
        if (dtype := self._tape.dtypes[step.operands[0]]) not in ROUNDED:
            return False
        reach = 2 * float_info(dtype).eps
        for sample in _MIRRORED:
            noise = Rounding(Arithmetic(step=0, addition=0, jitter=0, underflow=0), sample)
            moved = self._changed(step, operands, partial(noise.relative, amount=reach))
            if (self._tape.to_array(step.call(moved)[-1]) != indices).any():
                return True
        return False

    def _jumped(self, step: Step, operands: list[Any], rounding: Rounding | None) -> Sequence[Any]:
        tape = self._tape
        if rounding is not None and step.is_downstream:
            # A margin cannot widen a jump that no sample has made, so it is applied before it.
            reach = 4 * rounding.in_dtype(tape.dtypes[step.operands[0]]).arithmetic.step
            operands = self._changed(step, operands, lambda x: rounding.relative(x, reach))
        results = step.call(operands)
        if step.kind is Kind.QUANTISE and self._quantises:
            values, most = tape.to_array(results[0]), float_info(step.dtypes[0]).max
            held = widen(cast(values.clip(-most, most), step.dtypes[0]))
            values[...] = np.where(np.abs(values) > most, values, held)
        return results

    def _rounded(self, step: Step, operands: list[Any], whole: Rounding) -> Sequence[Any]:
        array, kind = self._tape.to_array, step.kind
        rounding = whole.in_dtype(step.dtypes[0], stores=False)
        jitter = rounding.arithmetic.jitter
        if step.borrows is not None:
            jitter = 2 * whole.in_dtype(step.borrows).arithmetic.step
        if kind is Kind.OTHER:
            longest = max((side for x in operands for side in x.shape), default=1)
            jitter = 6 * jitter + 2 * rounding.arithmetic.addition * math.sqrt(longest)
        sums = self._sums(step, operands, rounding) if kind in _SUMS else []
        if jitter and (step.borrows or not (kind is Kind.PRODUCT or kind in _SUMS)):
            operands = self._changed(step, operands, lambda x: rounding.relative(x, jitter))
        results = step.call(operands)
        for position, (result, dtype) in enumerate(zip(results, step.dtypes)):
            if dtype not in INEXACT:
                continue
            values = moved = array(result)
            stored = whole.in_dtype(dtype, stores=step.is_read)
            if step in self._errors:
                moved = rounding.absolute(values, self._errors[step])
            if sums:
                unit = whole.in_dtype(dtype).arithmetic.step if kind is Kind.SCATTER else None
                if step.is_convolution and rounding.uses("a convolution by a transform"):
                    moved = _transformed(values, sums[position][0], rounding)
                values[...] = stored.summed(moved, *sums[position], unit)
                continue
            if kind is Kind.NEAR_ONE and rounding.uses("a difference from 1"):
                moved = rounding.absolute(values, 2 * rounding.arithmetic.step)
            elif kind in _SOFTMAXES:
                moved = _shifted(step, array(operands[0]), values, rounding)
            elif kind is Kind.OTHER:
                moved = rounding.absolute(values, jitter * finite_size(values).max(initial=0) / 8)
            # The first run clears most results without a look at the ends of the range.
            is_quick = not (stored.sample or stored.arithmetic.limits)
            values[...] = (
                stored.relative(moved, stored.arithmetic.step) if is_quick else stored.stored(moved)
            )
        return results

    def _sums(self, step: Step, operands: list[Any], rounding: Rounding) -> list[tuple[Any, Any]]:
        """For each result, the sum of its terms' sizes, and how many roundings it gathers."""
        tape = self._tape
        arrays = [tape.to_array(operand) for operand in operands]

        def with_each(change: Any) -> list[Array]:
            pairs = zip(arrays, step.operands)
            changed = (change(x) if tape.dtypes[n] in ROUNDED else x.copy() for x, n in pairs)
            results = step.call([tape.from_array(np.asarray(x)) for x in changed])
            return [np.abs(tape.to_array(result)) for result in results]

        sizes = with_each(lambda x: np.abs(x).astype(x.dtype, copy=False))
        if step.rows is not None:
            rows = step.rows(*arrays)
            return [(sizes[0], rounding.growth(rows[0].shape[-1], *rows))]
        # With the terms unseen, all may be equal. An average does not show their number either.
        counts = (
            max(1, int(ones.max(initial=1)), arrays[0].size // max(ones.size, 1))
            for ones in with_each(np.ones_like)
        )
        return [(size, rounding.growth(n, np.ones(n))) for size, n in zip(sizes, counts)]


def _transformed(values: Array, sizes: Array, rounding: Rounding) -> Array:
    """A transform mixes the places of an image, so each errs in proportion to the largest."""
    peaks = finite_size(sizes).max(tuple(range(2, sizes.ndim)), keepdims=True, initial=0)
    return rounding.absolute(values, _TRANSFORM_GROWTH * rounding.arithmetic.addition * peaks)


def _shifted(step: Step, scores: Array, values: Array, rounding: Rounding) -> Array:
    """A softmax as exp(x - logsumexp(x)), whose second term is rounded for the whole row."""
    if not scores.size or not scores.ndim:
        return values
    peak = scores.max(step.axis, keepdims=True)
    rows = np.moveaxis(np.exp(scores - peak), step.axis, -1)
    error = finite_size(peak) + 2 + rounding.growth(rows.shape[-1], rows)
    # Beyond 1 the error says no more, and could wipe out the run.
    shift = rounding.absolute(
        np.zeros(peak.shape), np.minimum(rounding.arithmetic.addition * error, 1)
    )
    return np.asarray(values + shift if step.kind is Kind.LOG_SOFTMAX else values * np.exp(shift))
