"""Plans: the structure that Hypothesis draws once, and that is then filled many times."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache, partial
from queue import SimpleQueue
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st

from tensorfuzz.model.case import FUNCTION, SECOND_ORDER, Case, leaves, substitute
from tensorfuzz.ops.spec import Args, Arguments, OpSpec, Slot
from tensorfuzz_strategies.dtypes import devices
from tensorfuzz_strategies.layouts import CONTIGUOUS, LAYOUTS, layouts
from tensorfuzz_strategies.numerics import COMPLEX, INEXACT
from tensorfuzz_strategies.recipes import Recipe, recipes

# Repeats make a choice likelier. Later fills choose from these too.
VARY_LAYOUTS = (False, False, False, True, True)
WEIGHTED_LAYOUTS = (*LAYOUTS, "transposed", "sliced", CONTIGUOUS, CONTIGUOUS)
_VARY, _LAYOUT = st.sampled_from(VARY_LAYOUTS), layouts(*WEIGHTED_LAYOUTS)
_MOST_LAYOUTS = 4
_PLANS_COMPARED = 60
# A plan, or a program.
_Drawn = TypeVar("_Drawn")
_SEEDS = st.integers(0, 2**32 - 1)


@dataclass(frozen=True, eq=False)
class Plan:
    """What Hypothesis draws of a case. A `Filler` makes many cases of it."""

    dtype: str
    args: Args
    form: str = FUNCTION
    derivative: str | None = None
    invalid: str | None = None
    device: str = "cpu"
    # Decides the later fills. Drawing each of them through Hypothesis would halve the speed.
    seed: int = 0
    # For the first fill: its hostile values, and layouts that its tensors take in turn.
    recipe: Recipe | None = None
    layouts: tuple[str, ...] | None = None
    # How many fills it gets, where that is not left to its cost.
    fills: int | None = None

    @property
    def slots(self) -> dict[str, Slot]:
        return leaves(self.args, Slot)


@dataclass(frozen=True)
class Choices:
    """What a target offers for an op. Repeats make a choice likelier."""

    dtypes: Sequence[str]
    forms: Sequence[str] = (FUNCTION,)
    derivatives: Sequence[str | None] = (None,)
    invalid: Sequence[str] = ()
    devices: Sequence[str] = ("cpu",)
    # In place of the spec's own, to steer a search towards certain arguments.
    arguments: Arguments | None = None


@dataclass(frozen=True)
class Origin:
    """How to have Hypothesis draw a failing plan again."""

    strategy: st.SearchStrategy[Plan]
    seed: int
    count: int
    index: int
    fill: int = 0

    @property
    def salt(self) -> int:
        """Hypothesis repeats small seeds often, so fills also depend on the plan's place."""
        return self.seed + self.index


def stable_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7], "big")


def plans(spec: OpSpec, choices: Choices) -> st.SearchStrategy[Plan]:
    """Plans for an op, within what a target offers. They shrink towards its simplest call."""
    dtypes, forms = st.sampled_from(choices.dtypes), st.sampled_from(choices.forms)
    derivatives, device = st.sampled_from(choices.derivatives), devices(choices.devices)
    invalid = st.sampled_from([None] * (1 + 12 * len(choices.invalid)) + list(choices.invalid))

    def plan(draw: st.DrawFn) -> Plan:
        dtype = draw(dtypes)
        refused = draw(invalid) if choices.invalid else None
        arguments = (
            (choices.arguments or spec.arguments) if refused is None else spec.invalid[refused]
        )
        args = arguments(draw, dtype)
        form = draw(forms) if len(choices.forms) > 1 and refused is None else FUNCTION
        derivative = None
        if dtype in INEXACT and refused is None and form not in ("inplace", "out"):
            derivative = draw(derivatives)
            if derivative in SECOND_ORDER and dtype in COMPLEX:
                derivative = "reverse"
        where = draw(device) if len(choices.devices) > 1 else choices.devices[0]
        inputs = len(leaves(args, Slot))
        # One more than there are inputs, for a buffer or an upstream gradient.
        count = min(inputs + 1, _MOST_LAYOUTS) if spec.strided and draw(_VARY) else 0
        strides = tuple(draw(_LAYOUT) for _ in range(count))
        is_hostile = inputs and refused is None and derivative not in SECOND_ORDER
        recipe = draw(recipes(dtype)) if is_hostile else None
        seed = recipe.seed if recipe else draw(_SEEDS)
        return Plan(dtype, args, form, derivative, refused, where, seed, recipe, strides)

    return _drawn_by(plan)


