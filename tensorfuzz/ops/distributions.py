"""What every right draw from a distribution satisfies. Repro scripts quote this module.

A random op gives four draws: two in a row after seeding, the first again after the same seed, and
one after another seed. Each function here maps them to the values that `PROPERTIES` names.
"""

from __future__ import annotations

import bisect
import math
from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.model.arguments import FIT

PROPERTIES = (
    "the range of the values",
    FIT,
    "the same numbers from the same seed",
    "other numbers from a second call",
    "other numbers from another seed",
    "the independence of neighbours",
)
# The chance that a right generator fails one statistical check. A case has four of them, and the
# reference's own draws take them too.
RISK = 1e-15 / 8
_EPS = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23}


def _slack(dtype: str) -> float:
    """How far a few roundings move a value, or the uniform numbers that it is made from."""
    return 4 * _EPS.get(dtype, 2.0**-52)


def _normal_cdf(x: Any) -> Any:
    """Without SciPy, which the environment of a repro script may lack."""
    return np.asarray(np.frompyfunc(math.erfc, 1, 1)(x / -math.sqrt(2)), float) / 2


def _independent(draws: Any) -> Any:
    """Without the draw that repeats the first."""
    return np.array([draws[0], draws[1], draws[3]], float)


def fits(least: Any, most: Any) -> bool:
    """Whether independent uniform numbers could lie between these bounds, one between each pair.

    The Dvoretzky-Kiefer-Wolfowitz inequality, with Massart's constant, holds for any count.
    """
    if not (count := least.size):
        return True
    steps = np.arange(count + 1) / count
    above, below = np.sort(least, None) - steps[:-1], steps[1:] - np.sort(most, None)
    return bool(max(above.max(), below.max()) <= math.sqrt(math.log(2 / RISK) / (2 * count)))


