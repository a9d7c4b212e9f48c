"""The elementwise references, against mpmath and Python's own arithmetic."""

import math
import operator
from fractions import Fraction
from itertools import product

import mpmath as mp
import numpy as np
import pytest

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.ops.catalogue import catalogue

INF, NAN = math.inf, math.nan
UNIT = [1e-12, 0.003, 0.2, 0.5001, 0.93, 1 - 2**-30]
POSITIVE = [*UNIT, 1.3, 3.7, 11.4, 25.2, 90.1]
SIGNED_UNIT = [sign * x for x in UNIT for sign in (1, -1)]
LINE = [sign * x for x in POSITIVE for sign in (1, -1)]
FEW = [-11.4, -1.3, -0.003, 0.2, 0.93, 3.7, 90.1]
FEW_POSITIVE = [0.003, 0.93, 3.7, 25.2]
PLANE = [complex(a, b) for a in (-2.5, -1e-9, 0.3, 7.0) for b in (-1.7, 1e-9, 0.6)]


def reference(name, *operands, **attributes):
    names = {"lerp": ("x", "y", "weight"), "clip": ("x", "low", "high")}.get(name, "xyz")
    arrays = {key: None if v is None else np.asarray(v) for key, v in zip(names, operands)}
    with np.errstate(all="ignore"):
        return catalogue()[name].reference(**arrays, **attributes)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def softplus(x, beta=1, threshold=None):
    return x if threshold and beta * x > threshold else mp.log1p(mp.exp(beta * x)) / beta


def gelu(x, approximate):
    if approximate:
        return x / 2 * (1 + mp.tanh(mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3)))
    return x * mp.ncdf(x)


def selu(x):
    """With the constants that give a standard normal input a mean of 0 and a variance of 1."""
    tail = mp.exp(0.5) * mp.ncdf(-1)
    alpha = mp.npdf(0) / (0.5 - tail)
    scale = (0.5 + alpha**2 * (mp.exp(2) * mp.ncdf(-2) - 2 * tail + 0.5)) ** -0.5
    return scale * (x if x > 0 else alpha * mp.expm1(x))


def row(name, truth, *points, **attributes):
    return pytest.param(name, truth, points or (LINE,), attributes, id=name)


