"""The properties of random ops: right samplers have them, and faulty ones do not."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.sampling_bindings import sampled
from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tensorfuzz.ops import distributions
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.programs.dialect import Dialect
from tensorfuzz_strategies.numerics import cast, widen

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
RANGE, FIT, SAME_SEED, SECOND_CALL, OTHER_SEED, NEIGHBOURS = distributions.PROPERTIES
RANDOM = [name for name, spec in catalogue().items() if spec.properties]
N = 65537
CHANCES, RATES = np.linspace(0, 1, 4099), np.linspace(0.5, 30, 4099)
WEIGHTS, IMAGES = np.array([[1.0, 0, 2, 5]]), np.ones((33, 65, 1, 3))
ROWS = np.tile([1.0, 2, 8], (513, 1))


def broken(name, draws, dtype="float64", **args):
    seen = [one.item() for one in catalogue()[name].observe(draws, dtype=dtype, **args)]
    return [name for name, holds in zip(distributions.PROPERTIES, seen, strict=True) if not holds]


def four(sample, seed=0):
    one, same, other = (np.random.default_rng(k) for k in (seed, seed, seed + 1))
    return sample(one), sample(one), sample(same), sample(other)


def by_blocks(rng):
    """Only whole blocks move."""
    return np.roll(np.arange(4100).reshape(10, -1), rng.integers(1, 10), 0).ravel()


def in_order(rng):
    return np.sort([rng.choice(3, 2, False, row / 11) for row in ROWS])


# The op, its arguments, a right sampler that is not the reference's, and a faulty one.
SAMPLERS = {
    "uniform": (
        {"low": 2.0, "high": 5.0},
        lambda rng: 5 - 3 * rng.random(N),
        lambda rng: 2 + 2.95 * rng.random(N),
    ),
    "normal": (
        {"mean": 0.0, "std": 1.0},
        lambda rng: stats.norm.ppf(rng.random(N)),
        lambda rng: rng.normal(0, 1.05, N),
    ),
    "truncated_normal": (
        {"mean": 0.0, "std": 1.0, "low": -2.0, "high": 2.0},
        lambda rng: (lambda x: x[np.abs(x) < 2][:N])(rng.normal(size=2 * N)),
        lambda rng: rng.normal(size=N).clip(-2, 2),
    ),
    "log_normal": (
        {"mean": 1.0, "std": 0.5},
        lambda rng: np.exp(rng.normal(1, 0.5, N)),
        lambda rng: np.exp(rng.normal(1, 0.25, N)),
    ),
    "exponential": (
        {"rate": 0.5},
        lambda rng: -2 * np.log(rng.random(N)),
        lambda rng: rng.exponential(0.5, N),
    ),
    "geometric": (
        {"p": 0.125},
        lambda rng: np.ceil(np.log(rng.random(N)) / np.log(0.875)),
        lambda rng: np.ceil(rng.exponential(8, N)),
    ),
    "randint": (
        {"low": 0, "high": 96},
        lambda rng: (96 * rng.random(N)).astype(int),
        lambda rng: rng.integers(0, 256, N) % 96,
    ),
    "randperm": ({"n": 4100}, lambda rng: np.argsort(rng.random(4100)), by_blocks),
    "bernoulli": (
        {"x": CHANCES},
        lambda rng: rng.binomial(1, CHANCES),
        lambda rng: rng.binomial(1, CHANCES**1.5),
    ),
    "poisson": (
        {"x": RATES},
        lambda rng: stats.poisson.ppf(rng.random(4099), RATES),
        lambda rng: np.maximum(np.floor(rng.normal(RATES, RATES**0.5)), 0),
    ),
    "standard_gamma": (
        {"x": RATES},
        lambda rng: rng.chisquare(2 * RATES) / 2,
        lambda rng: rng.standard_gamma(RATES + 1),
    ),
    "multinomial": (
        {"x": ROWS, "replacement": False},
        lambda rng: np.argsort(-np.log(ROWS) - rng.gumbel(size=ROWS.shape))[:, :2],
        in_order,
    ),
    "categorical": (
        {"x": WEIGHTS},
        lambda rng: np.argmax(WEIGHTS + rng.gumbel(size=(1, 4099, 4)), -1),
        lambda rng: rng.choice(4, (1, 4099), p=WEIGHTS[0] / 8),
    ),
    "dropout2d": (
        {"x": IMAGES, "p": 0.125},
        lambda rng: IMAGES * rng.binomial(1, 0.875, (33, 65, 1, 1)) / 0.875,
        lambda rng: IMAGES * rng.binomial(1, 0.75, (33, 65, 1, 1)) / 0.875,
    ),
}


@pytest.mark.parametrize("name", RANDOM)
def test_a_right_sampler_passes_and_a_faulty_one_does_not_fit(name):
    args, right, faulty = SAMPLERS[name]
    for seed in (0, 2):
        assert broken(name, four(right, seed), **args) == []
        assert FIT in broken(name, four(faulty, seed), **args)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
@pytest.mark.parametrize("name", ["normal", "truncated_normal", "log_normal", "geometric"])
def test_rounding_to_the_dtype_is_no_fault(name, dtype):
    args, right, _ = SAMPLERS[name]
    assert broken(name, four(lambda rng: widen(cast(right(rng), dtype))), dtype, **args) == []


@pytest.mark.parametrize(
    ("name", "args", "value"),
    [
        ("uniform", {"shape": (9,), "low": 0.0, "high": 1.0}, 1),
        ("normal", {"shape": (9,), "mean": 0.0, "std": 1.0}, np.inf),
        ("geometric", {"shape": (9,), "p": 0.5}, 0),
        ("randint", {"shape": (9,), "low": 0, "high": 2**62}, 2**62),
        ("randperm", {"n": 9}, 9),
        ("bernoulli", {"x": np.zeros(9)}, 1),
        ("poisson", {"x": np.ones(9)}, 0.5),
        ("multinomial", {"x": WEIGHTS, "count": 9, "replacement": True}, 1),
        ("dropout2d", {"x": IMAGES, "p": 0.5}, 1),
    ],
)
def test_one_impossible_value_is_out_of_range(name, args, value):
    draws = catalogue()[name].reference(dtype="float64", seed=0, **args)
    assert broken(name, draws, **args) == []
    draws[1].flat[0] = value
    assert broken(name, draws, **args) == [RANGE]


def test_each_fault_of_seeding_has_its_own_symptom():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 9))
    faults = {SAME_SEED: (a, b, c, d), SECOND_CALL: (a, a, a, d), OTHER_SEED: (a, b, a, a)}
    for symptom, draws in faults.items():
        assert broken("normal", draws, mean=0.0, std=1.0) == [symptom]


def test_a_likely_draw_may_come_up_twice():
    assert broken("randint", [np.ones(50, int)] * 4, low=1, high=2) == []
    assert broken("randint", [np.arange(50) % 2] * 4, low=0, high=2) == []
    assert broken("randint", [np.arange(54) % 2] * 4, low=0, high=2) == [SECOND_CALL, OTHER_SEED]


def test_a_value_that_is_used_twice_is_not_independent():
    draws = four(lambda rng: np.repeat(rng.normal(size=8192), 2))
    assert broken("normal", draws, mean=0.0, std=1.0) == [NEIGHBOURS]


@pytest.mark.parametrize("count", [50, 1000, 3 * N])
def test_the_largest_distance_that_fits_has_the_stated_risk(count):
    limit = math.sqrt(math.log(2 / distributions.RISK) / (2 * count))
    even = (np.arange(count) + 1) / count
    for share, fits in ((0.999, True), (1.001, False)):
        assert distributions.fits(even - share * limit, even - share * limit) is fits
    assert 8 * 2 * stats.ksone.sf(limit, count) <= 1e-15


@pytest.mark.parametrize(("std", "symptoms"), [("std", []), ("1.1 * std", [FIT])])
def test_a_faulty_sampler_is_a_finding_through_a_worker(job, std, symptoms):
    binding = sampled(f"rng.normal(mean, {std}, shape).astype(dtype)", state="rng")
    target = Target("numpy")
    harness = Harness(
        catalogue()["normal"], binding, get_backend("numpy"), target, job.worker(target)
    )
    plan = harness.generator.simplest("float32")
    plan = replace(plan, args=plan.args | {"shape": (N,)})
    verdict = harness.run([harness.generator.fill(tame_filler(plan), 0)])[0]
    assert isinstance(verdict, Mismatch if symptoms else Passed)
    assert [failure.symptom for failure in getattr(verdict, "failures", ())] == symptoms


def test_no_program_holds_a_random_op():
    dialect = Dialect(get_backend("torch"), Target("torch"))
    assert dialect.offers("exp")
    assert not any(map(dialect.offers, RANDOM))


@pytest.mark.needs("jax")
def test_a_graph_counts_a_random_op_as_unsupported(job):
    harness = job.harness("normal", Target("jax", "jit"))
    trial = harness.generator.fill(tame_filler(harness.generator.simplest("float32")), 0)
    assert isinstance(harness.run([trial])[0], Unsupported)
