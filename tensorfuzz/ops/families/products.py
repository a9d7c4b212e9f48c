"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.formulas import onto, uses
from tensorfuzz.ops.layers import BATCH_SHAPES, BATCH_SIZES, FLAGS, SELDOM, optional, require
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.numerics import INEXACT, NUMERIC, Shape
from tensorfuzz_strategies.shapes import broadcast_shapes, broadcastable_to, shapes, sides

_OUTER = sides(max_side=33)
_INNER = sides(max_side=300)
_SMALL = sides(max_side=5)
_SMALL_SHAPES = shapes(max_dims=3, max_side=5)
_FACTORS = st.sampled_from([1.0, 1.0, 2.0, -1.0, 0.5, 0.0, 0.3])


def _fixed(**args: Any) -> Arguments:
    """One call, with a list for the shape of each tensor."""
    return lambda draw, dtype: {
        name: Slot(tuple(value), dtype) if isinstance(value, list) else value
        for name, value in args.items()
    }


def _mismatched(**args: Any) -> dict[str, Arguments]:
    return {"contracted dims that differ": _fixed(**args)}


@op(
    "matmul",
    lambda x, y: x @ y,
    dtypes=NUMERIC,
    invalid=_mismatched(x=[2, 3], y=[4, 2])
    | {"shapes that do not broadcast": _fixed(x=[2, 1, 3], y=[3, 3, 1])},
)
def _matmul(draw: st.DrawFn, dtype: str) -> Args:
    batch, inner = draw(BATCH_SHAPES), draw(_INNER)
    left = () if draw(SELDOM) else (*draw(broadcastable_to(batch)), draw(_OUTER))
    right = (inner,) if draw(SELDOM) else (*draw(broadcastable_to(batch)), inner, draw(_OUTER))
    return {"x": Slot((*left, inner), dtype), "y": Slot(right, dtype)}


def _matmul_of_ranks(*ranks: int) -> Any:
    def product(x: Any, y: Any) -> Any:
        require((x.ndim, y.ndim) == ranks, f"operands with {ranks} dims")
        require(x.shape[:-2] == y.shape[:-2], "equal batch sizes")
        return x @ y

    return product


@op("dot", _matmul_of_ranks(1, 1), dtypes=NUMERIC, invalid=_mismatched(x=[3], y=[4]))
def _dot(draw: st.DrawFn, dtype: str) -> Args:
    shape = (draw(sides()),)
    return {"x": Slot(shape, dtype), "y": Slot(shape, dtype)}


@op("matvec", _matmul_of_ranks(2, 1), dtypes=NUMERIC, invalid=_mismatched(x=[2, 3], y=[4]))
def _matvec(draw: st.DrawFn, dtype: str) -> Args:
    inner = draw(_INNER)
    return {"x": Slot((draw(_OUTER), inner), dtype), "y": Slot((inner,), dtype)}


def _matrices(draw: st.DrawFn, dtype: str, batch: Shape) -> Args:
    rows, inner, columns = draw(_OUTER), draw(sides(max_side=72)), draw(_OUTER)
    return {"x": Slot((*batch, rows, inner), dtype), "y": Slot((*batch, inner, columns), dtype)}


define(
    "bmm",
    _matmul_of_ranks(3, 3),
    lambda draw, dtype: _matrices(draw, dtype, (draw(BATCH_SIZES),)),
    dtypes=NUMERIC,
    invalid=_mismatched(x=[2, 2, 3], y=[2, 4, 2]),
)


def _added_product(name: str, rank: int) -> None:
    """`beta * bias + alpha * x @ y`. As in BLAS, a term whose factor is 0 is not read."""
    multiply = _matmul_of_ranks(rank, rank)

    def reference(bias: Any, x: Any, y: Any, beta: float, alpha: float) -> Any:
        product = multiply(x, y)
        bias = np.broadcast_to(bias, product.shape)
        if beta and product.dtype.kind in "fc":
            return onto(beta * bias, alpha * product, x.shape[-1])
        return alpha * product + (beta * bias if beta else 0)

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        pair = _matrices(draw, dtype, (draw(BATCH_SIZES),) if rank == 3 else ())
        full = (*pair["x"].shape[:-1], pair["y"].shape[-1])
        bias = Slot(draw(broadcastable_to(full, min_dims=1)), dtype)
        return {"bias": bias, **pair, "beta": draw(_FACTORS), "alpha": draw(_FACTORS)}

    batch = [1] * (rank - 2)
    define(
        name,
        reference,
        arguments,
        dtypes=INEXACT,
        # Only BLAS promises to skip the product.
        defined=lambda a: a.alpha != 0 or (np.isfinite(a.x).all() and np.isfinite(a.y).all()),
        invalid={
            "shapes that do not broadcast": _fixed(
                bias=[*batch, 2, 3], x=[*batch, 2, 3], y=[*batch, 3, 4], beta=1.0, alpha=1.0
            )
        },
    )


