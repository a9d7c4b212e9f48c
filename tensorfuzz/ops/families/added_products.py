"""Further products of BLAS: those that add to a tensor, the conjugate dot product, and chains."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH
from tensorfuzz.model.limit import Limit, off_by, overflow
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.formulas import onto, uses
from tensorfuzz.ops.layers import BATCH_SIZES, SELDOM, finite, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import (
    INEXACT,
    NUMERIC,
    Array,
    Shape,
    dtype_name,
    float_info,
    widen,
)
from tensorfuzz_strategies.shapes import broadcastable_to, sides

_OUTER = sides(max_side=33)
_FACTORS = st.sampled_from([1.0, 1.0, 2.0, -1.0, 0.5, 0.0, 0.3])


def _added(
    name: str,
    multiply: Callable[[Any, Any], Any],
    ranks: tuple[int, int],
    draw_shapes: Callable[[st.DrawFn], tuple[Shape, Shape, Shape]],
) -> None:
    """`beta * bias + alpha * multiply(x, y)`. `draw_shapes` gives those of the result, x and y."""

    def reference(bias: Any, x: Any, y: Any, beta: float, alpha: float) -> Any:
        require((x.ndim, y.ndim) == ranks, f"operands with {ranks} dims")
        is_early = uses("alpha times the first factor")
        product = multiply(alpha * x, y) if is_early else alpha * multiply(x, y)
        bias, terms = np.broadcast_to(bias, product.shape), x.size // max(len(product), 1)
        return onto(beta * bias, product, terms) if beta else product

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        full, left, right = draw_shapes(draw)
        shapes = {"bias": draw(broadcastable_to(full, min_dims=1)), "x": left, "y": right}
        tensors = {key: Slot(shape, dtype) for key, shape in shapes.items()}
        return tensors | {"beta": draw(_FACTORS), "alpha": draw(_FACTORS)}

    # Only BLAS promises to skip a product whose factor is 0.
    define(
        name, reference, arguments, dtypes=INEXACT, defined=lambda a: a.alpha or finite(a.x, a.y)
    )


def _matrix_and_vector(draw: st.DrawFn) -> tuple[Shape, Shape, Shape]:
    rows, inner = draw(_OUTER), draw(sides(max_side=300))
    return (rows,), (rows, inner), (inner,)


def _two_vectors(draw: st.DrawFn) -> tuple[Shape, Shape, Shape]:
    rows, columns = draw(_OUTER), draw(_OUTER)
    return (rows, columns), (rows,), (columns,)


def _two_stacks(draw: st.DrawFn) -> tuple[Shape, Shape, Shape]:
    batch, rows, inner, columns = draw(BATCH_SIZES), draw(_OUTER), draw(_OUTER), draw(_OUTER)
    return (rows, columns), (batch, rows, inner), (batch, inner, columns)


_added("addmv", lambda x, y: x @ y, (2, 1), _matrix_and_vector)
_added("addr", lambda x, y: x[:, None] * y, (1, 1), _two_vectors)
_added("addbmm", lambda x, y: np.tensordot(x, y, ((0, 2), (0, 1))), (3, 3), _two_stacks)


def _vdot(x: Any, y: Any) -> Any:
    require(x.ndim == 1 and x.shape == y.shape, "two vectors of one length")
    return np.conj(x) @ y


@op(
    "vdot",
    _vdot,
    dtypes=NUMERIC,
    invalid={MISMATCH: lambda draw, dtype: {"x": Slot((3,), dtype), "y": Slot((4,), dtype)}},
)
def _vectors(draw: st.DrawFn, dtype: str) -> Args:
    shape = (draw(sides()),)
    return {"x": Slot(shape, dtype), "y": Slot(shape, dtype)}


def _multi_dot(xs: Any) -> Any:
    require(all(x.ndim == 2 for x in xs[1:-1]) and max(xs[0].ndim, xs[-1].ndim) <= 2, "matrices")
    if uses("a chain that is multiplied from the right"):
        return reduce(lambda product, x: x @ product, xs[::-1])
    return reduce(np.matmul, xs)


def _parts(a: Any) -> Iterator[tuple[list[Array], Array, list[Array]]]:
    """Sizes for each run of two or more factors: those before it, its terms, and those after."""
    sizes = [np.abs(widen(x)) for x in a.xs]
    for first, last in combinations(range(len(sizes)), 2):
        yield sizes[:first], reduce(np.matmul, sizes[first : last + 1]), sizes[last + 1 :]


def _may_overflow(a: Any) -> bool:
    most = float_info(dtype_name(a.xs[0].dtype)).max
    return any((part > most).any() for _, part, _ in _parts(a))


def _lost_to_underflow(a: Any) -> Array:
    """For each output, what the other factors make of the rounding of subnormal parts."""
    info = float_info(dtype_name(a.xs[0].dtype))
    each = (
        reduce(np.matmul, [*before, np.minimum(part, info.smallest) * (part < info.tiny), *after])
        for before, part, after in _parts(a)
    )
    return np.asarray(sum(each))


def _is_a_magnified_subnormal(a: Any, mismatch: Any) -> bool:
    if mismatch.kind != "value":
        return False
    return bool(off_by(_lost_to_underflow(a).flat[mismatch.evidence.indices[0]])(a, mismatch))


@op(
    "multi_dot",
    _multi_dot,
    limits=(
        Limit("a part of the chain that overflows", _may_overflow, overflow),
        Limit("a part of the chain that underflows", _lost_to_underflow, _is_a_magnified_subnormal),
    ),
    dtypes=INEXACT,
    invalid={MISMATCH: lambda draw, dtype: {"xs": [Slot((2, 3), dtype)] * 3}},
)
def _chain(draw: st.DrawFn, dtype: str) -> Args:
    lengths = [draw(sides(max_side=17)) for _ in range(1 + pick(draw, 3, 2, 3, 4, 5))]
    shapes: list[Shape] = list(pairwise(lengths))
    shapes[0], shapes[-1] = shapes[0][draw(SELDOM) :], shapes[-1][: 2 - draw(SELDOM)]
    # The order of the products is free, and decides where an infinity or an overflow spreads.
    return {"xs": [Slot(shape, dtype, Domain(min=-256, max=256, edges=False)) for shape in shapes]}
