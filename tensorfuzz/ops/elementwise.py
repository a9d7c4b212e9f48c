"""One-line definitions of elementwise ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.shapes import broadcast_shapes, shapes
from tensorfuzz_strategies.tensors import scalars

# The values that each attribute may take, the plainest first.
Attributes: TypeAlias = Mapping[str, tuple[Any, ...]]
# One domain for each operand, or a function from the dtype to those.
Domains: TypeAlias = tuple[Domain | None, ...] | Callable[[str], tuple[Domain | None, ...]]

POSITIVE = Domain(min=0, exclude_min=True)
ORDINARY = Domain(edges=False)
_SCALAR_SIDES = st.sampled_from([None] * 5 + ["y", "y", "x"])
_CLASHING_SIDES = st.lists(st.sampled_from([2, 3, 0, 4, 8]), min_size=2, max_size=2, unique=True)


def at_least(low: float) -> Domain:
    return Domain(min=low)


def between(low: float, high: float) -> Domain:
    return Domain(min=low, max=high)


def is_integral(*operands: Any) -> bool:
    """Whether a reference's operands are all integers or booleans."""
    return np.result_type(*operands).kind in "biu"


def tensor_dtype(*operands: Any) -> np.dtype[Any]:
    """The dtype of the operands that are not Python scalars."""
    return next(operand.dtype for operand in operands if hasattr(operand, "dtype"))


def unbroadcastable(valid: Arguments) -> dict[str, Arguments]:
    """The `invalid` calls of an op with the operands x and y: their last sides clash."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(shapes(max_dims=2, min_side=1, max_side=5))
        side, other = draw(_CLASHING_SIDES)
        sizes = {"x": (*shape, side), "y": (other,)}
        return {
            key: Slot(sizes.get(key, ()), getattr(value, "dtype", dtype), between(1, 4))
            if key in sizes or isinstance(value, Slot)
            else value
            for key, value in valid(draw, dtype).items()
        }

    return {"shapes that do not broadcast": arguments}


def elementwise(
    name: str,
    reference: Callable[..., Any],
    operands: tuple[str, ...],
    *,
    domains: Domains = (None,) * 3,
    prefer: Domains = (None,) * 3,
    attributes: Attributes | Callable[[str], Attributes] | None = None,
    with_scalars: bool = False,
    with_dtype: bool = False,
    **traits: Any,
) -> None:
    """`name(*operands, **attributes)`, with broadcasting.

    `with_scalars` lets x or y be a Python scalar. `with_dtype` adds the operands' dtype as an
    attribute, for a reference that depends on it.
    """
    count = len(operands)

    @cache
    def choices(dtype: str) -> dict[str, st.SearchStrategy[Any]]:
        table = attributes(dtype) if callable(attributes) else attributes or {}
        return {key: st.sampled_from(values) for key, values in table.items()}

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        valid, usual = (some(dtype) if callable(some) else some for some in (domains, prefer))
        scalar = draw(_SCALAR_SIDES) if with_scalars else None
        if scalar or count == 1:
            sizes = (draw(shapes()),) * count
        else:
            sizes = draw(broadcast_shapes(count)).input_shapes
        args: Args = {
            key: draw(scalars(dtype, domain=domain or ANY))
            if key == scalar
            else Slot(shape, dtype, domain or ANY, preferred)
            for key, shape, domain, preferred in zip(operands, sizes, valid, usual)
        }
        args |= {key: draw(strategy) for key, strategy in choices(dtype).items()}
        return args | {"dtype": dtype} if with_dtype else args

    def by_name(**args: Any) -> Any:
        # NumPy's ufuncs take their operands only by position.
        return reference(*[args.pop(key) for key in operands], **args)

    if with_dtype:
        traits["defined"] = lambda a: a.x.dtype.name == a.dtype
    if count > 1:
        traits.setdefault("invalid", unbroadcastable(arguments))
    define(name, by_name, arguments, elementwise=True, **traits)


def unary(
    name: str,
    reference: Callable[..., Any],
    *,
    domain: Domain = ANY,
    prefer: Domain | None = None,
    **traits: Any,
) -> None:
    """`name(x, **attributes)`."""
    elementwise(name, reference, ("x",), domains=(domain,), prefer=(prefer,), **traits)


def binary(
    name: str, reference: Callable[..., Any], *, with_scalars: bool = True, **traits: Any
) -> None:
    """`name(x, y, **attributes)`, with a Python scalar on either side."""
    elementwise(name, reference, ("x", "y"), with_scalars=with_scalars, **traits)
