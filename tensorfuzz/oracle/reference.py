"""Running a reference exactly or with rounding, for its outputs or for their derivative."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorfuzz.model.case import FORWARD, Derivative, Tensor
from tensorfuzz.oracle import rules  # noqa: F401
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.rounding import Arithmetic, Rounding
from tensorfuzz.oracle.tracing import Run, Traced, Untraceable, current, plain, pull_back, traced
from tensorfuzz_strategies.numerics import INEXACT, Array, float_info, widen

# Bits of `Node.wants`: the inputs that vary, and the weights that turn reverse mode into forward.
_INPUTS, _WEIGHTS = 1, 2


class Reference(ABC):
    """The outputs of a case, or with a `derivative` that one's results, in the target's order."""

    # Whether the result is one library function of its inputs, and what its slope meets.
    single = kinks = ties = open_ties = False
    # Whether it takes exponentials, from which a sigmoid or a softmax may be built.
    saturates = False
    # Whether a textbook formula can change the result.
    formulas = True
    # Whether its errors come in steps, so that several runs in a row may show none.
    is_stepped = False
    # Whether rounding decides which of many candidates a gradient goes to.
    near_ties = False
    # For each result, a group's number for each element, if only the groups' sums are known.
    groups: Sequence[Array] = ()
    exact: Sequence[Array]

    def __init__(self, expectation: Expectation, derivative: Derivative | None) -> None:
        self.expectation, self.derivative = expectation, derivative
        self.is_second_order = bool(derivative and derivative.kind not in ("reverse", "forward"))
        self._samples: dict[tuple[Arithmetic, int], Sequence[Array]] = {}

    def sample(self, arithmetic: Arithmetic, number: int) -> Sequence[Array]:
        """The results as a kernel with this arithmetic could give them; NaN if it cannot."""
        if (arithmetic, number) not in self._samples:
            try:
                results = self._rounded(Rounding(arithmetic, number))
                pairs = zip(results, self.exact, strict=True)
                results = [np.broadcast_to(result, like.shape) for result, like in pairs]
            except Exception:  # A user's reference may refuse a moved input in any way.
                results = [np.full(like.shape, np.nan) for like in self.exact]
            self._samples[arithmetic, number] = results
        return self._samples[arithmetic, number]

    @abstractmethod
    def _rounded(self, rounding: Rounding) -> Sequence[Array]: ...


class TracedReference(Reference):
    """Every step is seen, rounded and differentiated. Raises if the reference cannot be traced.

    `returned` are the target's outputs. They say which of several right results is meant.
    """

    def __init__(
        self, expectation: Expectation, derivative: Derivative | None, returned: Sequence[Array]
    ) -> None:
        super().__init__(expectation, derivative)
        self._returned, self.kinks = returned, False
        with Run().active() as run:
            outputs = self._outputs(expectation.point)
            if run.wrote and not all(map(_agree, plain(outputs), expectation.outputs)):
                raise Untraceable("a write to a view")
            depths = [x.node.depth for x in outputs if isinstance(x, Traced)]
            self.single = bool(depths) and max(depths) <= 1
            self.exact = self._results(outputs, expectation.point)
        self.kinks, self.ties, self.open_ties = run.kinks, run.ties, run.open_ties
        self.formulas, self.saturates = run.formulas, run.exponentials

    def _rounded(self, rounding: Rounding) -> Sequence[Array]:
        point, limits = dict(self.expectation.point), rounding.arithmetic.limits
        if self.derivative and rounding.sample % 4 == 2 and not limits:
            # The forward pass may happen to be exact: on a kink, or with a variance of just 0.
            with Run(literal=self.is_second_order).active() as run:
                outputs, run.rounding = self._outputs(point), rounding
                return self._results(outputs, point)
        # A library function gets its input as it is.
        is_one_call = self.single and self.expectation.spec.elementwise
        jitter = 0.0 if is_one_call else rounding.arithmetic.jitter
        for path, values in point.items():
            point[path] = rounding.relative(values, jitter) if jitter else values
            if self.derivative and self.kinks and not limits and path in self.derivative.wrt:
                # To either side of a kink, and by too little to matter anywhere else.
                point[path] = rounding.absolute(point[path], 2.0**-50 * np.abs(values) + 1e-300)
        with Run(rounding, jitter, is_one_call, rounding.literal).active():
            return self._results(self._outputs(point), point)

    def _outputs(self, point: Any) -> list[Any]:
        wrt = self.derivative.wrt if self.derivative else ()
        inputs = {path: traced(values, _INPUTS * (path in wrt)) for path, values in point.items()}
        self._variables = [Traced(inputs[path].node) for path in wrt]
        outputs = self.expectation.call(inputs)
        align = self.expectation.spec.align
        return list(align(outputs, self._returned) if align and wrt else outputs)

    def _results(self, outputs: list[Any], point: Any) -> Sequence[Array]:
        if (derivative := self.derivative) is None:
            return self.expectation.observe(tuple(map(np.asarray, plain(outputs))), point)
        variables = self._variables
        tangents = [_weights(derivative.tangents[p]) for p in derivative.wrt if derivative.tangents]
        if derivative.kind in FORWARD:
            results = outputs
            for _ in range(1 + self.is_second_order):
                # The gradient is linear in its weights, and its gradient for them is the tangent.
                weights = [traced(np.ones_like(x) * 1.0, _WEIGHTS) for x in plain(results)]
                live = zip(weights, self.expectation.dtypes)
                seeds = [weight if dtype in INEXACT else None for weight, dtype in live]
                results = pull_back(pull_back(results, seeds, variables), tangents, weights)
        else:
            upstream = [tensor and _weights(tensor, False) for tensor in derivative.upstream]
            results = pull_back(outputs, upstream, variables)
            if tangents:
                seconds = pull_back(results, tangents, variables)
                results = list(map(_over_input, seconds, results, tangents, variables))
        return [np.asarray(result) for result in plain(results)]


def _over_input(second: Any, first: Any, tangent: Array, x: Any) -> Any:
    """A gradient may be a quotient by its input, as for a product. Its derivative then cancels."""
    run = current()
    if not (run.uses("a gradient that divides by its input") and run.rounding):
        return second
    terms = np.abs(plain(first) * tangent) * (1 + np.where(plain(x), 1 / np.abs(plain(x)), 0))
    return run.rounding.absolute(plain(second), 4 * run.rounding.arithmetic.step * terms)


def _weights(tensor: Tensor, is_tangent: bool = True) -> Array:
    """A kernel may multiply each by a slope before it combines them, and so round each."""
    values, rounding = widen(tensor.values), current().rounding
    if rounding is None:
        return values
    arithmetic = rounding.arithmetic
    # An upstream gradient is only rounded where it is more precise than the steps are.
    is_rounded = is_tangent or float_info(tensor.dtype).eps < arithmetic.step
    moved = rounding.relative(values, arithmetic.step if is_rounded else arithmetic.jitter)
    moved = rounding.stored(moved) if arithmetic.literal else moved
    return np.ones_like(values) if arithmetic.bare_slopes else moved


def _agree(one: Array, other: Array) -> bool:
    scale = np.abs(other[np.isfinite(other)] * 1.0).max(initial=0)
    return np.allclose(one, other, 1e-9, 1e-9 * scale, equal_nan=True)