_added_product("addmm", 2)
_added_product("baddbmm", 3)


def linear(x: Any, weight: Any, bias: Any = None) -> Any:
    """`weight` has a row for each output feature."""
    require(weight.ndim == 2, "a matrix of weights")
    require(bias is None or bias.shape == weight.shape[:1], "one bias for each output")
    return x @ weight.T if bias is None else onto(bias, x @ weight.T, weight.shape[1])


@op("linear", linear, invalid=_mismatched(x=[2, 3], weight=[2, 4], bias=None))
def _linear(draw: st.DrawFn, dtype: str) -> Args:
    batch = draw(BATCH_SHAPES) if draw(FLAGS) else (draw(_OUTER),)
    inputs, outputs = draw(_INNER), draw(_OUTER)
    return {
        "x": Slot((*batch, inputs), dtype),
        "weight": Slot((outputs, inputs), dtype),
        "bias": optional(draw, Slot((outputs,), dtype)),
    }


def bilinear(x: Any, y: Any, weight: Any, bias: Any = None) -> Any:
    require(x.ndim == 2 and x.shape[:-1] == y.shape[:-1], "equal batch sizes")
    require(weight.shape[1:] == (x.shape[1], y.shape[1]), "a weight for each pair of features")
    require(bias is None or bias.shape == weight.shape[:1], "one bias for each output")
    result = np.sum((x @ weight) * y, -1).T
    return result if bias is None else result + bias


@op("bilinear", bilinear)
def _bilinear(draw: st.DrawFn, dtype: str) -> Args:
    batch, outputs = draw(BATCH_SIZES), draw(sides(min_side=1, max_side=5))
    left, right = (draw(sides(min_side=1, max_side=17)) for _ in range(2))
    return {
        "x": Slot((batch, left), dtype),
        "y": Slot((batch, right), dtype),
        "weight": Slot((outputs, left, right), dtype),
        "bias": optional(draw, Slot((outputs,), dtype)),
    }


def _tensordot_reference(x: Any, y: Any, axes: Any) -> Any:
    require(isinstance(axes, tuple) or axes <= min(x.ndim, y.ndim), "enough dims to contract")
    return np.tensordot(x, y, axes)


@op(
    "tensordot",
    _tensordot_reference,
    dtypes=NUMERIC,
    invalid=_mismatched(x=[2, 3], y=[4, 2], axes=1),
)
def _tensordot(draw: st.DrawFn, dtype: str) -> Args:
    shared = [draw(sides(max_side=9)) for _ in range(draw(st.sampled_from([1, 1, 2, 2, 0, 3])))]
    left, right = ([draw(_SMALL) for _ in range(draw(st.sampled_from([1, 0, 2])))] for _ in "xy")
    left, right, count = left + shared, shared + right, len(shared)
    if not count or not draw(FLAGS):
        return {"x": Slot(tuple(left), dtype), "y": Slot(tuple(right), dtype), "axes": count}
    args: Args = {}
    contracted = []
    for name, shape, start in (("x", left, len(left) - count), ("y", right, 0)):
        order = draw(st.permutations(range(len(shape))))
        args[name] = Slot(tuple(shape[axis] for axis in order), dtype)
        shift = len(shape) * draw(SELDOM)
        contracted.append(tuple(order.index(start + i) - shift for i in range(count)))
    return args | {"axes": tuple(contracted)}


def _along_axis(draw: st.DrawFn, dtype: str, length: int) -> Args:
    """Two operands that broadcast, but for one axis, which is counted from the end."""
    pair = draw(broadcast_shapes(2, max_dims=2, max_side=5)).input_shapes
    after = draw(st.integers(0, min(map(len, pair))))
    x, y = ((*s[: len(s) - after], length, *s[len(s) - after :]) for s in pair)
    return {"x": Slot(x, dtype), "y": Slot(y, dtype), "axis": -1 - after}


def _vecdot(x: Any, y: Any, axis: int) -> Any:
    require(x.shape[axis] == y.shape[axis], "vectors of one length")
    return np.sum(np.conj(x) * y, axis)


define(
    "vecdot",
    _vecdot,
    lambda draw, dtype: _along_axis(draw, dtype, draw(_INNER)),
    dtypes=NUMERIC,
    invalid=_mismatched(x=[2, 3], y=[2, 4], axis=-1),
)


