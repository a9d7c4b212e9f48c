"""One-line definitions of elementwise ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from hypothesis import strategies as st
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import INEXACT
from tensorfuzz_strategies.shapes import broadcast_shapes, shapes
from tensorfuzz_strategies.tensors import scalars

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.spec import Args, Slot

Attributes = Mapping[str, st.SearchStrategy[Any]]
_SCALAR_SIDES = st.sampled_from([None] * 5 + ["y", "y", "x"])


def at_least(low: float) -> Domain:
    return Domain(min=low)


def between(low: float, high: float) -> Domain:
    return Domain(min=low, max=high)


def flat(at: Any, x: Any, **_: Any) -> Any:
    """The branch of a step function."""
    return 0 * x


def unary(
    name: str,
    reference: Callable[..., Any],
    *,
    domain: Domain = ANY,
    prefer: Domain | None = None,
    attributes: Attributes | None = None,
    **traits: Any,
) -> None:
    """`name(x, **attributes)`."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        drawn = {key: draw(strategy) for key, strategy in (attributes or {}).items()}
        return {"x": Slot(draw(shapes()), dtype, domain, prefer), **drawn}

    define(name, lambda x, **rest: reference(x, **rest), arguments, elementwise=True, **traits)


def unbroadcastable(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(max_dims=2, min_side=1, max_side=5))
    side, other = draw(
        st.lists(st.sampled_from([2, 3, 0, 4, 8]), min_size=2, max_size=2, unique=True)
    )
    positive = Domain(min=1, max=4)
    return {"x": Slot((*shape, side), dtype, positive), "y": Slot((other,), dtype, positive)}


def binary(
    name: str,
    reference: Callable[..., Any],
    *,
    domains: tuple[Domain, Domain] = (ANY, ANY),
    integer_domains: tuple[Domain, Domain] | None = None,
    prefer: tuple[Domain | None, Domain | None] = (None, None),
    with_scalars: bool = True,
    **traits: Any,
) -> None:
    """`name(x, y)`, with broadcasting, and with a Python scalar on either side."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        valid = domains if dtype in INEXACT else integer_domains or domains
        scalar = draw(_SCALAR_SIDES) if with_scalars else None
        pair = [draw(shapes())] * 2 if scalar else draw(broadcast_shapes(2)).input_shapes
        return {
            key: draw(scalars(dtype, domain=domain))
            if key == scalar
            else Slot(shape, dtype, domain, preferred)
            for key, shape, domain, preferred in zip("xy", pair, valid, prefer)
        }

    traits.setdefault("invalid", {"shapes that do not broadcast": unbroadcastable})
    define(name, lambda x, y: reference(x, y), arguments, elementwise=True, **traits)
