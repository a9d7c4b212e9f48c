import functools
import itertools
import operator
from dataclasses import replace

import numpy as np
import pytest
import scipy.special

from tensorfuzz.model.policy import BUILT_IN, USER
from tensorfuzz.oracle.wording import versus
from tensorfuzz.strategies import Recipe
from tests.oracle.harness import grade, verdict

f32 = functools.partial(np.array, dtype=np.float32)
X = Recipe(seed=1).fill((50,), "float32")


@pytest.mark.parametrize(
    ("dtype", "error"), [("float64", 1e-12), ("float32", 1e-4), ("float16", 2e-3)]
)
def test_an_error_planted_in_one_element_is_caught(dtype, error):
    x = X.astype(dtype)
    right = np.exp(x.astype(float))
    assert grade(verdict(np.exp, x, right.astype(dtype), policy=USER)) == "pass"
    right[np.argmax(x)] *= 1 + error
    found = verdict(np.exp, x, right.astype(dtype), policy=USER)
    assert grade(found) == "wrong value"
    assert found.evidence.indices == (np.argmax(x),)


ORDERS = {
    "forwards": lambda x: functools.reduce(operator.add, x),
    "backwards": lambda x: functools.reduce(operator.add, x[::-1]),
    "ascending": lambda x: functools.reduce(operator.add, np.sort(x)),
    "pairwise": np.sum,
    "eight lanes": lambda x: sum(
        functools.reduce(operator.add, x[i::8]) for i in range(min(8, x.size))
    ),
}


@pytest.mark.parametrize("order", ORDERS)
def test_no_order_of_summation_is_a_finding(order):
    distributions = ("normal", "positive", "ties", "offset", "decades", "decimals", "outlier")
    grades = []
    for distribution, length, seed in itertools.product(
        distributions, (2, 3, 5, 300, 5000), range(4)
    ):
        x = Recipe(distribution=distribution, seed=seed).fill((length,), "float32")
        grades.append(grade(verdict(np.sum, x, ORDERS[order](x))))
    assert set(grades) <= {"pass", "inconclusive"}
    assert grades.count("inconclusive") < len(grades) / 10


def test_a_sum_that_drops_one_term_is_a_finding():
    x = Recipe(distribution="positive").fill((300,), "float32")
    assert grade(verdict(np.sum, x, x[:-1].sum())) == "wrong value"


def test_total_cancellation_is_inconclusive_and_no_pass():
    x = f32([1e8, 1, -1e8])
    assert grade(verdict(np.sum, x, x.sum())) == "inconclusive"


def test_rounding_of_a_mean_that_jitter_cannot_see():
    def normalised(x):
        centred = x - x.mean()
        return centred / np.sqrt((centred * centred).mean())

    x = f32([100, 100.1])
    assert np.abs(normalised(x) - [-1, 1]).max() > 5e-5
    assert grade(verdict(normalised, x, normalised(x))) == "pass"


@pytest.mark.parametrize(
    ("x", "got", "expected"),
    [
        ([1.0], [np.nan], "wrong value"),
        ([1e18], [np.nan], "wrong value"),
        ([1e19], [np.nan], "edge value"),
        ([np.inf], [np.nan], "edge value"),
        ([np.nan], [1.0], "edge value"),
        ([np.nan], [np.nan], "pass"),
        ([np.nan, 1.0], [np.nan, 2.0], "wrong value"),
        ([-6.0], [0.0], "imprecise value"),
    ],
)
def test_severities(x, got, expected):
    assert grade(verdict(scipy.special.ndtr, f32(x), f32(got), elementwise=True)) == expected


def test_overflow_is_right_only_past_the_largest_number():
    assert grade(verdict(np.exp, f32([89]), f32([np.inf]), elementwise=True)) == "pass"
    assert grade(verdict(np.exp, f32([88]), f32([np.inf]), elementwise=True)) == "wrong value"
    assert grade(verdict(np.exp, f32([89]), f32([-np.inf]), elementwise=True)) == "wrong value"


