"""Statements that write to a tensor, or on a framework without writes give an updated one."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs import views
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import demand
from tensorfuzz.programs.memory import Variable
from tensorfuzz.programs.operands import apply, plain_scalar
from tensorfuzz_strategies.numerics import Shape

_SCATTERS = """index_put index_add index_fill scatter_add put_along_axis masked_fill
advanced_setitem dynamic_update_slice slice_scatter select_scatter diagonal_scatter
scatter_reduce"""


def partner(builder: Builder, x: Variable, shape: Shape) -> Variable:
    """A second operand with the dtype of `x`: often a part of `x`, or something made from it."""
    name = x.name
    for _ in range(2):
        with builder.attempt():
            x = builder.walk.variables[name]
            others = [one for one in reversed(builder.variables) if one.dtype == x.dtype]
            source = builder.pick(x, x, builder.pick(*others), builder.pick(*others), None)
            source = source or builder.like(x)
            if source.shape != shape or (shape and builder.one_in(4)):
                source = builder.call("getitem", source, views.other_window(builder, source, shape))
            return _derived(builder, source, is_needed=source.storage is x.storage)
    return builder.like(builder.walk.variables[name], shape)


def _derived(builder: Builder, x: Variable, is_needed: bool) -> Variable:
    """`x` or a tensor like it. One in new memory `is_needed` where `x` lies in the target."""
    ways = ["copy", "add", "flip", "roll", "multiply", "swapaxes"]
    ways = [op for op in ways if builder.repertoire.allows(op)]
    op = builder.pick(*ways, *[""] * (1 if is_needed else 2 * len(ways)))
    if op in ("add", "multiply"):
        x = builder.call(op, x, plain_scalar(builder, x.dtype))
    elif op in ("flip", "roll"):
        x = builder.call(op, x, views.any_axis(builder, x))
    elif op == "swapaxes":
        demand(x.shape and x.shape[0] == x.shape[-1], "it is not square")
        x = builder.call("swapaxes", x, 0, -1)
        x = builder.call("copy", x) if is_needed else x
    elif op:
        x = builder.call("copy", x)
    return x


def _again(builder: Builder, x: Variable) -> Variable:
    """`x` as it is now, since a failed attempt makes all variables anew."""
    return builder.walk.variables[x.name]


def _combined(builder: Builder, x: Variable) -> Any:
    op = builder.pick("add", "multiply", "add", "subtract")
    if builder.one_in(3):
        return builder.write(op, x, plain_scalar(builder, x.dtype))
    other = partner(builder, x, x.shape)
    return builder.write(op, _again(builder, x), other)


def _assigned(builder: Builder, x: Variable) -> Any:
    key = views.window(builder, x)
    shape = x.places[tuple(slice(*k) if isinstance(k, tuple) else k for k in key)].shape
    values = plain_scalar(builder, x.dtype) if builder.one_in(6) else partner(builder, x, shape)
    return builder.write("setitem", _again(builder, x), key, values)


def _assigned_by_indices(builder: Builder, x: Variable) -> Any:
    """`x[indices] = values`, for all rows or some, in order or not."""
    axis = builder.pick(0, 0, views.any_axis(builder, x))
    count = builder.pick(x.shape[axis], x.shape[axis], max(x.shape[axis] // 2, 1), 1)
    values = partner(builder, x, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    if builder.repertoire.allows("arange") and builder.one_in(2):
        indices = builder.call("arange", 0, count, 1, "int64")
    else:
        order = builder.rng.permutation if builder.one_in(2) else np.arange
        indices = builder.input(Slot((count,), "int64", values=order(x.shape[axis])[:count]))
    key = views.along(axis, "indices")
    return builder.write("advanced_setitem", _again(builder, x), key, indices, values=values)


def _by_any_op(builder: Builder, x: Variable) -> Any:
    ops = builder.repertoire.ops_for(x.dtype) if builder.one_in(2) else _SCATTERS.split()
    ops = [op for op in ops if builder.repertoire.allows(op)]
    demand(ops, "there is no op to write with")
    op = builder.pick(*ops)
    in_place = builder.writes and "inplace" in builder.dialect.generator(op).binding.forms
    return views.one_of(builder, apply(builder, op, x, in_place))


def write(builder: Builder, x: Variable) -> Variable:
    if builder.one_in(4):
        x = views.view(builder, x)
    ways = (_combined, _assigned, _combined, _assigned, _assigned_by_indices, _by_any_op)
    return builder.pick(*ways)(builder, x)


def _rearranged(builder: Builder, x: Variable) -> Variable:
    """A tensor in new memory whose elements mostly come from other places of `x`."""
    ways = [op for op in ("flip", "roll") if builder.repertoire.allows(op)]
    if ways and not builder.one_in(3):
        return builder.call(builder.pick(*ways), x, views.any_axis(builder, x))
    return _derived(builder, x, is_needed=True)


def hazard(builder: Builder, x: Variable) -> Variable:
    """A write that is only right if the reads before it have ended, or have made their copy."""
    axis = builder.pick(0, views.any_axis(builder, x))
    kind = builder.pick(*["shift", "combine", "indices"] * 2, "take over", "scale")
    if kind == "shift":
        step = builder.pick(1, 1, max(x.shape[axis] // 2, 1))
        source, target = [(None, -step, None), (step, None, None)][:: builder.pick(1, 1, -1)]
        part = builder.call("getitem", x, views.along(axis, source))
        values = builder.call("copy", part) if builder.one_in(2) else _rearranged(builder, part)
        return builder.write("setitem", x, views.along(axis, target), values)
    if kind == "combine":
        return builder.write(builder.pick("add", "subtract"), x, _rearranged(builder, x))
    if kind == "indices":
        return _assigned_by_indices(builder, x)
    if kind == "scale":
        return builder.write(builder.pick("multiply", "add"), x, builder.pick(2, 3))
    key = views.along(axis, builder.pick((0, None, None), views.WHOLE, (1, None, None)))
    return builder.write("setitem", builder.like(x), key, builder.call("getitem", x, key))
