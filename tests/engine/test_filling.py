"""A plan's first fill is what the public strategies drew, and the later ones vary it."""

from dataclasses import replace

import numpy as np

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.engine.plans import Choices, Plan, draw_plans, plans
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.strategies import Recipe
from tensorfuzz_strategies.layouts import LAYOUTS

PLAN = Plan(
    "float32",
    {"x": Slot((2, 3), "float32")},
    recipe=Recipe(elements=(1.5, np.inf)),
    layouts=("padded",),
)


def fills(plan=PLAN, numbers=range(24), **options):
    filler = Filler(plan, 0, **{"strided": True} | options)
    return [filler.case("exp", number).args["x"] for number in numbers]


def test_plans_hold_recipes_and_layouts_that_start_plain():
    first, *rest = draw_plans(plans(catalogue()["add"], Choices(["float32"])), 0, 200)
    assert (first.recipe, first.layouts) == (Recipe(), ())
    assert {layout for plan in rest for layout in plan.layouts} == set(LAYOUTS)
    assert len({plan.recipe.distribution for plan in rest}) > 8


def test_an_op_that_takes_no_views_draws_none():
    spec = replace(catalogue()["add"], strided=False)
    assert {plan.layouts for plan in draw_plans(plans(spec, Choices(["float32"])), 0, 30)} == {()}
    assert {tensor.layout for tensor in fills(strided=False)} == {"contiguous"}


def test_the_first_fill_is_the_drawn_one():
    first, *rest = fills()
    assert (first.values.ravel().tolist(), first.layout) == ([1.5, np.inf] * 3, "padded")
    assert len({tensor.values.tobytes() for tensor in rest}) > 20
    assert len({tensor.layout for tensor in rest}) > 2


def test_all_fills_of_a_compiled_plan_have_its_layouts():
    assert {tensor.layout for tensor in fills(compiles=True)} == {"padded"}


def test_a_fill_does_not_depend_on_those_before_it():
    for late, early in zip(fills(numbers=range(23, -1, -1)), reversed(fills())):
        assert (late.values.tobytes(), late.layout) == (early.values.tobytes(), early.layout)


def test_upstream_gradients_are_often_expanded_as_a_sum_sends_them():
    backend = get_backend("torch")
    generator = CaseGenerator(catalogue()["tanh"], backend.ops["tanh"], backend, Target("torch"))
    filler = generator.filler(replace(PLAN, derivative="reverse"), 0)
    cases = [generator.fill(filler, number).case for number in range(200)]
    assert sum(tensor.storage.size == 1 for case in cases for tensor in case.upstream) > 20


def test_an_elementwise_op_gets_complex_inputs_of_any_finite_size():
    filler = Filler(Plan("complex64", {"x": Slot((40,), "complex64")}), 0, strided=True)
    filler.elementwise = True
    values = np.concatenate([filler.case("exp", n).args["x"].values for n in range(400)])
    parts = np.abs(values.real)
    assert np.isfinite(values).all()
    assert parts.max() > 1e30
    assert parts[parts > 0].min() < 1e-30


def test_a_half_reduction_may_count_more_elements_than_float16_holds():
    drawn = draw_plans(plans(catalogue()["mean"], Choices(["float16"])), 0, 100)
    assert sum(max(plan.args["x"].shape, default=0) >= 65_520 for plan in drawn) >= 3