HOLOMORPHIC = {
    **{name: getattr(mp, name) for name in ("exp", "expm1", "sin", "cos", "tan", "atan")},
    **{name: getattr(mp, name) for name in ("sinh", "cosh", "tanh", "asinh")},
    "exp2": lambda x: 2**x,
    "sigmoid": sigmoid,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "sign": mp.sign,
    "abs": abs,
    "negative": operator.neg,
    "positive": operator.pos,
    "real": mp.re,
    "imag": mp.im,
    "conj": mp.conj,
    "angle": mp.arg,
}
WITH_A_CUT = {
    "sqrt": (mp.sqrt, POSITIVE),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), POSITIVE),
    "log": (mp.log, POSITIVE),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "log1p": (mp.log1p, SIGNED_UNIT),
    "asin": (mp.asin, SIGNED_UNIT),
    "acos": (mp.acos, SIGNED_UNIT),
    "atanh": (mp.atanh, SIGNED_UNIT),
    "acosh": (mp.acosh, [1 + x for x in POSITIVE]),
}
SMOOTH = [
    *(row(name, truth, xs) for name, truth in HOLOMORPHIC.items() for xs in (LINE, PLANE)),
    *(row(name, truth, xs) for name, (truth, real) in WITH_A_CUT.items() for xs in (real, PLANE)),
    row("cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x))),
    row("deg2rad", mp.radians),
    row("rad2deg", mp.degrees),
    row("add", operator.add, FEW, PLANE),
    row("subtract", operator.sub, FEW, PLANE),
    row("multiply", operator.mul, FEW, PLANE),
    row("divide", operator.truediv, FEW, PLANE),
    row("pow", operator.pow, FEW_POSITIVE, FEW),
    row("hypot", mp.hypot, FEW, FEW),
    row("atan2", mp.atan2, FEW, FEW),
    row("logaddexp", lambda x, y: mp.log(mp.exp(x) + mp.exp(y)), FEW, FEW),
    row("logaddexp2", lambda x, y: mp.log(2**x + 2**y, 2), FEW, FEW),
    row("complex", mp.mpc, FEW, FEW),
    row("polar", mp.rect, FEW_POSITIVE, FEW),
    row("lerp", lambda x, y, w: x + w * (y - x), [1e18, 0.3], FEW, [0.0, 0.2, 1.0, 2.5]),
    row("addcmul", lambda x, y, z, value: x + value * y * z, [0.7], FEW, FEW, value=-2.0),
    row("addcdiv", lambda x, y, z, value: x + value * y / z, [0.7], FEW, FEW, value=-2.0),
    row("erf", mp.erf),
    row("erfc", mp.erfc),
    row("erfcx", lambda x: mp.exp(x * x) * mp.erfc(x)),
    row("erfinv", mp.erfinv, SIGNED_UNIT),
    row("ndtr", mp.ncdf),
    row("log_ndtr", lambda x: mp.log(mp.ncdf(x))),
    row("ndtri", lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1), UNIT),
    row("i0", lambda x: mp.besseli(0, x), [*LINE, 712.0]),
    row("i1", lambda x: mp.besseli(1, x), [*LINE, -712.0]),
    row("i0e", lambda x: mp.besseli(0, x) / mp.exp(abs(x))),
    row("i1e", lambda x: mp.besseli(1, x) / mp.exp(abs(x))),
    row("gammaln", lambda x: mp.loggamma(x).real, [*FEW, 1e-310]),
    row("digamma", mp.digamma, FEW),
    *(row("polygamma", lambda x, n: mp.psi(n, x), FEW, n=n) for n in (0, 1, 2, 5)),
    row(
        "multigammaln",
        lambda x, p: mp.log(mp.pi**1.5 * mp.gamma(x) * mp.gamma(x - 0.5) * mp.gamma(x - 1)),
        [1.6, 3.7, 90.1],
        p=3,
    ),
    row("gammainc", lambda a, x: mp.gammainc(a, 0, x, True), FEW_POSITIVE, FEW_POSITIVE),
    row("gammaincc", lambda a, x: mp.gammainc(a, x, mp.inf, True), FEW_POSITIVE, FEW_POSITIVE),
    row("zeta", mp.zeta, [1 + 2**-52, 1.003, 2.0, 7.5], [2e-17, *FEW_POSITIVE]),
    row("logit", lambda x, eps: mp.log(x / (1 - x)), UNIT, eps=None),
    row("logit", lambda x, eps: mp.sign(x - 0.5) * mp.log(3), [-1.0, 0.1, 0.9, 2.0], eps=0.25),
    row("sinc", mp.sincpi, [*LINE, 0.0, 3.0, 1e12 + 0.25]),
    row("entr", lambda x: -x * mp.log(x), POSITIVE),
    row("xlogy", lambda x, y: x * mp.log(y), FEW, POSITIVE),
    row("xlog1py", lambda x, y: x * mp.log1p(y), FEW, SIGNED_UNIT),
    row("relu", lambda x: max(x, 0)),
    row("relu6", lambda x: min(max(x, 0), 6)),
    row("hardtanh", lambda x, **_: min(max(x, -2.5), 0.25), min_val=-2.5, max_val=0.25),
    row("leaky_relu", lambda x, **_: max(x, x / 4), negative_slope=0.25),
    row("threshold", lambda x, **_: x if x > 0.2 else 20, threshold=0.2, value=20.0),
    row("hardshrink", lambda x, lambd: x if abs(x) > lambd else 0, lambd=0.2),
    row("softshrink", lambda x, lambd: mp.sign(x) * max(abs(x) - lambd, 0), lambd=0.5),
    row("hardsigmoid", lambda x: min(max(x / 6 + 0.5, 0), 1)),
    row("hardswish", lambda x: x * min(max(x / 6 + 0.5, 0), 1)),
    row("elu", lambda x, alpha: x if x > 0 else alpha * mp.expm1(x), alpha=2.0),
    row("celu", lambda x, alpha: max(x, 0) + min(alpha * mp.expm1(x / alpha), 0), alpha=2.0),
    row("selu", selu),
    row("log_sigmoid", lambda x: mp.log(sigmoid(x)), [*LINE, -711.5]),
    row("softplus", softplus, [*LINE, 800.0], beta=1.0, threshold=None),
    row("softplus", softplus, beta=2.0, threshold=5.0),
    row("softsign", lambda x: x / (1 + abs(x))),
    row("silu", lambda x: x * sigmoid(x)),
    row("mish", lambda x: x * mp.tanh(softplus(x))),
    row("gelu", gelu, approximate=False),
    row("gelu", gelu, FEW, approximate=True),
    row("tanhshrink", lambda x: x - mp.tanh(x)),
]


