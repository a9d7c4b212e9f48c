import numpy as np
import pytest
import scipy.special

from tensorfuzz.model.case import SECOND_ORDER
from tensorfuzz.model.policy import USER
from tensorfuzz.strategies import Recipe
from tests.oracle.harness import grade, verdict


def f32(values):
    return np.array(values, np.float32)


X, G = (Recipe(seed=seed).fill((4, 30), "float32") for seed in (1, 2))


def softmax(x):
    raised = np.exp(x - x.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


@pytest.mark.parametrize("elementwise", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_twentieth_of_a_percent_in_one_element_is_found(dtype, elementwise):
    x, g = X[0].astype(dtype), G[0].astype(dtype)
    gradient = g * np.cos(x)
    options = {"upstream": g, "elementwise": elementwise}
    assert grade(verdict(np.sin, x, np.sin(x), gradient, **options)) == "pass"
    planted = np.argmax(np.abs(gradient * x))
    gradient[planted] *= 1.0005
    found = verdict(np.sin, x, np.sin(x), gradient, **options)
    assert grade(found) == "wrong gradient"
    assert found.evidence.indices == (planted,)
    assert found.evidence.expected == pytest.approx(g[planted] * np.cos(x[planted]), 1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1, 30, 1e4])
def test_a_backward_formula_that_cancels_is_no_finding(scale):
    x = X * np.float32(scale)
    y = softmax(x)
    gradient = y * (G - (G * y).sum(-1, keepdims=True))
    assert grade(verdict(softmax, x, y, gradient, upstream=G)) == "pass"


@pytest.mark.parametrize(
    ("gradient", "expected"),
    [
        ([1, 0, 0, 0], "pass"),
        ([0, 0, 0, 1], "pass"),
        ([0.5, 0, 0, 0.5], "pass"),
        ([1, 0, 0, 1], "wrong gradient"),
        ([0, 0, 0, 0], "wrong gradient"),
        ([0, 1, 0, 0], "wrong gradient"),
    ],
)
def test_any_subgradient_of_a_tie_is_right_and_nothing_else(gradient, expected):
    assert grade(verdict(np.max, f32([3, 1, 2, 3]), np.float32(3), gradient)) == expected


def test_the_middle_of_three_ties_may_take_the_gradient():
    assert grade(verdict(np.median, f32([2, 2, 2]), np.float32(2), [0, 1, 0])) == "pass"


@pytest.mark.parametrize(
    ("slope", "expected"), [(0, "pass"), (0.5, "pass"), (1, "pass"), (2, "wrong gradient")]
)
def test_a_kink(slope, expected):
    def relu(x):
        return np.maximum(x, 0)

    x = f32([0, 3e15])
    assert grade(verdict(relu, x, relu(x), [slope, 1], elementwise=True)) == expected


def test_nan_is_wrong_only_where_there_is_a_derivative():
    assert (
        grade(verdict(np.prod, f32([3, 0, 5]), np.float32(0), [0, np.nan, 0])) == "wrong gradient"
    )
    at_origin = verdict(np.linalg.norm, f32([0, 0]), np.float32(0), [np.nan, np.nan])
    assert grade(at_origin) in ("pass", "inconclusive")


@pytest.mark.parametrize(("factor", "expected"), [(1, "pass"), (1.001, "wrong gradient")])
def test_a_slope_is_exact_where_no_step_would_be_short_enough(factor, expected):
    x = np.array([4e150])
    slope = factor * (1 + np.tan(x) ** 2)
    assert grade(verdict(np.tan, x, np.tan(x), slope, elementwise=True)) == expected


@pytest.mark.parametrize("scale", [1, 100, 1e4])
@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (lambda x: x.sum(-1), lambda x, g: np.repeat(g[:, None], 30, 1)),
        (lambda x: x.cumsum(-1), lambda x, g: g[:, ::-1].cumsum(-1)[:, ::-1]),
        (lambda x: x @ x.T, lambda x, g: (g + g.T) @ x),
    ],
)
def test_one_percent_is_wrong_at_any_scale(function, gradient, scale):
    x = X * np.float32(scale)
    y = function(x)
    g = Recipe(seed=3).fill(y.shape, "float32")
    assert grade(verdict(function, x, y, gradient(x, g), upstream=g)) == "pass"
    assert grade(verdict(function, x, y, 1.01 * gradient(x, g), upstream=g)) == "wrong gradient"


