"""The references of special functions, statistics, margins and factors, against other sources."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, spatial, stats

from tensorfuzz.ops.catalogue import catalogue


def reference(name, **args):
    with np.errstate(all="ignore"):
        return catalogue()[name].reference(**args)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


FUNCTIONS = {
    **{f"bessel_j{n}": lambda x, n=n: mpmath.besselj(n, x) for n in (0, 1)},
    **{f"bessel_y{n}": lambda x, n=n: mpmath.bessely(n, x) for n in (0, 1)},
    **{f"bessel_k{n}": lambda x, n=n: mpmath.besselk(n, x) for n in (0, 1)},
    **{f"bessel_k{n}e": lambda x, n=n: mpmath.besselk(n, x) * mpmath.exp(x) for n in (0, 1)},
    "spherical_bessel_j0": mpmath.sinc,
    "airy_ai": mpmath.airyai,
}
POLYNOMIALS = {
    "chebyshev_t": mpmath.chebyt,
    "chebyshev_u": mpmath.chebyu,
    "chebyshev_v": lambda n, x: mpmath.chebyu(n, x) - mpmath.chebyu(n - 1, x),
    "chebyshev_w": lambda n, x: mpmath.chebyu(n, x) + mpmath.chebyu(n - 1, x),
    "hermite_h": mpmath.hermite,
    "hermite_he": lambda n, x: mpmath.hermite(n, x / 2**0.5) / 2 ** (n / 2),
    "laguerre": lambda n, x: mpmath.laguerre(n, 0, x),
    "legendre": mpmath.legendre,
}
POLYNOMIALS |= {
    f"shifted_{name}": lambda n, x, function=function: function(n, 2 * x - 1)
    for name, function in POLYNOMIALS.items()
    if name.startswith("chebyshev")
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_special_function_matches_mpmath(name):
    x = np.array([1e-3, 0.49, 0.51, 3, 30, 103.1])
    assert_allclose(reference(name, x=x), [float(FUNCTIONS[name](v)) for v in x], 1e-12)


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_a_polynomial_matches_mpmath(name):
    x = np.array([-3.1, -0.7, 0.3, 1.9])
    for n in (1, 2, 7, 17):
        expected = [float(POLYNOMIALS[name](n, v)) for v in x]
        assert_allclose(reference(name, x=x, n=n), expected, 1e-11)


def test_a_polynomial_that_overflows_has_the_sign_of_its_leading_term():
    assert reference("legendre", x=np.array([-1e200, 1e200]), n=7).tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize("p", [1.0, 2.0, 3.0, np.inf])
def test_distances_match_scipy(p):
    x, y = normal(4, 3), normal(5, 3)
    assert_allclose(reference("cdist", x=x, y=y, p=p), spatial.distance_matrix(x, y, p))
    assert_allclose(reference("pdist", x=x, p=p), spatial.distance.pdist(x, "minkowski", p=p))


def test_statistics_match_numpy():
    x, weights = normal(3, 7) + 1j * normal(3, 7, seed=1), np.abs(normal(7))
    assert_allclose(reference("cov", x=x, weights=weights), np.cov(x, aweights=weights))
    assert_allclose(reference("corrcoef", x=x), np.corrcoef(x))
    for order in (1, 2):
        got = reference("gradient", x=x, spacing=3.0, axis=1, edge_order=order)
        assert_allclose(got, np.gradient(x, 3.0, axis=1, edge_order=order))


def test_renorm_shortens_only_the_long_slices():
    got = reference("renorm", x=np.array([[3.0, 4], [0.3, 0.4]]), p=2.0, axis=0, max_norm=1.0)
    assert_allclose(got, [[0.6, 0.8], [0.3, 0.4]])


def test_added_products_follow_their_index_formulas():
    for name, formula, x, y in (
        ("addmv", "ij,j->i", normal(2, 3), normal(3)),
        ("addr", "i,j->ij", normal(2), normal(3)),
        ("addbmm", "bij,bjk->ik", normal(5, 2, 3), normal(5, 3, 4)),
    ):
        got = reference(name, bias=np.ones(1), x=x, y=y, beta=2.0, alpha=3.0)
        assert_allclose(got, 2 + 3 * np.einsum(formula, x, y))


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("multi_margin_loss", {"target": [1], "weight": [9.0, 2, 9], "p": 2, "margin": 4.0}, 30),
        ("multilabel_margin_loss", {"target": [[1, -1, 2]]}, 1),
        ("hinge_embedding_loss", {"target": [[1.0, -1, -1]], "margin": 3.0}, 2),
        ("cosine_embedding_loss", {"y": [[4.0, 0, -1]], "target": [1.0], "margin": 0.0}, 1),
        (
            "multilabel_soft_margin_loss",
            {"target": [[1.0, 0, 1]], "weight": None},
            -np.log(stats.logistic.cdf([1, -2, 4])).mean(),
        ),
        (
            "gaussian_nll_loss",
            {"target": [[0.0] * 3], "variance": [[0.0, 4, 9]], "full": True, "eps": 1.0},
            -stats.norm.logpdf([1, 2, 4], 0, [1, 2, 3]).sum(),
        ),
    ],
)
def test_a_loss_matches_a_worked_example(name, args, expected):
    args = {key: np.array(v) if isinstance(v, list) else v for key, v in args.items()}
    assert_allclose(reference(name, x=np.array([[1.0, 2, 4]]), reduction="sum", **args), expected)


@pytest.mark.parametrize("shape", [(4, 4), (3, 5), (5, 3)])
def test_lu_and_lstsq_match_scipy(shape):
    x, y = normal(*shape), normal(shape[0], 2)
    for got, expected in zip(reference("lu", x=x), linalg.lu(x), strict=True):
        assert_allclose(got, expected)
    assert_allclose(reference("lstsq", x=x, y=y), linalg.lstsq(x, y)[0])


def test_lu_without_pivoting_is_told_apart():
    x = np.array([[1.0, 1], [4, 1]])
    unpivoted = np.eye(2), np.array([[1.0, 0], [4, 1]]), np.array([[1.0, 1], [0, -3]])
    product, _, forms = catalogue()["lu"].observe(unpivoted)
    assert (product.tolist(), forms.tolist()) == (x.tolist(), [True, False, True])


def test_eigenvalues_are_free_in_their_order_and_in_nothing_else():
    x, observe = normal(4, 4), catalogue()["eigvals"].observe
    values = linalg.eigvals(x)

    def is_right(claimed):
        return all(np.allclose(part, 1) for part in observe((claimed,), x=x))

    assert is_right(values[::-1])
    assert not is_right(values[[0, 1, 2, 2]])
    assert not is_right(values * 1.001)


def test_what_is_built_on_factors_matches_scipy():
    x = normal(5, 3)
    (reflectors, tau), _ = linalg.qr(x, mode="raw")
    q = linalg.qr(x, mode="economic")[0]
    assert_allclose(reference("householder_product", x=reflectors, tau=tau), q)
    gram = x.T @ x
    inverse = reference("cholesky_inverse", x=linalg.cholesky(gram), upper=True)
    assert_allclose(inverse, linalg.inv(gram))
    assert_allclose(reference("logdet", x=gram), np.log(linalg.det(gram)))
    for order in (2, -2, 1, "fro", "nuc"):
        got = reference("condition_number", x=gram, ord=order)
        assert_allclose(got, np.linalg.cond(gram, order))


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_eigenvalues_scale_with_their_matrix(scale):
    x = scale * np.array([[2.0, 1], [1, 2]])
    assert_allclose(np.sort(reference("eigvals", x=x)), [scale, 3 * scale])


def test_wrong_eigenvalues_are_still_paired_one_to_one():
    (paired,) = catalogue()["eigvals"].align((np.array([1.0, 2, 3]),), (np.array([10.0, 30, 20]),))
    assert paired.tolist() == [1, 3, 2]
