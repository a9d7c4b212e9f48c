"""Strategies for whole tensors and for Python scalars."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from .domains import ANY, Domain, integer_limits, limited
from .dtypes import dtype_names, dtypes
from .layouts import layouts, repeat_along_an_axis, with_layout
from .numerics import ROUNDED, Array, Shape, dtype_name, integer_range, real_dtype, widen
from .recipes import Recipe, recipes
from .shapes import shapes


def tensors(
    *,
    dtype: Any = None,
    shape: Shape | st.SearchStrategy[Shape] | None = None,
    layout: str | st.SearchStrategy[str] | None = None,
    domain: Domain = ANY,
    max_abs: float | None = None,
) -> st.SearchStrategy[Array]:
    """NumPy arrays with hostile values and real strides.

    `dtype`, `shape` and `layout` each take a value or a strategy, and default to any. `max_abs`
    keeps values ordinary and at most that large. An "expanded" array is read-only.
    """
    domain = limited(domain, max_abs)
    if not isinstance(dtype, st.SearchStrategy):
        dtype = dtypes() if dtype is None else dtypes(dtype)
    if not isinstance(shape, st.SearchStrategy):
        shape = shapes() if shape is None else st.just(tuple(shape))
    if not isinstance(layout, st.SearchStrategy):
        layout = layouts() if layout is None else layouts(layout)
    return _tensors(dtype, shape, layout, domain)


@st.composite
def _tensors(
    draw: st.DrawFn,
    dtype: st.SearchStrategy[Any],
    shape: st.SearchStrategy[Shape],
    layout: st.SearchStrategy[str],
    domain: Domain,
) -> Array:
    name = dtype_name(draw(dtype))
    values = draw(recipes(name)).fill(draw(shape), name, domain)
    chosen = draw(layout)
    if chosen == "expanded" and domain.transform is None:
        values = repeat_along_an_axis(values, draw(st.integers(0, 15)))
    return with_layout(values, chosen)


# Kernels often special-case these exponents, divisors and factors.
_COMMON = (1.0, 2.0, 0.0, -1.0, 0.5, 3.0, -0.5, -2.0)


def scalars(
    dtype: Any, *, domain: Domain = ANY, out_of_range: bool = True
) -> st.SearchStrategy[bool | int | float]:
    """Python scalars to pair with a tensor of `dtype`, some beyond its range unless told not to."""
    return _scalars(dtype_names([dtype])[0], domain, out_of_range)


@cache
def _scalars(dtype: str, domain: Domain, out_of_range: bool) -> st.SearchStrategy[Any]:
    def value(recipe: Recipe, as_dtype: str) -> Any:
        return widen(recipe.fill((), as_dtype, domain)).item()

    real = real_dtype(dtype)
    if dtype == "bool":
        return st.sampled_from([True, False])
    if dtype in ROUNDED:
        common = st.sampled_from(_COMMON).map(lambda x: value(Recipe(elements=(x,)), real))
        whole = common.map(lambda x: int(x) if x.is_integer() else x)
        options = [common, whole, recipes(real).map(lambda recipe: value(recipe, real))]
        if out_of_range:
            options.append(recipes("float64").map(lambda recipe: value(recipe, "float64")))
        return st.one_of(options)
    low, high = integer_limits(domain, dtype)
    small = [n for n in (1, 2, 0, -1, 3, -2, 7) if low <= n <= high and (n or not domain.nonzero)]
    options = [st.sampled_from(small or [low]), recipes(dtype).map(lambda r: value(r, dtype))]
    least, most = integer_range(dtype)
    beyond = [n for n in (most + 1, least - 1, most + 45, 2 * most + 2, 3 * most, least - most)
              if domain.min <= n <= domain.max and n]  # fmt: skip
    if out_of_range and beyond and np.dtype(dtype).itemsize < 8:
        # One strategy twice would count once, and frameworks differ most on these.
        options += [st.sampled_from(beyond), st.sampled_from(beyond[::-1])]
    return st.one_of(options)