def _cross(x: Any, y: Any, axis: int) -> Any:
    require(x.shape[axis] == y.shape[axis] == 3, "vectors of length 3")
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return x.take(ahead, axis) * y.take(behind, axis) - x.take(behind, axis) * y.take(ahead, axis)


define(
    "cross",
    _cross,
    lambda draw, dtype: _along_axis(draw, dtype, 3),
    dtypes=NUMERIC,
    invalid={"vectors of length 4": _fixed(x=[2, 4], y=[2, 4], axis=-1)},
)


@op("inner", lambda x, y: np.inner(x, y), dtypes=NUMERIC, invalid=_mismatched(x=[2, 3], y=[2, 4]))
def _inner(draw: st.DrawFn, dtype: str) -> Args:
    inner = draw(_INNER)
    return {name: Slot((*draw(BATCH_SHAPES), inner), dtype) for name in "xy"}


define(
    "outer",
    lambda x, y: x[:, None] * y,
    lambda draw, dtype: {name: Slot((draw(sides(max_side=65)),), dtype) for name in "xy"},
    dtypes=NUMERIC,
)
define(
    "kron",
    lambda x, y: np.kron(x, y),
    lambda draw, dtype: {name: Slot(draw(_SMALL_SHAPES), dtype) for name in "xy"},
    dtypes=NUMERIC,
)

_SUBSCRIPTS = st.lists(st.sampled_from("ijkl"), min_size=1, max_size=3).map("".join)
_COMMON_EQUATIONS = st.sampled_from(
    ["ij,jk->ik", "...ij,...jk->...ik", "ijk,ilk->ijl", "ij,jk", "ji", "ii", "...ii->...i", "i,j"]
)


def _equation(draw: st.DrawFn) -> str:
    if not draw(FLAGS):
        return draw(_COMMON_EQUATIONS)
    inputs = [draw(_SUBSCRIPTS) for _ in range(draw(st.sampled_from([2, 2, 1, 3])))]
    letters = draw(st.permutations(sorted(set("".join(inputs)))))
    output = "".join(letters[: draw(st.integers(0, len(letters)))])
    dots = "..." * draw(SELDOM)
    return ",".join(dots + term for term in inputs) + ("" if draw(SELDOM) else f"->{dots}{output}")


def _lengths(equation: str, xs: Any) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for term, x in zip(equation.partition("->")[0].split(","), xs):
        for letter, side in zip(term.removeprefix("...")[::-1], x.shape[::-1]):
            require(lengths.setdefault(letter, side) == side, "one length for each subscript")
    return lengths


def _shared_terms(equation: str) -> list[str]:
    """Each operand's subscripts, without those that are summed within it alone."""
    inputs, arrow, output = equation.partition("->")
    terms = inputs.split(",")

    def is_shared(letter: str) -> bool:
        is_output = letter in output if arrow else inputs.count(letter) == 1
        return letter == "." or is_output or sum(letter in term for term in terms) > 1

    return ["".join(filter(is_shared, term)) for term in terms]


def _einsum_reference(xs: Any, equation: str) -> Any:
    _lengths(equation, xs)
    inputs, arrow, output = equation.partition("->")
    terms = inputs.split(",")
    shared = _shared_terms(equation) if len(xs) > 1 else terms
    if shared != terms and uses("each operand's own sums first"):
        shared = ["..." * ("." in s) + "".join(dict.fromkeys(s.lstrip("."))) for s in shared]
        xs = [np.einsum(f"{term}->{kept}", x) for term, kept, x in zip(terms, shared, xs)]
        equation = ",".join(shared) + arrow + output
    return np.einsum(equation, *xs)


@op(
    "einsum",
    _einsum_reference,
    dtypes=NUMERIC,
    free_text=("equation",),
    invalid={
        "contracted dims that differ": lambda draw, dtype: {
            "xs": [Slot((2, 3), dtype), Slot((4, 2), dtype)],
            "equation": "ij,jk->ik",
        }
    },
)
def _einsum(draw: st.DrawFn, dtype: str) -> Args:
    equation = _equation(draw)
    lengths = {letter: draw(sides(max_side=9 if letter == "j" else 5)) for letter in "ijkl"}
    batch = draw(BATCH_SHAPES) if "..." in equation else ()
    xs = [
        Slot((*draw(broadcastable_to(batch)), *(lengths[c] for c in term.strip("."))), dtype)
        for term in equation.partition("->")[0].split(",")
    ]
    return {"xs": xs, "equation": equation}