@pytest.mark.parametrize(("name", "truth", "points", "attributes"), SMOOTH)
def test_reference_agrees_with_mpmath(name, truth, points, attributes):
    grid = list(product(*points))
    with mp.workdps(170):
        right = [complex(truth(*map(mp.mpmathify, point), **attributes)) for point in grid]
    # The tails of exp(-x * x) magnify one rounding of x by a few hundred.
    np.testing.assert_allclose(reference(name, *zip(*grid), **attributes), right, 2e-13, 1e-305)


def truncated(x, y):
    return math.trunc(Fraction(x) / Fraction(y))


WHOLE = [-(2**40), -9, -2, 1, 2, 6, 35]
TIES = [-2.5, -0.5, -0.3, 0.0, 0.49999999999999994, 0.5, 1.5, 2.5, 2.0**52 + 1]
EDGES = [-INF, -1.5, -0.0, 0.0, 2.0, INF, NAN]
COMPARED = {"equal": "eq", "not_equal": "ne", "less": "lt", "less_equal": "le"}
COMPARED |= {"greater": "gt", "greater_equal": "ge"}
EXACT = [
    *(row(name, getattr(operator, short), EDGES, EDGES) for name, short in COMPARED.items()),
    *(row(name, getattr(math, name), EDGES) for name in ("isnan", "isinf", "isfinite")),
    row("isposinf", lambda x: x == INF, EDGES),
    row("isneginf", lambda x: x == -INF, EDGES),
    row("isreal", lambda x: x.imag == 0, [*PLANE, 2 + 0j]),
    row("signbit", lambda x: math.copysign(1, x) < 0, EDGES),
    row("copysign", math.copysign, EDGES, EDGES),
    row("nextafter", lambda x, y, dtype: math.nextafter(x, y), EDGES, EDGES, dtype="float64"),
    row("maximum", lambda x, y: NAN if y != y else max(x, y), EDGES, EDGES),
    row("minimum", lambda x, y: NAN if y != y else min(x, y), EDGES, EDGES),
    row("fmax", lambda x, y: y if x != x else max(x, y), EDGES, EDGES),
    row("fmin", lambda x, y: y if x != x else min(x, y), EDGES, EDGES),
    row("heaviside", lambda x, y: y if x == 0 else x > 0, TIES, EDGES),
    row("clip", lambda x, low, high: min(max(x, low), high), EDGES, [-1.0, 3.0], [1.0]),
    *(row(n, getattr(math, n), xs) for n in ("floor", "ceil", "trunc") for xs in (TIES, WHOLE)),
    row("round", round, TIES),
    row("around", lambda x, decimals: round(x, decimals), [*FEW, 1e308], decimals=1),
    row("frac", lambda x: math.modf(x)[0], TIES),
    row("ldexp", math.ldexp, FEW, [-1070, -3, 0, 1000]),
    *(row("floor_divide", operator.floordiv, xs, xs) for xs in (FEW, WHOLE)),
    *(row("remainder", operator.mod, xs, xs) for xs in (FEW, WHOLE)),
    row("fmod", lambda x, y: float(Fraction(x) - Fraction(y) * truncated(x, y)), FEW, FEW),
    row("trunc_divide", truncated, WHOLE, WHOLE),
    row("pow", pow, WHOLE[1:], [0, 1, 11]),
    row("gcd", math.gcd, [*WHOLE, 0, -(2**63)], WHOLE),
    row("lcm", math.lcm, [*WHOLE, 0], WHOLE),
    row("logical_and", lambda x, y: bool(x and y), EDGES, EDGES),
    row("logical_or", lambda x, y: bool(x or y), EDGES, EDGES),
    row("logical_xor", lambda x, y: bool(x) != bool(y), EDGES, EDGES),
    row("logical_not", operator.not_, EDGES),
    row("bitwise_and", operator.and_, WHOLE, WHOLE),
    row("bitwise_or", operator.or_, WHOLE, WHOLE),
    row("bitwise_xor", operator.xor, WHOLE, WHOLE),
    row("bitwise_invert", operator.invert, WHOLE),
    row("bitwise_left_shift", operator.lshift, WHOLE, [0, 1, 20]),
    row("bitwise_right_shift", operator.rshift, WHOLE, [0, 1, 63]),
]


