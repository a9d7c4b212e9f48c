"""The kinds of error that `benchmarks.planted` plants. Each gives None where it does not apply."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz_strategies.numerics import cast, float_info, widen


@dataclass(frozen=True)
class Sample:
    """An output or a gradient, as the framework returned it."""

    kind: str  # "value" or "gradient"
    case: Case
    got: np.ndarray
    truth: np.ndarray
    # The framework's largest absolute error in it.
    own_error: float
    run: Callable

    @property
    def eps(self):
        return float_info(self.case.dtype).eps


def slightly_off(sample, rng):
    """Twice the least error that counts: 16 eps, or 32 times the framework's own."""
    own = sample.own_error / max(np.abs(sample.truth).max(), 1e-300)
    return sample.got * (1 + 32 * max(own, sample.eps / 2))


def far_off(sample, rng):
    """About half of the digits are wrong."""
    return sample.got * (1 + 8 * sample.eps**0.5)


def _at_one_element(values, rng, change):
    values = values.copy()
    place = rng.integers(values.size)
    values.flat[place] = change(values.flat[place])
    return values


def wrong_element(sample, rng):
    return _at_one_element(sample.got, rng, lambda value: value + np.abs(sample.got).mean())


def not_a_number(sample, rng):
    return _at_one_element(sample.got, rng, lambda _: np.nan)


def dropped_term(sample, rng):
    """What the framework gives if it does not see one element of the input or of the upstream."""
    case = sample.case
    whole = case.upstream[0] if sample.kind == "gradient" else next(iter(case.tensors.values()))
    if catalogue()[case.op].elementwise or whole is None or not whole.values.size:
        return None

    def without_one(tensor):
        return Tensor(_at_one_element(tensor.values, rng, lambda _: 0))

    if sample.kind == "gradient":
        derivative = replace(case.derivative, upstream=(without_one(whole), *case.upstream[1:]))
        outcome = sample.run(replace(case, derivative=derivative))
        result = outcome and outcome.derivatives and outcome.derivatives[0]
    else:
        outcome = sample.run(case.with_tensors({next(iter(case.tensors)): without_one(whole)}))
        result = outcome and outcome.outputs[0]
    fits = result and result.values.shape == sample.got.shape
    return widen(result.values) if fits else None


@dataclass(frozen=True)
class LongSum:
    """A call that sums `n` terms, and those terms along a last dim."""

    arguments: Callable
    value: Callable | None = None
    gradient: Callable | None = None

    def plan(self, dtype, n):
        args = self.arguments(n)
        slots = {k: Slot(tuple(v), dtype) for k, v in args.items() if isinstance(v, list)}
        return Plan(dtype, args | slots)

    def fits(self, case):
        shapes = {path: list(tensor.shape) for path, tensor in case.tensors.items()}
        return any(self.arguments(n) == case.args | shapes for n in (300, 2000))


_ROWS = {"axis": -1, "keepdims": False}
SUMS = {
    "sum": LongSum(lambda n: {"x": [4, n], **_ROWS, "dtype": None}, lambda a, g: a["x"]),
    "mean": LongSum(lambda n: {"x": [4, n], **_ROWS}, lambda a, g: a["x"] / a["x"].shape[1]),
    "vecdot": LongSum(
        lambda n: {"x": [4, n], "y": [4, n], "axis": -1}, lambda a, g: a["x"] * a["y"]
    ),
    "matmul": LongSum(
        lambda n: {"x": [3, n], "y": [n, 2]}, lambda a, g: a["x"][:, None] * a["y"].T
    ),
    "linear": LongSum(
        lambda n: {"x": [3, 2], "weight": [n, 2], "bias": None},
        gradient=lambda a, g: g[:, None] * a["weight"].T,
    ),
    "multiply": LongSum(lambda n: {"x": [4, 1], "y": [4, n]}, gradient=lambda a, g: g * a["y"]),
    "outer": LongSum(lambda n: {"x": [4], "y": [n]}, gradient=lambda a, g: g * a["y"]),
}


def half_accumulation(sample, rng):
    case = sample.case
    long_sum = SUMS.get(case.op)
    terms = long_sum and long_sum.fits(case) and getattr(long_sum, sample.kind)
    if not terms:
        return None
    upstream = widen(case.upstream[0].values) if case.upstream else None
    half = "bfloat16" if case.dtype == "bfloat16" else "float16"
    totals = np.add.accumulate(cast(terms(case.arrays(widen), upstream), half), -1)
    return widen(totals[..., -1]).reshape(sample.got.shape)


KINDS = {
    "slightly off": slightly_off,
    "far off": far_off,
    "flipped sign": lambda sample, rng: -sample.got,
    "one wrong element": wrong_element,
    "dropped term": dropped_term,
    "half accumulation": half_accumulation,
    "NaN": not_a_number,
}
