"""Statements that give the same numbers in another way: views, copies and identities."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st

from tensorfuzz.ops.families.views import draw_strides
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import demand
from tensorfuzz.programs.memory import Variable
from tensorfuzz.programs.operands import apply
from tensorfuzz_strategies.numerics import FLOATING, Shape

Key = tuple[Any, ...]
Move = Callable[[Builder, Variable], Any]
WHOLE = (None, None, None)
_OTHER_VIEWS = """reshape flatten expand_dims squeeze broadcast_to chunk split unstack narrow
diagonal sliding_window_view view_dtype unflatten moveaxis getitem"""


def one_of(builder: Builder, results: Any) -> Variable:
    return builder.pick(*results) if isinstance(results, tuple) else results


def any_axis(builder: Builder, x: Variable) -> int:
    demand(x.shape, "it has no axis")
    return builder.pick(*range(len(x.shape)))


def along(axis: int, part: Any) -> Key:
    return (*[WHOLE] * axis, part)


def window(builder: Builder, x: Variable) -> Key:
    """The key of a part of a tensor: a shifted slice, a half, every other element, or one row."""
    axis = any_axis(builder, x)
    demand(x.shape[axis], "it has no parts")
    half = x.shape[axis] // 2
    spans = [(1, None, None), (None, -1, None), (0, None, None), (None, None, 2), (1, None, 2)]
    others = ((None, half or 1, None), (half, None, None), 0, -1)
    # Compilers drop a slice that covers everything, and merge shifted ones.
    return along(axis, builder.pick(*spans, *spans[:3], *others))


def other_window(builder: Builder, x: Variable, shape: Shape) -> Key:
    """The key of a part of `x` that has this shape."""
    if len(shape) + 1 == len(x.shape):
        axes = [k for k in range(len(x.shape)) if x.shape[:k] + x.shape[k + 1 :] == shape]
        demand(axes, "no row has this shape")
        return along(builder.pick(*axes), builder.pick(0, -1))
    demand(shape and len(shape) == len(x.shape), "it has another rank")
    key = []
    for side, whole in zip(shape, x.shape):
        demand(side <= whole, "it is too short")
        spans = [(None, side, None), (whole - side, None, None)] if side < whole else [WHOLE]
        key.append(builder.pick(*spans, *[(None, 2 * side, 2)] * (2 <= 2 * side <= whole)))
    return tuple(key)


def transposed(builder: Builder, x: Variable) -> Any:
    demand(len(x.shape) > 1, "it is no matrix")
    if builder.one_in(2):
        return builder.call("swapaxes", x, builder.pick(-2, 0), -1)
    return builder.call(
        "permute_dims", x, tuple(builder.draw(st.permutations(range(len(x.shape)))))
    )


def restrided(builder: Builder, x: Variable) -> Any:
    """`as_strided`, which may read the storage between the elements of `x`."""
    demand(x.places.size, "it is empty")
    room = x.storage.size - int(x.places.flat[0])
    if x.shape and builder.one_in(2):
        # The same shape, as if the tensor were contiguous.
        strides = [1]
        for side in x.shape[:0:-1]:
            strides.insert(0, strides[0] * side)
        return builder.call("as_strided", x, x.shape, tuple(strides))
    return builder.call("as_strided", x, **draw_strides(builder.draw, room))


def view(builder: Builder, x: Variable) -> Variable:
    kind = builder.pick("slice", "slice", "slice", "transpose", "transpose", "strides", *"...")
    if kind == "slice":
        return builder.call("getitem", x, window(builder, x))
    if kind == ".":
        return one_of(builder, apply(builder, builder.pick(*_OTHER_VIEWS.split()), x))
    return (transposed if kind == "transpose" else restrided)(builder, x)


def _neutral(op: str, number: int, maker: str) -> Move:
    def move(builder: Builder, x: Variable) -> Any:
        scalar = float(number) if x.dtype in FLOATING and builder.one_in(2) else number
        is_tensor = builder.repertoire.allows(maker) and builder.one_in(2)
        other = builder.call(maker, x) if is_tensor else scalar
        is_swapped = op in ("add", "multiply") and builder.one_in(4)
        return builder.call(op, *((other, x) if is_swapped else (x, other)))

    return move


def _twice(op: str) -> Move:
    return lambda builder, x: builder.call(op, builder.call(op, x))


def _round_trip(builder: Builder, x: Variable) -> Any:
    other = builder.pick(*builder.dtypes)
    return builder.call("astype", builder.call("astype", x, other), x.dtype)


def _rejoined(builder: Builder, x: Variable) -> Any:
    axis = any_axis(builder, x)
    parts = list(builder.call("chunk", x, builder.pick(2, 1, 3), axis))
    return builder.call("concat", parts[:: builder.pick(1, 1, -1)], builder.pick(axis, axis, 0))


def _overwritten(builder: Builder, x: Variable) -> Any:
    """A scatter that covers all of its target, so that it gives the values alone."""
    target, axis = builder.like(x), any_axis(builder, x)
    if builder.one_in(2):
        return builder.call("setitem", target, along(axis, (0, None, None)), x)
    return builder.call("slice_scatter", target, x, axis, 0, builder.pick(None, x.shape[axis]))


# By the op that each needs. Most give `x` again, and the others give what is nearly as plain.
_IDENTITIES: list[tuple[str, Move]] = [
    ("copy", lambda builder, x: builder.call("copy", x)),
    ("copy", lambda builder, x: builder.call("copy", x)),
    ("multiply", _neutral("multiply", 1, "ones_like")),
    ("add", _neutral("add", 0, "zeros_like")),
    ("subtract", _neutral("subtract", 0, "zeros_like")),
    ("divide", _neutral("divide", 1, "ones_like")),
    ("pow", _neutral("pow", 1, "ones_like")),
    ("multiply", _neutral("multiply", 0, "zeros_like")),
    ("astype", lambda builder, x: builder.call("astype", x, x.dtype)),
    ("astype", _round_trip),
    ("negative", _twice("negative")),
    ("flip", _twice("flip")),
    ("matrix_transpose", _twice("matrix_transpose")),
    ("abs", _twice("abs")),
    ("maximum", lambda builder, x: builder.call("maximum", x, x)),
    ("subtract", lambda builder, x: builder.call("subtract", x, x)),
    ("concat", lambda builder, x: builder.call("concat", [x], any_axis(builder, x))),
    ("concat", _rejoined),
    ("tile", lambda builder, x: builder.call("tile", x, (1,) * max(len(x.shape), 1))),
    ("pad", lambda builder, x: builder.call("pad", x, ((0, 0),) * len(x.shape))),
    ("roll", lambda builder, x: builder.call("roll", x, any_axis(builder, x), 0)),
    ("broadcast_to", lambda builder, x: builder.call("broadcast_to", x, x.shape)),
    ("reshape", lambda builder, x: builder.call("reshape", x, x.shape)),
    ("slice_scatter", _overwritten),
    ("log", lambda builder, x: builder.call("log", builder.call("exp", x))),
    ("sqrt", lambda builder, x: builder.call("sqrt", builder.call("square", x))),
    ("sum", lambda builder, x: builder.call("sum", builder.call("expand_dims", x, 0), 0)),
]


def identity(builder: Builder, x: Variable) -> Variable:
    moves = [move for op, move in _IDENTITIES if builder.repertoire.allows(op)]
    demand(moves, "there is no copy")
    return builder.pick(*moves)(builder, x)