@pytest.mark.parametrize(("name", "truth", "points", "attributes"), EXACT)
def test_reference_agrees_with_python(name, truth, points, attributes):
    grid = list(product(*points))
    right = [truth(*point, **attributes) for point in grid]
    np.testing.assert_array_equal(reference(name, *zip(*grid), **attributes), right)


def single(value):
    return float(np.float32(value))


@pytest.mark.parametrize(
    ("name", "operands", "right"),
    [
        ("fmod", (single(2e37), single(3e-4)), 2.377e-4),
        ("remainder", (single(2e37), single(3e-4)), 2.377e-4),
        ("remainder", (2.5, INF), 2.5),
        ("less", (100, 300), True),
        ("erf", (1e250,), 1),
        ("gcd", (-32768, 10), 2),
        ("floor_divide", (single(2.0), single(0.2)), 9),
        ("floor_divide", (-9, 2), -5),
        ("pow", (-INF, 0.5), INF),
    ],
)
def test_right_values_of_public_bugs(name, operands, right):
    assert reference(name, *operands).item() == pytest.approx(right, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "attributes", "limits"),
    [
        *((name, {}, [0, INF]) for name in ("relu", "silu", "mish", "hardswish")),
        *(("gelu", {"approximate": tanh}, [0, INF]) for tanh in (False, True)),
        ("softplus", {"beta": 2.0, "threshold": None}, [0, INF]),
        ("leaky_relu", {"negative_slope": 0.0}, [0, INF]),
        ("log_sigmoid", {}, [-INF, 0]),
        ("sigmoid", {}, [0, 1]),
        ("softsign", {}, [-1, 1]),
        ("tanhshrink", {}, [-INF, INF]),
        ("sinc", {}, [0, 0]),
        ("i1", {}, [-INF, INF]),
        ("gammaln", {}, [INF, INF]),
    ],
)
def test_infinities_give_the_limits_and_nan_passes_through(name, attributes, limits):
    np.testing.assert_array_equal(reference(name, [-INF, INF, NAN], **attributes), [*limits, NAN])


def test_references_that_depend_on_the_dtype():
    assert reference("nextafter", 1.0, 2.0, dtype="bfloat16") == 1 + 2**-7
    replaced = reference("nan_to_num", EDGES, nan=9.0, posinf=None, neginf=-3.0, dtype="float16")
    assert replaced.tolist() == [-3, -1.5, 0, 0, 2, 65504, 9]


def test_frexp_and_isclose():
    assert list(zip(*reference("frexp", FEW))) == [math.frexp(x) for x in FEW]
    pairs = [1.0, 2.0, NAN, INF], [2.0, 1.0, NAN, INF]
    close = reference("isclose", *pairs, rtol=0.5, atol=0.0, equal_nan=False)
    assert close.tolist() == [True, False, False, True]


@pytest.mark.needs("array_api")
def test_every_elementwise_function_of_the_standard_is_bound():
    import array_api_strict as xp

    functions = {name: getattr(xp, name) for name in xp.__all__}
    standard = {n for n, f in functions.items() if "elementwise" in getattr(f, "__module__", "")}
    assert len(standard) > 60
    assert standard <= get_backend("array_api").ops.keys() & catalogue().keys()
