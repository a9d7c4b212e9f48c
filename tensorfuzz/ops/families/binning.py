"""Putting values into bins, and counting them. A histogram leaves out NaN and what is outside."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import NEGATIVE_SIZE
from tensorfuzz.model.limit import Limit
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.formulas import untraced
from tensorfuzz.ops.layers import finite, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import FLOATING, REAL, cast, dtype_name, float_info, widen
from tensorfuzz_strategies.shapes import shapes

_RANGES = ((0, 4), (-2, 2), (0, 0), (0, 1), (0, 7), (-1.0, 2.0), (0.5, 100.0), (-0.25, 0.25))
_WEIGHTS = Domain(min=0, edges=False)


def _span(x: Any, low: float, high: float) -> tuple[float, float]:
    """A range from 0 to 0 stands for that of the data."""
    return (x.min(), x.max()) if low == high == 0 else (low, high)


def _histc(x: Any, bins: int, low: float, high: float) -> Any:
    x = np.ravel(untraced(x))
    low, high = _span(x, low, high)
    require(low < high and bins > 0, "a range and some bins")
    places = (x[(low <= x) & (x <= high)] - low) * bins / (high - low)
    return np.bincount(np.minimum(places.astype(int), bins - 1), minlength=bins)


def _has_range(a: Any) -> bool:
    """The data's own range must be wide enough for its dtype to tell the edges apart."""
    if a.low or a.high:
        return True
    x, eps = widen(a.x), float_info(dtype_name(a.x.dtype)).eps
    return bool(x.size and finite(x) and np.ptp(x) > 8 * a.bins * eps * np.abs(x).max())


def _near_an_edge(a: Any) -> int:
    """How many elements could be rounded over an inner edge. None is that lies on an exact one."""
    x = widen(a.x).ravel()
    low, high = _span(x, a.low, a.high)
    width = (high - low) / a.bins
    nearest = np.rint((x - low) / width)
    gap = np.abs(x - (low + nearest * width))
    reach = 4 * float_info(dtype_name(a.x.dtype)).eps * max(abs(low), abs(high))
    is_exact = (gap == 0) & (np.frexp(width)[0] == 0.5)
    return int(np.count_nonzero((gap <= reach) & ~is_exact & (nearest > 0) & (nearest < a.bins)))


def _moves_only_those(a: Any, mismatch: Any) -> bool:
    return bool(abs(mismatch.evidence.got - mismatch.evidence.expected) <= _near_an_edge(a))


@op(
    "histc",
    _histc,
    exact=True,
    differentiable=False,
    defined=_has_range,
    limits=(Limit("an element within rounding of a bin's edge", _near_an_edge, _moves_only_those),),
    invalid={
        NEGATIVE_SIZE: lambda _, dtype: {"x": Slot((3,), dtype), "bins": -2, "low": 0, "high": 4},
        "a crossed range": lambda _, dtype: {
            "x": Slot((3,), dtype),
            "bins": 2,
            "low": 4,
            "high": 1,
        },
    },
)
def _equal_bins(draw: st.DrawFn, dtype: str) -> Args:
    shape, (low, high) = draw(shapes()), pick(draw, *_RANGES)
    x = Slot(shape, dtype, Domain(edges=bool(low or high)))
    return {"x": x, "bins": pick(draw, 4, 1, 2, 3, 8, 10, 100), "low": low, "high": high}


def _edges(draw: st.DrawFn, dtype: str, *counts: int) -> tuple[Slot, Domain | None]:
    """Increasing edges, and perhaps a domain for values that often lie just on them."""
    rng, step = np.random.default_rng(draw(st.integers(0, 2**16))), 1.0
    marks = np.sort(rng.permutation(33)[: pick(draw, *counts)])
    if dtype in FLOATING:
        marks, step = marks - 16, 0.25
    meeting = Domain(min=-17 * step * (dtype in FLOATING), max=33 * step, transform=np.floor)
    return Slot(marks.shape, dtype, values=cast(marks * step, dtype)), pick(draw, None, meeting)


def _histogram(x: Any, edges: Any, weights: Any, density: bool) -> Any:
    """Each bin has its left edge, and the last one its right edge too."""
    require(weights is None or weights.shape == x.shape, "a weight for each element")
    x, marks = np.ravel(untraced(x)), untraced(edges)
    inside = (marks[0] <= x) & (x <= marks[-1])
    places = np.searchsorted(marks[1:-1], x[inside], "right")
    weights = None if weights is None else weights.ravel()[inside]
    totals = np.bincount(places, weights, len(marks) - 1) * 1.0
    return totals / np.sum(totals) / np.diff(edges) if density else totals


def _increase(edges: Any) -> bool:
    return bool(edges.ndim == 1 and (edges[1:] > edges[:-1]).all())


def _has_bins(a: Any) -> bool:
    if not (_increase(a.edges) and len(a.edges) > 1):
        return False
    weights = None if a.weights is None else widen(a.weights)
    return not a.density or bool(_histogram(widen(a.x), widen(a.edges), weights, False).any())


@op("histogram", _histogram, differentiable=False, defined=_has_bins)
def _given_bins(draw: st.DrawFn, dtype: str) -> Args:
    shape, (edges, prefer) = draw(shapes()), _edges(draw, dtype, 3, 2, 5, 17)
    return {
        "x": Slot(shape, dtype, prefer=prefer),
        "edges": edges,
        "weights": Slot(shape, dtype, _WEIGHTS) if pick(draw, False, True) else None,
        "density": rarely(draw),
    }


def _bucketize(x: Any, edges: Any, right: bool) -> Any:
    """With `right`, a value on an edge goes to the bucket of the larger values."""
    return np.digitize(untraced(x), untraced(edges), not right)


@op(
    "bucketize",
    _bucketize,
    dtypes=REAL,
    returns="index",
    exact=True,
    differentiable=False,
    defined=lambda a: _increase(a.edges) or _increase(a.edges[::-1]),
)
def _buckets(draw: st.DrawFn, dtype: str) -> Args:
    shape, (edges, prefer) = draw(shapes()), _edges(draw, dtype, 3, 1, 2, 8, 17, 0)
    if rarely(draw) and edges.values is not None:
        edges = Slot(edges.shape, dtype, values=edges.values[::-1].copy())
    return {"x": Slot(shape, dtype, prefer=prefer), "edges": edges, "right": draw(st.booleans())}
