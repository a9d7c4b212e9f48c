"""Recipes: Hypothesis draws a few numbers, and NumPy turns them into a whole tensor."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from .distributions import DISTRIBUTIONS, Request
from .domains import ANY, Domain, float_limits, integer_limits, is_bounded
from .numerics import (
    COMPLEX,
    ROUNDED,
    Array,
    Shape,
    cast,
    dtype_name,
    float_info,
    numpy_dtype,
    real_dtype,
    widen,
)
from .validation import check_names

# A special value that the dtype or the domain lacks is replaced by one that it has.
SPECIALS = ("0", "1", "-1", "min", "max", "nan", "inf", "-inf", "-0", "tiny", "subnormal")
_WEIGHTED_SPECIALS = (*SPECIALS, "0", "0", "nan", "nan", "inf", "-inf")
# How many special values a recipe plants, and in what share of all places.
_COUNTS = (0, 0, 0, 0, 1, 1, 2)
_DENSITIES = (0.0, 0.0, 0.1, 0.1, 0.5, 1.0)
_NAMES = [name for name, (_, weight) in DISTRIBUTIONS.items() for _ in range(weight)]
_float_limits = lru_cache(maxsize=1024)(float_limits)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to fill a tensor of any shape and dtype, the same way every time.

    Values come from `distribution` at a scale of 2**`exponent`, or repeat `elements` if there
    are any. Each of `specials` is then planted once, and in a share `density` of all places.
    """

    distribution: str = "normal"
    exponent: int = 0
    seed: int = 0
    specials: tuple[str, ...] = ()
    density: float = 0.0
    elements: tuple[float, ...] = ()

    def fill(self, shape: Shape, dtype: Any, domain: Domain = ANY) -> Array:
        """A new C-contiguous array with values from `domain`."""
        check_names("distribution", [self.distribution], DISTRIBUTIONS)
        with np.errstate(all="ignore"):
            return cook(self, np.random.default_rng(self.seed), shape, dtype_name(dtype), domain)


def cook(
    recipe: Recipe, rng: np.random.Generator, shape: Shape, dtype: str, domain: Domain
) -> Array:
    """Fill from a generator that the caller keeps, because seeding one costs more than a fill."""
    if dtype in COMPLEX:
        part = real_dtype(dtype)
        values = np.empty(shape, numpy_dtype(dtype))
        values.real = _floats(recipe, rng, shape, part, domain)
        values.imag = _floats(recipe, rng, shape, part, domain)
    else:
        values = (_floats if dtype in ROUNDED else _integers)(recipe, rng, shape, dtype, domain)
    if domain.transform is not None:
        values = cast(domain.transform(widen(values)), dtype)
    return values


def _plant(recipe: Recipe, rng: np.random.Generator, values: Array, table: dict[str, Any]) -> None:
    flat = values.reshape(-1)
    for name in recipe.specials if flat.size else ():
        place = rng.random()
        index = 0 if place < 0.15 else -1 if place < 0.3 else int(rng.integers(flat.size))
        if recipe.density:
            # Whole rows now and then: a row of zeros or of -inf is what masking leaves behind.
            whole_rows = values.ndim > 1 and rng.random() < 0.3
            chosen = rng.random(values.shape[:-1] if whole_rows else values.shape)
            values[chosen < recipe.density] = table[name]
        flat[index] = table[name]


def _fold(values: Array, low: float, high: float) -> Array:
    """Bring values into [low, high] without piling them up at its ends."""
    if low < 0 < high and low == -high:
        return np.where(
            np.abs(values) > high, np.sign(values) * high - np.fmod(values, high), values
        )
    above, below = low + np.abs(values), high - np.abs(values)
    if math.isfinite(high - low) and high > low:
        wrapped = np.fmod(np.abs(values), high - low)
        above, below = low + wrapped, high - wrapped
    nearest = above if abs(low) <= abs(high) else below
    return np.where((values < low) | (values > high), nearest, values)


def _clip(values: Array, low: float, high: float) -> Array:
    """`np.clip`, which is skipped where it would change nothing, as it is slow to call."""
    return values if low == -math.inf and high == math.inf else np.asarray(values.clip(low, high))


def _lies_within(values: Array, low: float, high: float) -> bool:
    if low == -high:
        return bool(np.maximum.reduce(np.abs(values), None, initial=0) <= high)
    return not values.size or bool(low <= values.min() and values.max() <= high)


