"""The references and domains of products, factorisations and transforms."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tensorfuzz.ops import matrices
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz_strategies.domains import contains
from tensorfuzz_strategies.recipes import Recipe


def reference(name, *args, **options):
    return catalogue()[name].reference(*args, **options)


def complex_normal(*shape, seed=0):
    return Recipe(seed=seed).fill(shape, "complex128")


def test_bilinear_and_cross_follow_their_index_formulas():
    x, y, weight = complex_normal(2, 3), complex_normal(2, 3, seed=1), complex_normal(4, 3, 3)
    assert_allclose(reference("bilinear", x, y, weight), np.einsum("ni,oij,nj->no", x, weight, y))
    assert_allclose(reference("cross", x.T, y.T, -2), np.cross(x, y).T)
    assert_allclose(reference("vecdot", x, y, -1), [np.vdot(a, b) for a, b in zip(x, y)])


def test_addmm_does_not_read_a_bias_whose_factor_is_zero():
    assert reference("addmm", np.full(1, np.nan), np.ones((1, 2)), np.ones((2, 1)), 0.0, 3.0) == 6


@pytest.mark.parametrize("scale", [0.01, 1, 4])
def test_expm_matches_mpmath(scale):
    x = scale * complex_normal(4, 4)
    with mpmath.workdps(40):
        expected = np.array(mpmath.expm(mpmath.matrix(x.tolist())).tolist(), complex)
    assert_allclose(reference("expm", x), expected, rtol=0, atol=1e-13 * np.abs(expected).max())


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
@pytest.mark.parametrize(("order", "expected"), [(2, 5), (1, 7), (-1, 12 / 7), (-np.inf, 3)])
def test_vector_norm_neither_overflows_nor_underflows(scale, order, expected):
    got = reference("vector_norm", scale * np.array([3.0, -4]), None, False, order)
    assert_allclose(got, scale * expected)


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norm_matches_numpy(order):
    x = complex_normal(2, 3, 4)
    expected = np.linalg.norm(x, order, (-2, -1), True)
    assert_allclose(reference("matrix_norm", x, True, order), expected)


@pytest.mark.parametrize("upper", [False, True])
def test_cho_solve_solves_the_factorised_system(upper):
    x, y = Recipe().fill((4, 4), "complex128", matrices.POSITIVE_DEFINITE), complex_normal(4, 2)
    assert_allclose(x @ reference("cho_solve", reference("cholesky", x, upper), y, upper), y)


@pytest.mark.parametrize(
    ("name", "options"), [("qr", {"mode": "reduced"}), ("svd", {"full_matrices": False})]
)
def test_a_factorisation_is_free_in_its_signs_and_in_nothing_else(name, options):
    observe, x = catalogue()[name].observe, complex_normal(4, 3)
    first, *middle, last = reference(name, x, **options)
    right = observe((first, *middle, last))

    def agrees(factor):
        seen = observe((first * factor, *middle, last / factor))
        return all(np.allclose(a, b) for a, b in zip(seen, right))

    assert_allclose(right[0], x)
    assert agrees(-1)
    assert not agrees(1.01)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("distribution", ["normal", "ties", "offset", "integers"])
@pytest.mark.parametrize(
    ("domain", "holds"),
    [
        (matrices.HERMITIAN, matrices.is_hermitian),
        (matrices.POSITIVE_DEFINITE, matrices.is_positive_definite),
        (matrices.INVERTIBLE, matrices.is_well_conditioned),
        (matrices.LOWER, lambda x: matrices.is_well_conditioned(x) and not np.triu(x, 1).any()),
        (matrices.LOW_RANK, lambda x: (np.linalg.matrix_rank(x) <= 2).all()),
    ],
)
def test_domains_give_what_they_promise_and_then_keep_it(domain, holds, distribution, dtype):
    x = Recipe(distribution=distribution, seed=3).fill((2, 5, 5), dtype, domain)
    assert holds(x)
    assert contains(domain, x, dtype)


@pytest.mark.parametrize(("norm", "scale"), [("backward", 1), ("forward", 1 / 4), ("ortho", 1 / 2)])
def test_fft_crops_and_scales(norm, scale):
    x, steps = complex_normal(6), np.arange(4)
    expected = np.exp(-2j * np.pi * np.outer(steps, steps) / 4) @ x[:4] * scale
    assert_allclose(reference("fft", x, n=4, axis=0, norm=norm), expected)