@pytest.mark.parametrize(
    ("sums_in_half", "expected"), [(False, "wrong value"), (True, "imprecise value")]
)
def test_a_sum_in_half_precision_is_excused_only_where_the_framework_says_so(
    sums_in_half, expected
):
    x = np.full(32, 0.1, np.float16)
    in_half = functools.reduce(operator.add, x)
    assert grade(verdict(np.sum, x, in_half, sums_in_half=sums_in_half)) == expected
    assert grade(verdict(np.sum, x, in_half * 2, sums_in_half=sums_in_half)) == "wrong value"


def test_a_float16_intermediate_just_within_the_range_may_be_rounded_out_of_it():
    def length(x):
        return np.sqrt(np.sum(x * x))

    near, far = np.float16([181, 180.9]), np.float16([170, 170])
    assert grade(verdict(length, near, np.float16(np.inf))) == "imprecise value"
    assert grade(verdict(length, far, np.float16(np.inf))) == "wrong value"


def test_an_exact_op_gets_no_benefit_from_jitter():
    x = f32([2.9999998])
    assert grade(verdict(np.floor, x, f32([3]), exact=True)) == "wrong value"


def test_shape_and_dtype_are_kinds_of_their_own():
    assert grade(verdict(np.exp, X, np.exp(X)[None])) == "wrong shape"
    assert grade(verdict(np.exp, X, np.exp(X.astype(float)))) == "wrong dtype"


@pytest.mark.parametrize(("got", "expected"), [(158, "inconclusive"), (np.nan, "wrong value")])
def test_where_rounding_outgrows_the_result_only_a_nan_is_surely_wrong(got, expected):
    def standardised(x):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5)

    neighbours = f32([4921756.5, 4921757])
    assert grade(verdict(standardised, neighbours, f32([-got, 0]))) == expected


def test_two_close_numbers_are_shown_apart():
    got, expected = versus(0.002013764956471, 0.002013764956533, 0).split(", expected ")
    assert got != expected.rstrip(".")


@pytest.mark.parametrize("policy", [BUILT_IN, USER])
@pytest.mark.parametrize(
    ("function", "x", "got"),
    [
        (np.exp, f32([80]), np.exp(f32([80])) * np.float32(1 + 840 * 2.0**-23)),
        (np.sin, f32([2e6, 0.5, 0.5]), np.sin(f32([0, 0.5, 0.5]))),
        (np.log, f32([1.000001]), f32([0])),
        (np.sqrt, np.float16([31]), np.float16([-1])),
    ],
)
def test_a_library_function_has_an_exact_input_across_its_range(function, x, got, policy):
    right = function(x.astype(float)).astype(x.dtype)
    passed = verdict(function, x, right, elementwise=True, policy=policy)
    assert grade(passed) == "pass"
    assert passed.checked.ulps <= 0.5
    assert grade(verdict(function, x, got, elementwise=True, policy=policy)) == "wrong value"


@pytest.mark.parametrize("other", [30, 1e-13, 1e-40])
def test_a_large_or_tiny_neighbour_excuses_nothing(other):
    assert verdict(np.sum, f32([1, 2, other]), np.float32(1000)).severity in ("wrong", "edge")


def rms_norm(x):
    return x / np.sqrt(np.mean(x * x) + 1e-6)


@pytest.mark.parametrize(
    ("traits", "error"),
    [({"ulps": 2, "policy": USER}, 0.04), ({"policy": replace(USER, accumulate="bfloat16")}, 0.15)],
)
def test_a_wide_half_precision_norm_is_still_judged(traits, error):
    x = Recipe(seed=1).fill((4096,), "bfloat16")
    right = rms_norm(x.astype(float))
    passed = verdict(rms_norm, x, right.astype(x.dtype), **traits)
    assert (grade(passed), passed.checked.inconclusive) == ("pass", 0)
    off = (right * (1 + error)).astype(x.dtype)
    assert grade(verdict(rms_norm, x, off, **traits)) == "wrong value"