def _floats(
    recipe: Recipe, rng: np.random.Generator, shape: Shape, dtype: str, domain: Domain
) -> Array:
    info = float_info(dtype)
    low, high = _float_limits(domain, dtype)
    least = info.smallest if domain.edges else max(info.tiny, 1 / info.ordinary)
    most = max(min(max(-low, high), info.max), least)
    if recipe.elements:
        values = np.empty(shape)
        values.flat[:] = recipe.elements
    else:
        scale = max(min(2.0 ** min(recipe.exponent, 1023), most / 2), least * 16)
        request = Request(rng, shape, dtype, scale, least, most)
        values = np.asarray(DISTRIBUTIONS[recipe.distribution][0](request), float)
    if not _lies_within(values, max(low, -most), min(high, most)):
        if not recipe.elements:
            values = _clip(values, -info.max, info.max)
        values = np.asarray(_fold(values, low, high) if is_bounded(domain) else values)
        values = _clip(values, low, high)
    if recipe.specials:
        table = {name: float(name) for name in ("0", "1", "-1", "nan", "inf", "-inf", "-0")}
        table |= {"min": max(low, -info.max), "max": min(high, info.max)}
        table |= {"tiny": info.tiny, "subnormal": info.smallest * 3}
        _plant(recipe, rng, values, table)
        values = _clip(values, low, high)
    if not domain.edges:
        inside = min(max(0.0, low), high)
        values = np.where(np.abs(values) >= least, values, inside)
    result = values.astype(numpy_dtype(dtype))
    if domain.nonzero:
        result[result == 0] = min(1.0, high) if high > 0 else max(-1.0, low)
    return result


def _integers(
    recipe: Recipe, rng: np.random.Generator, shape: Shape, dtype: str, domain: Domain
) -> Array:
    low, high = integer_limits(domain, dtype)
    wide = np.uint64 if dtype == "uint64" else np.int64
    narrow = high - low < 128 or (is_bounded(domain) and high - low < 2**17 and low >= -1)
    if narrow and recipe.distribution == "ties":
        values = rng.choice(rng.integers(low, high, 2, wide, endpoint=True), shape)
    elif narrow or recipe.distribution == "exponents":
        values = rng.integers(low, high, shape, wide, endpoint=True)
    elif recipe.distribution == "thresholds":
        near = [sign * 2**bits + step for bits in (7, 8, 15, 16, 24, 31, 32, 53, 63, 64)
                for sign in (1, -1) for step in (-2, -1, 0, 1)]  # fmt: skip
        values = rng.choice(np.array([min(max(n, low), high) for n in near], wide), shape)
    else:
        # Floats near the ends of int64 would round past them.
        span = Domain(min=max(low, -(2**62)), max=min(high, 2**62), edges=False)
        scaled = replace(recipe, exponent=abs(recipe.exponent) + 2, specials=())
        values = np.rint(_floats(scaled, rng, shape, "float64", span)).astype(wide)
        values = np.clip(values, wide(low), wide(high))
    values = np.array(values, wide)
    if recipe.specials:
        picks = {"1": 1, "-1": -1, "min": low, "-inf": low, "max": high, "inf": high, "nan": low}
        table = {name: min(max(picks.get(name, 0), low), high) for name in SPECIALS}
        _plant(recipe, rng, values, table)
    if domain.nonzero:
        values[values == 0] = 1 if high > 0 else -1
    return values.astype(dtype)


def random_recipe(chooser: random.Random, dtype: str) -> Recipe:
    """A recipe as `recipes` would draw it, at a hundredth of the cost."""
    reach = chooser.choice(_reaches(dtype))
    count = chooser.choice(_COUNTS)
    return Recipe(
        distribution=chooser.choice(_NAMES),
        exponent=chooser.randint(-reach, reach),
        specials=tuple(chooser.choice(_WEIGHTED_SPECIALS) for _ in range(count)),
        density=chooser.choice(_DENSITIES),
    )


@cache
def _reaches(dtype: str) -> tuple[int, ...]:
    """How far from 1 the scale may stray, in powers of two."""
    whole = math.frexp(float_info(dtype if dtype in ROUNDED else "float32").max)[1]
    return (0, 0, 0, 3, 7, 7, 14, 14, 24, whole)


@cache
def _recipes(dtype: str) -> st.SearchStrategy[Recipe]:
    """Its parts are built once, since building a strategy costs as much as drawing from it."""
    distributions, reaches = (
        st.sampled_from([*_NAMES, "elements"]),
        st.sampled_from(_reaches(dtype)),
    )
    elements = st.lists(st.floats(), min_size=1, max_size=6)
    exponents = {reach: st.integers(-reach, reach) for reach in _reaches(dtype)}
    counts, special = st.sampled_from(_COUNTS), st.sampled_from(_WEIGHTED_SPECIALS)
    seeds, densities = st.integers(0, 2**32 - 1), st.sampled_from(_DENSITIES)

    @st.composite
    def recipe(draw: st.DrawFn) -> Recipe:
        distribution = draw(distributions)
        if distribution == "elements":
            return Recipe(elements=tuple(draw(elements)))
        reach = draw(reaches)
        specials = tuple(draw(special) for _ in range(draw(counts)))
        return Recipe(
            distribution=distribution,
            exponent=draw(exponents[reach]) if reach else 0,
            seed=draw(seeds),
            specials=specials,
            density=draw(densities) if specials else 0.0,
        )

    return recipe()


def recipes(dtype: Any = "float64") -> st.SearchStrategy[Recipe]:
    """Recipes whose scales span the exponent range of `dtype`."""
    return _recipes(dtype_name(dtype))