@pytest.mark.parametrize(("factor", "expected"), [(1, "pass"), (1.05, "wrong gradient")])
def test_a_reference_that_leaves_the_trace_is_differenced_and_says_so(factor, expected):
    y = softmax(X)
    gradient = factor * y * (G - (G * y).sum(-1, keepdims=True))
    found = verdict(lambda x: scipy.special.softmax(x, -1), X, y, gradient, upstream=G)
    assert (grade(found), found.checked.by_differences) == (expected, True)
    assert not verdict(softmax, X, y, gradient, upstream=G).checked.by_differences


def test_a_tail_with_only_absolute_accuracy_is_counted_as_inconclusive():
    x = f32([8, 1, 2])
    found = verdict(np.tanh, x, np.tanh(x), 1 - np.tanh(x) ** 2, elementwise=True)
    assert (grade(found), found.checked[:2]) == ("pass", (5, 1))


@pytest.mark.parametrize("elementwise", [True, False])
@pytest.mark.parametrize(
    ("kind", "slope"),
    [("forward", np.cos), *((kind, lambda x: -np.sin(x)) for kind in SECOND_ORDER)],
)
@pytest.mark.parametrize(("factor", "expected"), [(1, "pass"), (1.02, "wrong gradient")])
def test_forward_mode_and_second_order(kind, slope, factor, expected, elementwise):
    x = X[0]
    found = verdict(
        np.sin, x, np.sin(x), lambda v: factor * slope(x) * v, kind=kind, elementwise=elementwise
    )
    assert grade(found) == expected


def test_a_complex_gradient_is_the_conjugate_one():
    z, g = (X[0] + 1j * X[1]).astype("complex64"), (G[0] + 1j * G[1]).astype("complex64")
    assert grade(verdict(np.square, z, z * z, g * np.conj(2 * z), upstream=g)) == "pass"
    assert grade(verdict(np.square, z, z * z, g * 2 * z, upstream=g)) == "wrong gradient"


@pytest.mark.parametrize("elementwise", [True, False])
@pytest.mark.parametrize("point", np.arange(-7.5, -5, 0.125))
def test_a_reference_that_cancels_blames_no_right_gradient(point, elementwise):
    def gate(x):
        return x * (1 + np.tanh(2.3 * x))

    x = np.array([point])
    opening = scipy.special.expit(4.6 * x)
    exact = 2 * opening * (1 + 4.6 * x * (1 - opening))
    found = verdict(gate, x, gate(x), exact, elementwise=elementwise, policy=USER)
    assert grade(found) in ("pass", "inconclusive")


def test_a_wild_gradient_is_reported_beside_the_true_one():
    x = np.array([0.5])
    found = verdict(np.exp, x, np.exp(x), [1e50], elementwise=True)
    assert "expected 1.649" in found.summary


@pytest.mark.parametrize("winner", [0, 1, 2])
def test_many_windows_may_break_one_tie_alike(winner):
    def pooled(x):
        return x[:, None, :].repeat(400, 1).max(-1)

    x, gradient = np.ones((30, 3), np.float32), np.tile(400 * np.eye(3)[winner], (30, 1))
    assert grade(verdict(pooled, x, pooled(x), gradient)) == "pass"


@pytest.mark.parametrize("seed", range(4))
def test_eigenvalues_of_a_matrix_of_like_elements_may_err_by_its_norm(seed):
    rng = np.random.default_rng(seed)
    noise, error = rng.standard_normal((2, 33, 33))
    x, upstream = f32(32 + 0.02 * (noise + noise.T)), f32(rng.choice([-1, 1], 33))
    values, vectors = np.linalg.eigh(x + (error + error.T) * 2.0**-23 * 32 * 33 / 2)
    gradient = vectors * upstream @ vectors.T
    gradient = 2 * np.tril(gradient, -1) + np.diag(np.diag(gradient))
    result = verdict(np.linalg.eigvalsh, x, f32(values), gradient, upstream=upstream)
    assert "wrong" not in grade(result)


@pytest.mark.parametrize("kind", ["reverse", "forward"])
def test_nan_at_the_root_of_0_is_no_more_than_imprecise(kind):
    def length(x):
        return np.sum(x * x) ** 0.5

    x = np.zeros(2, np.float32)
    nan = np.full(2, np.nan) if kind == "reverse" else lambda tangent: np.nan
    assert "wrong" not in grade(verdict(length, x, f32(0), nan, kind=kind))