def _pair_sums(points: Any) -> Any:
    """One number for each two neighbours, which is uniform if they are uniform and independent."""
    pairs = np.clip(points, 0, 1).ravel()[: points.size // 2 * 2].reshape(-1, 2)
    total = pairs.sum(1)
    return np.where(total < 1, total**2 / 2, 1 - (2 - total) ** 2 / 2)


def _properties(draws: Any, inside: Any, least: Any, most: Any, chances: Any) -> tuple:
    """`chances` bound the probability of each value. Only a likely draw may come up twice."""
    first, second, again, other = draws
    may_recur = np.log(np.clip(chances[0], 1e-300, 1)).sum() > math.log(RISK)
    is_fit = inside.all() and fits(least, most)
    properties = (
        inside.all(),
        bool(is_fit or not inside.all()),
        np.array_equal(first, again, equal_nan=True),
        bool(may_recur or (first != second).any()),
        bool(may_recur or (first != other).any()),
        not is_fit or fits(_pair_sums(least), _pair_sums(most)),
    )
    return tuple(map(np.asarray, properties))


def _continuous(
    draws: Any, cdf: Any, ends: tuple, dtype: str, shift: float = 0.0, mass: float = 1.0
) -> tuple:
    """A kernel adds `shift` last, and uses the share `mass` of the range of its uniform numbers."""
    values, slack = _independent(draws), _slack(dtype)
    inside = np.isfinite(values) & (values >= ends[0]) & (values <= ends[1])
    reach = slack * (np.abs(values) + abs(shift)) + 2.0**-24 * (dtype == "float16")
    least, most = cdf(values - reach) - slack / mass, cdf(values + reach) + slack / mass
    return _properties(draws, inside, least, most, most - least)


def _discrete(draws: Any, inside: Any, below: Any, upto: Any, slack: Any = 0.0) -> tuple:
    """A random point between the distribution function `below` a value and `upto` it is uniform."""
    points = below + (upto - below) * np.random.default_rng(2**40).random(inside.shape)
    return _properties(draws, inside, points - slack, points + slack, upto - below + 2 * slack)


def _is_whole(values: Any, low: Any, high: Any) -> Any:
    return np.isfinite(values) & (values == np.floor(values)) & (values >= low) & (values <= high)


def uniform_properties(draws: Any, low: float, high: float, dtype: str, **_: Any) -> tuple:
    """Scaling may round a value up to `high`. Unscaled, it must stay below 1."""
    top = 1 - 2.0**-53 if (low, high) == (0, 1) else high
    return _continuous(draws, lambda x: (x - low) / (high - low), (low, top), dtype, low)


def normal_properties(draws: Any, mean: float, std: float, dtype: str, **_: Any) -> tuple:
    ends = (-np.inf, np.inf)
    return _continuous(draws, lambda x: _normal_cdf((x - mean) / std), ends, dtype, mean)


def truncated_normal_properties(
    draws: Any, mean: float, std: float, low: float, high: float, dtype: str, **_: Any
) -> tuple:
    """`low` and `high` count standard deviations from the mean."""
    start, mass = _normal_cdf(low), _normal_cdf(high) - _normal_cdf(low)

    def cdf(x: Any) -> Any:
        return (_normal_cdf((x - mean) / std) - start) / mass

    return _continuous(draws, cdf, (mean + low * std, mean + high * std), dtype, mean, mass)


def log_normal_properties(draws: Any, mean: float, std: float, dtype: str, **_: Any) -> tuple:
    def cdf(x: Any) -> Any:
        return _normal_cdf((np.log(np.maximum(x, 1e-300)) - mean) / std)

    return _continuous(draws, cdf, (0, np.inf), dtype)


def exponential_properties(draws: Any, rate: float, dtype: str, **_: Any) -> tuple:
    return _continuous(draws, lambda x: -np.expm1(-rate * x), (0, np.inf), dtype)


def gamma_properties(draws: Any, x: Any, dtype: str, **_: Any) -> tuple:
    """`x` is the shape parameter. The scale is 1."""
    return _continuous(draws, lambda y: special.gammainc(x, np.maximum(y, 0)), (0, np.inf), dtype)


def randint_properties(draws: Any, low: int, high: int, **_: Any) -> tuple:
    # As floats, large integers would round onto the end that is left out.
    whole = np.array([draws[0], draws[1], draws[3]])
    inside, below = (whole >= low) & (whole < high), (_independent(draws) - low) / (high - low)
    return _discrete(draws, inside, below, below + 1 / (high - low), 2.0**-40)


def _coin_properties(draws: Any, heads: Any, inside: Any, p: Any, dtype: str) -> tuple:
    inside = inside & np.where(heads, p > 0, p < 1)
    below, upto = np.where(heads, 1 - p, 0), np.where(heads, 1, 1 - p)
    return _discrete(draws, inside, below, upto, _slack(dtype))


def bernoulli_properties(draws: Any, x: Any, dtype: str, **_: Any) -> tuple:
    values = _independent(draws)
    return _coin_properties(draws, values == 1, _is_whole(values, 0, 1), x, dtype)


def channel_dropout_properties(draws: Any, x: Any, p: float, dtype: str, **_: Any) -> tuple:
    """Each channel of each sample is all zeros, or else all scaled. The input has no zeros."""
    values, scaled, space = _independent(draws), x / (1 - p or 1), tuple(range(3, x.ndim + 1))
    dropped = (values == 0).all(space)
    kept = (np.abs(values - scaled) <= _slack(dtype) * np.abs(scaled)).all(space)
    return _coin_properties(draws, dropped, dropped | kept, p, dtype)


def geometric_properties(draws: Any, p: float, dtype: str, **_: Any) -> tuple:
    """The number of trials up to and including the first success."""
    values = _independent(draws)
    below, upto = 1 - (1 - p) ** (values - 1), 1 - (1 - p) ** values
    return _discrete(draws, _is_whole(values, 1, np.inf), below, upto, _slack(dtype))


def poisson_properties(draws: Any, x: Any, dtype: str, **_: Any) -> tuple:
    values = _independent(draws)
    inside = _is_whole(values, 0, np.where(x > 0, np.inf, 0))
    below, upto = np.where(values > 0, special.pdtr(values - 1, x), 0), special.pdtr(values, x)
    # Rounding moves the rate, or a large count, by a share of itself, and the spread is its root.
    return _discrete(draws, inside, below, upto, _slack(dtype) * (1 + np.sqrt(x) / 4))


def _shares(weights: Any, chosen: Any) -> tuple:
    """The distribution function below each chosen class and up to it, and whether it has weight."""
    totals = np.cumsum(weights, -1)
    upto, own = (np.take_along_axis(one, chosen, -1) for one in (totals, weights))
    return (upto - own) / totals[..., -1:], upto / totals[..., -1:], own > 0


def multinomial_properties(draws: Any, x: Any, replacement: bool, dtype: str, **_: Any) -> tuple:
    """Without replacement, each column is a draw from the classes that the earlier ones left."""
    values = _independent(draws)
    is_class = _is_whole(values, 0, x.shape[-1] - 1)
    chosen, weights = np.where(is_class, values, 0).astype(int), np.array([x] * 3, float)
    parts = []
    for column in [chosen] if replacement else np.split(chosen, chosen.shape[-1], -1):
        parts.append(_shares(weights, column))
        np.put_along_axis(weights, column, 0, -1)
    below, upto, has_weight = (np.concatenate(part, -1) for part in zip(*parts))
    return _discrete(draws, is_class & has_weight, below, upto, _slack(dtype))


def categorical_properties(draws: Any, x: Any, dtype: str, **_: Any) -> tuple:
    """`x` holds logits."""
    return multinomial_properties(draws, np.exp(x), True, dtype)


def _ranks_among_the_rest(values: Any) -> list[int]:
    rest, ranks = sorted(values), []
    for value in values:
        ranks.append(bisect.bisect_left(rest, value))
        del rest[ranks[-1]]
    return ranks


def permutation_properties(draws: Any, n: int, **_: Any) -> tuple:
    """The ranks of its elements, each among those from it on, are independent and uniform."""
    values, left = np.nan_to_num(_independent(draws), nan=-1), np.arange(n, 0, -1)
    ranks = np.array([_ranks_among_the_rest(row.tolist()) for row in values])
    return _discrete(draws, np.sort(values) == np.arange(n), ranks / left, (ranks + 1) / left)
