"""The distributions that a recipe can name. Each fills a shape with float64 around a scale."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .numerics import Array, Shape, float_info


class Request(NamedTuple):
    rng: np.random.Generator
    shape: Shape
    dtype: str
    scale: float
    least: float  # the range of magnitudes on offer
    most: float


def _normal(r: Request) -> Array:
    return r.rng.standard_normal(r.shape) * r.scale


def _signs(r: Request) -> Array:
    """Mixed signs, or now and then all the same."""
    return np.where(r.rng.random(r.shape) < (0.5, 0.5, 0.0, 1.0)[int(r.rng.random() * 4)], -1, 1)


def _one_sided(sign: float) -> Callable[[Request], Array]:
    return lambda r: sign * r.scale * (r.rng.random(r.shape) * 2 + r.rng.random() ** 2)


def _offset(r: Request) -> Array:
    """A large mean with a small spread, where one-pass variances cancel."""
    digits = -math.log2(float_info(r.dtype).eps)
    ratio = 2.0 ** r.rng.uniform(2, min(digits, 30))
    spread = r.scale if r.rng.random() < 0.6 else r.scale / ratio
    mean = min(spread * ratio, r.most * 0.9)
    return (r.rng.standard_normal(r.shape) * (mean / ratio) + mean) * r.rng.choice([-1, 1])


def _ties(r: Request) -> Array:
    pool = r.rng.standard_normal(int(r.rng.integers(1, 5))) * r.scale
    return pool[r.rng.integers(len(pool), size=r.shape)]


def _multiples(unit: float, count: int) -> Callable[[Request], Array]:
    return lambda r: r.rng.integers(-count, count + 1, r.shape) * unit


def _exponents(r: Request) -> Array:
    return _signs(r) * np.exp2(r.rng.uniform(math.log2(r.least), math.log2(r.most), r.shape))


def _decades(r: Request) -> Array:
    return _signs(r) * np.exp2(r.rng.uniform(-8, 5, r.shape)) * r.scale


@cache
def _thresholds(dtype: str, least: float, most: float) -> Array:
    """Where exp, squares, cubes and integer casts overflow, underflow or run out of digits."""
    points = [1.0, math.pi / 2, math.pi, 2.0**7, 2.0**8, 2.0**15, 2.0**31, 2.0**63]
    for info in {float_info(name) for name in (dtype, "float32", "float16")}:
        for limit in (info.max, info.tiny, info.smallest, info.eps, 1 / info.eps):
            logs = abs(math.log(limit)), abs(math.log(limit)) / 2, abs(math.log2(limit))
            points += [limit, math.sqrt(limit), limit ** (1 / 3), *logs]
    return np.array(sorted({point for point in points if least <= point <= most}) or [most])


def _near_thresholds(r: Request) -> Array:
    points = _thresholds(r.dtype, r.least, r.most)
    centres = points[r.rng.integers(len(points), size=r.shape if r.rng.random() < 0.5 else ())]
    closeness = np.exp2(r.rng.uniform(math.log2(float_info(r.dtype).eps), -2, r.shape))
    return _signs(r) * centres * (1 + r.rng.uniform(-1, 1, r.shape) * closeness)


def _ramp(r: Request) -> Array:
    """Rising or falling along the last dim, so that the extremes lie in its first or last block."""
    values = np.sort(_normal(r), axis=-1) if r.shape else _normal(r)
    return values if r.rng.random() < 0.7 else -values


def _outlier(r: Request) -> Array:
    values = np.asarray(_normal(r))
    if values.size:
        place = -1 if r.rng.random() < 0.3 else r.rng.integers(values.size)
        values.flat[place] = r.rng.choice([-1, 1]) * r.scale * 2.0 ** r.rng.uniform(2, 12)
    return values


def _rows(r: Request) -> Array:
    """Each row with a scale and a mean of its own, so that rows which mix show it."""
    rows = (*r.shape[:-1], 1) if r.shape else ()
    shifted = _normal(r) + r.rng.standard_normal(rows) * 3 * r.scale
    return shifted * np.exp2(r.rng.uniform(-7, 7, rows))


# Each with its share of the draws; the first is the simplest.
DISTRIBUTIONS: dict[str, tuple[Callable[[Request], Array], int]] = {
    "normal": (_normal, 6),
    "uniform": (lambda r: r.rng.uniform(-8, 8, r.shape) * r.scale, 2),
    "positive": (_one_sided(1), 2),
    "negative": (_one_sided(-1), 2),
    "integers": (_multiples(1.0, 6), 1),
    "halves": (_multiples(0.5, 9), 1),
    "decimals": (_multiples(0.1, 30), 1),  # their quotients are near integers
    "ties": (_ties, 2),
    "offset": (_offset, 3),
    "ramp": (_ramp, 1),
    "outlier": (_outlier, 1),
    "rows": (_rows, 1),
    "decades": (_decades, 1),
    "exponents": (_exponents, 2),
    "thresholds": (_near_thresholds, 2),
}
