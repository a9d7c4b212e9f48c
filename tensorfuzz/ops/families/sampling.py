"""Random ops. Each gives four draws, which `ops.distributions` judges."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import special

from tensorfuzz.model.arguments import NEGATIVE_SIZE
from tensorfuzz.ops import distributions
from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.drawing import pick, spoiled
from tensorfuzz.ops.layers import FLAGS, finite, require
from tensorfuzz.ops.spec import Args, Arguments, Predicate, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import FLOATING, INTEGER, Shape, dtype_name, integer_range
from tensorfuzz_strategies.shapes import shapes, sides

_SEEDS = st.integers(0, 2**16)
# A wrong distribution only shows in many elements.
_LARGE = st.sampled_from([(4099,), (128, 128), (3, 65, 33), (16385,), (65537,)])
_SHAPES = st.one_of(shapes(), _LARGE)
_PARAMETER_SHAPES = st.one_of(shapes(max_elements=4100), st.sampled_from([(4099,), (3, 65, 33)]))
# Every dtype holds these parameters, their differences and the ends that they give.
_MEANS_AND_STDS = ((0.0, 1.0),) * 3 + ((0.0, 2.0**-6), (2.0, 0.5), (-8.0, 4.0), (0.0, 64.0))


def _random(
    name: str,
    sample: Callable[..., Any],
    observe: Callable[..., tuple],
    parameters: Arguments,
    invalid: dict[str, Args] | None = None,
    defined: Predicate = lambda a: True,
    returns: str | None = None,
    dtypes: tuple[str, ...] = FLOATING,
) -> None:
    """`sample(generator, **parameters)` is one right draw. `invalid` holds changes to a call."""

    def reference(dtype: str, seed: int, **args: Any) -> tuple:
        one, other = np.random.default_rng(seed), np.random.default_rng(seed + 1)
        first = sample(one, **args)
        return first, sample(one, **args), first, sample(other, **args)

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        return parameters(draw, dtype) | {"dtype": dtype, "seed": draw(_SEEDS)}

    def refused(change: Args) -> Arguments:
        sized = {"shape": (2, 3)}
        return spoiled(arguments, lambda _, args: (sized if "shape" in args else {}) | change)

    def is_defined(a: Any) -> bool:
        # The properties allow for the rounding of `dtype`, which must be that of the input too.
        return (not hasattr(a, "x") or dtype_name(a.x.dtype) == a.dtype) and bool(defined(a))

    define(
        name,
        reference,
        arguments,
        dtypes=dtypes,
        returns=lambda a: (returns or a.dtype,) * 4,
        exact=True,
        observe=observe,
        properties=distributions.PROPERTIES,
        differentiable=False,
        defined=is_defined,
        invalid={reason: refused(change) for reason, change in (invalid or {}).items()},
        eager_only=True,
        cost=4,
    )


def _shaped(names: str, *choices: Any) -> Arguments:
    """A shape, and one of the `choices` of values for the parameters."""
    return lambda draw, dtype: {
        "shape": draw(_SHAPES),
        **dict(zip(names.split(), pick(draw, *choices), strict=True)),
    }


def _each_element(domain: Domain, prefer: Domain | None = None) -> Arguments:
    return lambda draw, dtype: {"x": Slot(draw(_PARAMETER_SHAPES), dtype, domain, prefer)}


_NEGATIVE: dict[str, Args] = {NEGATIVE_SIZE: {"shape": (2, -3)}}
_random(
    "uniform",
    lambda rng, shape, low, high: rng.uniform(low, high, shape),
    distributions.uniform_properties,
    _shaped("low high", *[(0.0, 1.0)] * 3, (-1.0, 1.0), (2.0, 5.0), (-256.0, -64.0), (0.0, 2**-6)),
    _NEGATIVE,
)
_random(
    "normal",
    lambda rng, shape, mean, std: rng.normal(mean, std, shape),
    distributions.normal_properties,
    _shaped("mean std", *_MEANS_AND_STDS),
    _NEGATIVE,
)
_random(
    "log_normal",
    lambda rng, shape, mean, std: rng.lognormal(mean, std, shape),
    distributions.log_normal_properties,
    # With these, float16 overflows only ten standard deviations out.
    _shaped("mean std", (0.0, 1.0), (1.0, 0.5), (-2.0, 1.0), (0.0, 0.25)),
)
_random(
    "exponential",
    lambda rng, shape, rate: rng.exponential(1 / rate, shape),
    distributions.exponential_properties,
    _shaped("rate", (1.0,), (1.0,), (0.5,), (16.0,), (2.0**-6,)),
)
_random(
    "geometric",
    lambda rng, shape, p: rng.geometric(p, shape) * 1.0,
    distributions.geometric_properties,
    _shaped("p", (0.5,), (0.125,), (0.875,), (2.0**-6,)),
    {"a rate that is no probability": {"p": 1.5}},
)


def _truncated_normal(
    rng: Any, shape: Shape, mean: float, std: float, low: float, high: float
) -> Any:
    return mean + std * special.ndtri(rng.uniform(special.ndtr(low), special.ndtr(high), shape))


def _truncation(draw: st.DrawFn, dtype: str) -> Args:
    low, high = pick(draw, *[(-2.0, 2.0)] * 3, (-1.0, 0.5), (0.0, 8.0), (2.0, 3.0), (-100.0, 100.0))
    return _shaped("mean std", *_MEANS_AND_STDS)(draw, dtype) | {"low": low, "high": high}


_random(
    "truncated_normal", _truncated_normal, distributions.truncated_normal_properties, _truncation
)


def _integer_range(draw: st.DrawFn, dtype: str) -> Args:
    least, most = integer_range(dtype)
    most = min(most, 2**63 - 1)
    # A remainder of random bits is most uneven for a range that is a large part of theirs.
    wide = [(0, 3 * 2**bits) for bits in (5, 13, 26, 29, 38, 61)]
    ranges = [(0, 10), (0, 2), (3, 4), (5, 100), (-7, 8), (0, most), (least, most), *wide]
    low, high = pick(draw, *(ends for ends in ranges if least <= ends[0] and ends[1] <= most))
    return {"shape": draw(_SHAPES), "low": low, "high": high}


_random(
    "randint",
    lambda rng, shape, low, high: rng.integers(low, high, shape),
    distributions.randint_properties,
    _integer_range,
    _NEGATIVE | {"an empty range": {"low": 5, "high": 2}},
    lambda a: integer_range(a.dtype)[0] <= a.low < a.high <= integer_range(a.dtype)[1],
    dtypes=INTEGER,
)
_random(
    "randperm",
    lambda rng, n: rng.permutation(n),
    distributions.permutation_properties,
    lambda draw, dtype: {"n": draw(st.one_of(sides(max_side=4099), st.just(4099)))},
    {NEGATIVE_SIZE: {"n": -3}},
    dtypes=("int64", "int32"),
)
_random(
    "bernoulli",
    lambda rng, x: (rng.random(x.shape) < x) * 1.0,
    distributions.bernoulli_properties,
    _each_element(Domain(min=0, max=1, edges=False)),
)
_random(
    "poisson",
    lambda rng, x: rng.poisson(x, x.shape) * 1.0,
    distributions.poisson_properties,
    _each_element(Domain(min=0, max=2**15, edges=False)),
)
_random(
    "standard_gamma",
    lambda rng, x: rng.standard_gamma(x, x.shape),
    distributions.gamma_properties,
    # Below this, a share of the values that matters underflows in float16.
    _each_element(Domain(min=0.5, max=2**12, edges=False)),
)


def _chosen(rng: Any, x: Any, count: int, replacement: bool) -> Any:
    require(x.ndim == 2, "a row of weights for each distribution")
    if not replacement:
        require(count <= x.shape[1], "a class for each sample")
        return np.argsort(rng.exponential(size=x.shape) / x)[:, :count]
    totals = np.cumsum(x, -1)
    points = rng.random((len(x), count)) * totals[:, -1:]
    return np.array([np.searchsorted(*row, "right") for row in zip(totals, points)])


def _classes(draw: st.DrawFn, dtype: str, domain: Domain) -> Args:
    shape = pick(draw, 1, 2, 3), draw(sides(min_side=1, max_side=1025))
    return {"x": Slot(shape, dtype, domain), "count": pick(draw, 1, 2, 17, 4099, 4099)}


def _weighted_classes(draw: st.DrawFn, dtype: str) -> Args:
    weights = Domain(min=0, max=32, edges=False)
    if not draw(FLAGS):
        return _classes(draw, dtype, weights) | {"replacement": True}
    shape = pick(draw, 1, 3, 513), draw(sides(min_side=1, max_side=17))
    count = draw(st.integers(1, shape[1]))
    return {"x": Slot(shape, dtype, weights), "count": count, "replacement": False}


_random(
    "multinomial",
    _chosen,
    distributions.multinomial_properties,
    _weighted_classes,
    {"more samples than classes": {"count": 1026, "replacement": False}},
    lambda a: (np.count_nonzero(a.x, -1) >= (1 if a.replacement else a.count)).all(),
    returns="index",
)
_random(
    "categorical",
    lambda rng, x, count: _chosen(rng, special.softmax(x, -1), count, True),
    distributions.categorical_properties,
    # Adding noise to a larger logit rounds by more than the properties allow for.
    lambda draw, dtype: _classes(draw, dtype, Domain(min=-4, max=4, edges=False)),
    defined=lambda a: finite(a.x),
    returns="index",
)


def _without_channels(rng: Any, x: Any, p: float) -> Any:
    require(x.ndim == 4 and x.size, "a batch of images")
    return x * (rng.random((*x.shape[:2], 1, 1)) >= p) / (1 - p or 1)


def _images(draw: st.DrawFn, dtype: str) -> Args:
    channels = pick(draw, (1, 1), (2, 3), (3, 17), (33, 65), (33, 65))
    shape = (*channels, *pick(draw, (2, 2), (1, 1), (1, 3)))
    x = Slot(shape, dtype, Domain(min=2.0**-10, max=1024, edges=False))
    return {"x": x, "p": pick(draw, 0.5, 0.125, 0.875, 0.0, 1.0)}


_random(
    "dropout2d",
    _without_channels,
    distributions.channel_dropout_properties,
    _images,
    {"a rate that is no probability": {"p": 1.5}},
)
