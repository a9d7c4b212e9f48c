"""Giving any op of the catalogue an operand, with its other arguments from its own strategy."""

from __future__ import annotations

import math
from typing import Any

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tensorfuzz.model.case import leaves, substitute
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.dialect import demand
from tensorfuzz.programs.memory import Variable
from tensorfuzz_strategies.domains import ANY, contains, integer_limits
from tensorfuzz_strategies.numerics import FLOATING, INTEGER, Shape, cast
from tensorfuzz_strategies.shapes import LIMITS, Broadcast, broadcastable_to

# Numbers that rewrites look for, and others like them.
_FLOATS, _INTEGERS = (2.0, 0.5, 1.0, 0.0, -1.0, 3.0, 0.1, -2.5), (2, 1, 0, 3, -1)


def plain_scalar(builder: Builder, dtype: str) -> float | int:
    if dtype in FLOATING:
        return builder.pick(*_FLOATS)
    return builder.pick(*_INTEGERS[: 4 if dtype.startswith("u") else 5])


def arguments_for(builder: Builder, op: str, dtype: str, shape: Shape) -> Args:
    """An op's own arguments, but with `shape` for the first shape that its strategy draws."""
    waiting = True

    def draw(strategy: st.SearchStrategy[Any], label: object = None) -> Any:
        nonlocal waiting
        limits = LIMITS.get(strategy) if waiting else None
        if limits is None or limits.min_dims is None:
            return builder.draw(strategy)
        waiting = False
        # Ops that are defined for any rank usually draw up to four dims.
        most_dims = 8 if limits.max_dims == 4 else limits.max_dims or 0
        sides_fit = all(limits.min_side <= side <= (limits.max_side or side) for side in shape)
        if not (sides_fit and limits.min_dims <= len(shape) <= most_dims):
            return builder.draw(strategy)
        if not limits.inputs:
            return shape
        narrower = broadcastable_to(shape, min_dims=limits.min_dims)
        others = (builder.draw(narrower) for _ in range(limits.inputs - 1))
        return Broadcast((shape, *others), shape)

    spec = builder.dialect.generator(op).spec
    args = spec.arguments(draw, dtype)  # type: ignore[arg-type]
    # The op's own scalars are hostile, and would leave little for later statements to work on.
    for name in ("x", "y") if spec.elementwise and dtype != "bool" else ():
        if isinstance(args.get(name), int | float) and not builder.one_in(6):
            args[name] = plain_scalar(builder, dtype)
    return args


def _allows_a_boolean(slot: Slot) -> bool:
    try:
        integer_limits(slot.domain, "bool")
    except InvalidArgument:
        return False
    return True


def fits(builder: Builder, slot: Slot, variable: Variable) -> bool:
    if (slot.shape, slot.dtype) != (variable.shape, variable.dtype) or slot.values is not None:
        return False
    values = cast(builder.walk.values[variable.name], slot.dtype)
    is_data = slot.dtype in FLOATING or slot.domain == ANY
    return (is_data or variable.storage.is_exact) and contains(slot.domain, values, slot.dtype)


def apply(builder: Builder, op: str, operand: Variable, in_place: bool = False) -> Any:
    """Adds a call of `op` that reads `operand`, and gives its result or results."""
    args = arguments_for(builder, op, operand.dtype, operand.shape)
    slots = leaves(args, Slot)
    booleans = (s for s in slots.values() if s.dtype == "bool" and s.domain.transform is None)
    demand(all(map(_allows_a_boolean, booleans)), "its domain holds no value of this dtype")
    bound: dict[str, Variable] = {}
    places = [path for path, slot in slots.items() if fits(builder, slot, operand)]
    if in_place:
        demand(places[:1] == list(slots)[:1] and places, "the operand cannot be its target")
    if places:
        bound[places[0] if in_place else builder.pick(places[0], *places)] = operand
    elif slots:
        path = next((p for p, slot in slots.items() if slot.dtype == operand.dtype), None)
        demand(path is not None, "it takes no tensor of this dtype")
        bound[str(path)] = _adapted(builder, operand, slots[str(path)])
    for path, slot in slots.items():
        if path not in bound:
            bound[path] = _supplied(builder, slot)
    domains = {p: slot.domain if slot.values is None else slot.values for p, slot in slots.items()}
    return builder.add(op, substitute(args, bound), domains, in_place)


def _adapted(builder: Builder, operand: Variable, slot: Slot) -> Variable:
    """A tensor for a slot that `operand` does not fit: made from it, or else from a new input."""
    name = operand.name
    with builder.attempt():
        demand(slot.values is None, "its values are given")
        if operand.shape != slot.shape:
            size = math.prod(slot.shape)
            demand(size <= operand.places.size, "the operand is too small")
            if size < operand.places.size:
                operand = builder.call("reshape", operand, (-1,))
                operand = builder.call("getitem", operand, ((None, size, None),))
            operand = builder.call("reshape", operand, slot.shape)
        if not fits(builder, slot, operand):
            operand = builder.call(builder.pick("abs", "sigmoid", "exp", "tanh"), operand)
        demand(fits(builder, slot, operand), "its values do not fit")
        return operand
    is_new = builder.walk.variables[name].storage.is_input
    name = builder.input(slot).name
    with builder.attempt():
        demand(not is_new, "the program starts here")
        made = builder.call(builder.pick("copy", "negative", "relu"), builder.walk.variables[name])
        demand(fits(builder, slot, made), "its values do not fit")
        return made
    return builder.walk.variables[name]


def _supplied(builder: Builder, slot: Slot) -> Variable:
    """A tensor that is there already, indices that the program computes, or a new input."""
    present = [variable for variable in builder.variables if fits(builder, slot, variable)]
    if present and builder.one_in(2):
        return builder.pick(*reversed(present))
    if slot.dtype in INTEGER and len(slot.shape) == 1 and builder.one_in(2):
        with builder.attempt():
            counted: Variable = builder.call("arange", 0, slot.shape[0], 1, slot.dtype)
            demand(fits(builder, slot, counted), "it does not count from 0")
            return counted
    return builder.input(slot)
