"""From a plan to concrete cases: values, layouts, upstream gradients and tangents."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tensorfuzz.engine.plans import VARY_LAYOUTS, WEIGHTED_LAYOUTS, Plan
from tensorfuzz.engine.tangents import tangent_for
from tensorfuzz.model.case import (
    SECOND_ORDER,
    Case,
    Derivative,
    Staging,
    Tensor,
    substitute,
)
from tensorfuzz.ops.spec import Slot
from tensorfuzz.oracle.derivatives import differentiable_outputs, has_derivative
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz_strategies.domains import Domain, contains, integer_limits
from tensorfuzz_strategies.layouts import CONTIGUOUS, repeat_along_an_axis
from tensorfuzz_strategies.numerics import COMPLEX, INEXACT, INTEGER, Array, cast, integer_range
from tensorfuzz_strategies.recipes import Recipe, cook, random_recipe

PLAIN = Recipe()
_ONES = Recipe(specials=("1",), density=1.0)
_TAME = (PLAIN, PLAIN, Recipe(distribution="positive"), Recipe(distribution="uniform", exponent=-1))
# Differences of differences are only accurate near a scale of 1, or one element at a time.
_SPECIAL_POINTS = (
    Recipe(specials=("0",)),
    Recipe(specials=("0",), density=0.3),
    Recipe(specials=("0", "1", "-1"), density=0.1),
)
_FAR_OUT = (Recipe(exponent=3), Recipe(exponent=6))
# What sum().backward() sends: a single 1, expanded to the output's shape.
_FROM_SUM = Recipe(elements=(1.0,))
_UPSTREAM = (
    *[PLAIN] * 6,
    *[_FROM_SUM] * 2,
    Recipe(distribution="positive"),
    Recipe(exponent=6),
    Recipe(exponent=-6),
    Recipe(specials=("0",), density=0.5),
)
# A plan with a derivative gets few fills. Where elements are paired, these are sure to span the
# whole range: with equal inputs, and with unrelated ones.
_SWEEPS = (5, 6)
_ORDINARY = Domain(edges=False)


class Filler:
    """The fills of one plan. Each depends only on the plan, the salt and its own number.

    The first has the recipe and the layouts that Hypothesis drew. The later ones are cheap copies:
    they choose from the same tables with `random`. `tame` ones hold small positive values.
    """

    # The most fills that a plan gets, where that is not left to its cost.
    limit = 32
    elementwise = False

    def __init__(
        self, plan: Plan, salt: int, strided: bool, compiles: bool = False, tame: bool = False
    ) -> None:
        self._tame = tame
        self.plan, self._salt, self._strided, self._compiles = plan, salt, strided, compiles
        self._slots = plan.slots
        self._derivative = Derivative(plan.derivative) if plan.derivative else None
        self._staging = Staging(device=plan.device)
        self._rng = np.random.default_rng([salt, plan.seed])
        self._start = dict(self._rng.bit_generator.state)

    @property
    def count(self) -> int:
        """How many fills the structure is worth."""
        if self.plan.invalid or self.plan.fills or not self._slots:
            return self.plan.fills or 1
        sizes = [math.prod(slot.shape) for slot in self._slots.values() if slot.values is None]
        if not any(sizes):
            return 1
        # Floats have the most values worth trying, and a derivative triples the cost of a case.
        usual = 8 if self.plan.dtype not in INEXACT or self.plan.derivative else 24
        usual = min(32 if self._compiles else usual, self.limit)
        return max(usual // (1 if max(sizes) <= 2048 else 3 if max(sizes) <= 8192 else 8), 2)

    def case(self, op: str, number: int) -> Case:
        """Fill `number`, still without the parts that `complete` adds."""
        plan = self.plan
        self._chooser = chooser = random.Random(hash((self._salt, plan.seed, number)))
        # Setting the state is much quicker than seeding a generator, or than advancing one.
        stream = self._start["state"] | {"state": chooser.getrandbits(128)}
        self._rng.bit_generator.state = self._start | {"state": stream}
        # A compiled graph is tied to its strides and to what it differentiates.
        self._structure = random.Random(self._salt ^ plan.seed) if self._compiles else chooser
        self._layouts = self._layouts_of(number)
        pairs_elements = self.elementwise and len(self._slots) > 1
        self._sweeps = pairs_elements and bool(plan.derivative) and number in _SWEEPS
        # Complex inputs of any size, where one at an edge does not excuse the other elements.
        self._reaches_far = self.elementwise and number % 4 == 2
        twins = chooser.random() < 0.06 or (self._sweeps and number == _SWEEPS[0])
        state = self._rng.bit_generator.state if twins else None
        tensors = {}
        with np.errstate(all="ignore"):
            for (path, slot), recipe in zip(self._slots.items(), self._recipes(number, twins)):
                if state is not None:
                    self._rng.bit_generator.state = state
                tensors[path] = self._tensor(slot, recipe)
        args = substitute(plan.args, tensors)
        return Case.of(
            op,
            args,
            plan.form,
            invalid=plan.invalid,
            derivative=self._derivative,
            staging=self._staging,
        )

    def beyond_domain(self, op: str, number: int) -> Iterator[Case]:
        """Fill `number` with one integer just outside its domain, once for each input with one."""
        for path, slot in self._slots.items():
            if slot.values is None and 0 not in slot.shape and (outside := _just_outside(slot)):
                case = self.case(op, number)
                values = case.tensors[path].values.copy()
                values.flat[self._chooser.randrange(values.size)] = self._chooser.choice(outside)
                yield case.with_tensors({path: Tensor(values, case.tensors[path].layout)})

    def _recipes(self, number: int, twins: bool) -> list[Recipe]:
        """Inputs all tame, all alike, one hostile, or each hostile in its own way."""
        chooser, slots = self._chooser, list(self._slots.values())
        if self._tame:
            # Ones are the last resort, where even small numbers have no defined result.
            return [Recipe(distribution="positive") if number < 7 else _ONES] * len(slots)
        recipes = [chooser.choice(_TAME) for _ in slots]
        mood = chooser.random()
        if self.plan.invalid or not slots:
            return recipes
        if self.plan.derivative in SECOND_ORDER:
            rough = _SPECIAL_POINTS + _FAR_OUT * self.elementwise
            recipes = [chooser.choice(rough) if chooser.random() < 0.4 else r for r in recipes]
            return recipes[:1] * len(slots) if twins else recipes
        if number == 0 and (drawn := self.plan.recipe) is not None:
            hostile = chooser.randrange(len(slots))
            alike = twins or mood < 0.6
            return [drawn if alike or i == hostile else tame for i, tame in enumerate(recipes)]
        if self._sweeps:
            return [Recipe(distribution="exponents")] * len(slots)
        if twins or mood < 0.2:
            return [random_recipe(chooser, self.plan.dtype)] * len(slots)
        if mood < 0.55:
            return [random_recipe(chooser, slot.dtype) for slot in slots]
        if mood < 0.85:
            hostile = chooser.choice([0, chooser.randrange(len(slots))])
            recipes[hostile] = random_recipe(chooser, slots[hostile].dtype)
        return recipes

    def _layouts_of(self, number: int) -> Iterator[str]:
        """A layout for each tensor of a fill: the inputs, then upstream gradients or a buffer."""
        chooser, drawn = self._structure, self.plan.layouts
        if self._strided and drawn is not None and (number == 0 or self._compiles):
            return itertools.cycle(drawn or [CONTIGUOUS])
        if self._strided and chooser.choice(VARY_LAYOUTS):
            return (chooser.choice(WEIGHTED_LAYOUTS) for _ in itertools.count())
        return itertools.repeat(CONTIGUOUS)

    def _tensor(self, slot: Slot, recipe: Recipe) -> Tensor:
        layout = next(self._layouts)
        if recipe is _FROM_SUM and self._strided and not self._compiles:
            layout = "expanded"
        if layout == "expanded" and (slot.is_written or slot.make):
            layout = CONTIGUOUS
        if slot.values is not None:
            return Tensor(slot.values, layout)
        if slot.make is not None:
            return Tensor(slot.make(self._rng), layout)
        domain = slot.domain
        if slot.prefer is not None and (self._chooser.random() < 0.8 or recipe in _TAME):
            domain = slot.prefer
        # Frameworks promise nothing for complex infinities and NaN.
        must_be_finite = slot.dtype in COMPLEX and domain.edges
        if must_be_finite and not self._reaches_far:
            domain = _without_edges(domain)
        values = cook(recipe, self._rng, slot.shape, slot.dtype, domain)
        if must_be_finite and self._reaches_far:
            # Adding 0 takes the sign from a zero, which would choose the side of a branch cut.
            values = np.asarray(np.nan_to_num(values, nan=1) + 0)
        if layout == "expanded":
            repeated = repeat_along_an_axis(values, self._structure.randrange(16))
            if slot.domain.transform is None or contains(slot.domain, repeated, slot.dtype):
                values = repeated
        return Tensor(values, layout)

    def complete(self, case: Case, expectation: Expectation) -> Case:
        """Add to the latest fill what depends on its outputs."""
        wrt = expectation.spec.differentiable_inputs(case) if case.derivative else []
        if len(wrt) > 1 and self._structure.random() < 0.2:
            wrt = [self._structure.choice(wrt)]
        elif len(wrt) > 2 and expectation.spec.policy.separates_results:
            # A backward pass may skip the work for a frozen input, and skip too much.
            frozen = self._structure.choice(wrt) if self._structure.random() < 0.15 else None
            wrt = [path for path in wrt if path != frozen]
        upstream: list[Tensor | None] = []
        if wrt and case.derivative_kind != "forward":
            live = differentiable_outputs(expectation)
            for position, (output, dtype) in enumerate(
                zip(expectation.outputs, expectation.dtypes)
            ):
                slot = Slot(output.shape, dtype, _ORDINARY)
                recipe = self._chooser.choice(_UPSTREAM)
                upstream.append(self._tensor(slot, recipe) if position in live else None)
        if case.form == "out":
            case = case.with_statement(out=Tensor(np.empty(0), next(self._layouts)))
        return refit(case.with_derivative(wrt=tuple(wrt), upstream=tuple(upstream)), expectation)


def tame_filler(plan: Plan) -> Filler:
    """Fills with small positive values in contiguous tensors, which nearly every op takes."""
    return Filler(plan, 0, strided=False, tame=True)


def _just_outside(slot: Slot) -> list[int]:
    """The integers of the slot's dtype that border on its domain."""
    if slot.dtype not in INTEGER:
        return []
    (least, most), (low, high) = integer_range(slot.dtype), integer_limits(slot.domain, slot.dtype)
    return [0] * slot.domain.nonzero + [n for n in (low - 1, high + 1) if least <= n <= most]


