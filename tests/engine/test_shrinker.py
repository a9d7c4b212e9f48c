"""The shrinker descends an order on cases, and stops where no pass finds a simpler failure."""

import itertools
import math

import numpy as np
import pytest

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine import shrink
from tensorfuzz.engine.budget import Budget
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.order import is_simpler
from tensorfuzz.engine.passes import PASSES, Pass
from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.case import Case, Program, Tensor
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tests.modes.planted import harness_for

pytestmark = pytest.mark.needs("numpy")


def product(x, y=None, dtype="float32", layout="contiguous"):
    x = np.array(x, dtype)
    y = Tensor(np.ones_like(x)) if y is None else y
    return Case.of("multiply", {"x": Tensor(x, layout), "y": y})


ASCENDING = [
    product([1]),
    product([2]),
    product([2.71828]),
    product([-2]),
    product([100]),
    product([1e10]),
    product([np.nan]),
    product([1], dtype="float16"),
    product([1], layout="sliced"),
    product([[1]]),
    product(1),
    product([1, 1]),
    product([1, 1], Tensor(np.ones(1, "float32"))),
    product(np.ones((0, 1))),
    product(np.ones((0, 9))),
    product([1], 2.0),
    product([1], 7.5),
    product([1]).with_statement(form="operator"),
    Case(Program((product([1]).statement,) * 2)),
]


def test_the_order_is_strict_and_puts_plain_before_small(job):
    generator = harness_for(job, "numpy").generator
    for (i, one), (j, other) in itertools.product(enumerate(ASCENDING[:-1]), enumerate(ASCENDING)):
        assert is_simpler(generator, one, other) == (i < j), (i, j)
        assert is_simpler(generator, other, one) == (j < i), (i, j)


def shrunk(job, wrong_when, case):
    harness = harness_for(job, "numpy", f"x * y + bool({wrong_when}) * (1 + abs(x * y))")
    plan = Plan(case.dtype, {name: Slot(t.shape, t.dtype) for name, t in case.tensors.items()})
    trial = harness.generator.prepare(case)
    shrinker = shrink.Shrinker(
        harness, plan, trial, harness.run([trial])[0], Budget(math.inf), ["float32"]
    )
    shrinker.run_passes()
    return shrinker.case


@pytest.mark.parametrize(
    ("wrong_when", "smallest"),
    [("True", [1]), ("(x < 0).any()", [-1]), ("x.size >= 5", [1] * 5), ("(x == 0).any()", [0])],
)
def test_only_what_the_failure_needs_is_left(job, wrong_when, smallest):
    rough = np.arange(-12, 12).reshape(2, 3, 4) * 37.3
    x = shrunk(job, wrong_when, product(rough, dtype="float64", layout="transposed")).args["x"]
    assert (x.values.tolist(), x.dtype, x.layout) == (smallest, "float32", "contiguous")


@pytest.mark.parametrize(
    ("wrong_when", "layout"),
    [("not x.flags.c_contiguous", "sliced"), ("0 in x.strides", "expanded")],
)
def test_a_stride_of_zero_is_kept_only_by_need(job, wrong_when, layout):
    assert shrunk(job, wrong_when, product([3, 3, 3], layout="expanded")).args["x"].layout == layout


def test_an_empty_tensor_that_is_needed_loses_its_other_lengths(job):
    harness = harness_for(job, "numpy", "x * y if x.size else 1 / 0")
    trial = harness.generator.prepare(product(np.ones((0, 40))))
    shrinker = shrink.Shrinker(harness, None, trial, harness.run([trial])[0], Budget(100))
    shrinker.run_passes()
    assert shrinker.case.args["x"].shape == (0, 1)


def test_a_pass_cannot_make_a_case_less_simple(job, monkeypatch):
    growing = Pass(lambda best: [product([1] * (best.case.elements + 1))])
    monkeypatch.setattr(shrink, "PASSES", (*PASSES, growing))
    assert shrunk(job, "True", product([3, 4])).elements == 1


@pytest.mark.parametrize("zero", [Tensor(np.zeros(1, "float32")), 0])
def test_a_float_failure_is_not_moved_to_integers_that_have_no_result(job, zero):
    target, backend = Target("numpy"), get_backend("numpy")
    spec, binding = catalogue()["remainder"], bind("np.where(y == 0, x, x % y)")
    harness = Harness(spec, binding, backend, target, job.worker(target))
    case = Case.of("remainder", {"x": Tensor(np.ones(1, "float32")), "y": zero})
    plan = Plan("float32", {name: Slot((1,), "float32") for name in case.tensors})
    trial = harness.generator.prepare(case)
    (failure,) = harness.run([trial])
    dtypes = ("float16", "float32", "int32")
    shrinker = shrink.Shrinker(harness, plan, trial, failure, Budget(math.inf), dtypes)
    shrinker.run_passes()
    assert (shrinker.case.dtype, shrinker.other_failing_dtypes()) == ("float32", ["float16"])