@st.composite
def _drawn_by(draw: st.DrawFn, make: Callable[[st.DrawFn], Plan]) -> Plan:
    """Decorating a function costs as much as a draw, since Hypothesis parses its source."""
    return make(draw)


def visit_plans(
    strategy: st.SearchStrategy[_Drawn],
    seed: int,
    count: int,
    visit: Callable[[_Drawn], None],
    shrink: bool = False,
) -> None:
    """Have Hypothesis call `visit`. The same seed and count give the same plans."""
    if hypothesis.currently_in_test_context():
        return _outside_the_test(
            lambda relay: visit_plans(strategy, seed, count, relay, shrink), visit
        )
    phases = [hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * shrink]
    settings = hypothesis.settings(
        parent=hypothesis.settings.get_profile("default"),
        max_examples=count,
        phases=phases,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )

    def test(plan: _Drawn) -> None:
        visit(plan)

    # Not as decorators: Hypothesis tokenizes a test's source, with those, at the start of each run.
    hypothesis.seed(seed)(settings(hypothesis.given(strategy)(test)))()


def _outside_the_test(
    search: Callable[[Callable[[_Drawn], None]], None], visit: Callable[[_Drawn], None]
) -> None:
    """Hypothesis forbids a search within a test of its own, which it tracks by thread.

    Only the search moves to another thread. Visits stay here, with the framework's settings.
    """
    requests: SimpleQueue[tuple[_Drawn, Future[None]] | None] = SimpleQueue()
    ended: Future[None] = Future()

    def relay(plan: _Drawn) -> None:
        requests.put((plan, visited := Future[None]()))
        visited.result()

    def run() -> None:
        _fulfil(ended, partial(search, relay))
        requests.put(None)

    threading.Thread(target=run, daemon=True).start()
    for plan, visited in iter(requests.get, None):
        _fulfil(visited, partial(visit, plan))
    ended.result()


def _fulfil(future: Future[None], work: Callable[[], None]) -> None:
    try:
        work()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(None)


def draw_plans(strategy: st.SearchStrategy[_Drawn], seed: int, count: int) -> list[_Drawn]:
    drawn: list[_Drawn] = []
    visit_plans(strategy, seed, count, drawn.append)
    return drawn


def simplest_plan(spec: OpSpec, dtype: str) -> Plan:
    return _simplest(spec.arguments, dtype)


@lru_cache(maxsize=8192)
def _simplest(arguments: Arguments, dtype: str) -> Plan:
    """Hypothesis starts every run with the simplest example. All targets share it."""
    strategy = _drawn_by(lambda draw: Plan(dtype, arguments(draw, dtype)))
    return draw_plans(strategy, 0, 1)[0]


def plan_for(spec: OpSpec, case: Case) -> Plan:
    """For a case that does not say which values are valid. An input may only change if every call
    of the op gives it the same domain; any other stays exactly as it is."""
    dtype = case.dtype if case.dtype in spec.dtypes else spec.dtypes[0]
    drawn = draw_plans(plans(spec, Choices([dtype])), 0, _PLANS_COMPARED)
    slots = {}
    for path, tensor in case.tensors.items():
        seen = [plan.slots[path] for plan in drawn if path in plan.slots]
        if seen and all(slot.values is None and slot.domain == seen[0].domain for slot in seen):
            slots[path] = Slot(tensor.shape, tensor.dtype, seen[0].domain)
        else:
            slots[path] = Slot(tensor.shape, tensor.dtype, values=tensor.values)
    return Plan(dtype, substitute(case.args, slots))