@lru_cache(maxsize=256)
def _without_edges(domain: Domain) -> Domain:
    return replace(domain, edges=False)


def refit(case: Case, expectation: Expectation) -> Case:
    """Make the form, upstream gradients and tangents suit the arguments, or drop them."""
    outputs = expectation.outputs
    if case.form == "out":
        layout = case.out.layout if case.out and case.out.layout != "expanded" else CONTIGUOUS
        if len(outputs) == 1:
            buffer = cast(np.full(outputs[0].shape, 33), expectation.dtypes[0])
            case = case.with_statement(out=Tensor(buffer, layout))
        else:
            case = case.as_function()
    elif case.form in ("method", "inplace") and not _has_receiver(case, expectation):
        case = case.as_function()
    if case.derivative is None:
        return case
    with np.errstate(all="ignore"):
        if not case.wrt or not has_derivative(expectation):
            return case.without_derivative()
        upstream = tuple(
            tensor and _resized(tensor, output, dtype)
            for tensor, output, dtype in zip(case.upstream, outputs, expectation.dtypes)
        )
        tangents = {
            path: tangent_for(case.tensors[path], salt)
            for salt, path in enumerate(case.wrt if case.derivative_kind != "reverse" else ())
        }
    return case.with_derivative(upstream=upstream, tangents=tangents)


def _has_receiver(case: Case, expectation: Expectation) -> bool:
    """Whether the first operand is a tensor, and for an in-place call one that fits the result."""
    name, first = next(iter(case.args.items()))
    if not isinstance(first, Tensor) or case.form == "method":
        return isinstance(first, Tensor)
    result = [
        (output.shape, dtype) for output, dtype in zip(expectation.outputs, expectation.dtypes)
    ]
    return first.layout != "expanded" and result == [(case.tensors[name].shape, first.dtype)]


def _resized(tensor: Tensor, like: Array, dtype: str) -> Tensor:
    if tensor.shape == like.shape and tensor.dtype == dtype:
        return tensor
    values = tensor.values if tensor.values.size else np.ones(1)
    if values.ndim == like.ndim:
        values = values[tuple(slice(side) for side in like.shape)]
    return Tensor(cast(np.resize(values, like.shape), dtype), tensor.layout)
