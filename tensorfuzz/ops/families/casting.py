"""Conversions between dtypes, asked for or implied by mixing them."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import promoted
from tensorfuzz.model.limit import Limit, overflow
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, rarely
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import (
    ALL,
    BOOL,
    COMPLEX,
    HALF,
    INEXACT,
    INTEGER,
    cast,
    float_info,
    integer_range,
    widen,
)
from tensorfuzz_strategies.shapes import broadcast_shapes, shapes


def _converted(x: Any, dtype: str) -> Any:
    if dtype in COMPLEX:
        return x.astype(complex)
    return x != 0 if dtype == "bool" else x


def _is_defined(a: Any) -> Any:
    """No NaN or value out of range becomes an integer, and no imaginary part is dropped."""
    if a.x.dtype.kind == "c":
        return a.dtype in COMPLEX + BOOL
    if a.dtype not in INTEGER or a.x.dtype.kind == "b":
        return True
    (low, high), x = integer_range(a.dtype), widen(a.x)
    return (low <= x) & (x < high + 1)


def _is_one_step(dtype: str, evidence: Any) -> bool:
    info = float_info(dtype)
    step = max(info.eps * np.abs(evidence.expected), info.smallest)
    return bool(np.abs(evidence.got - evidence.expected) <= step)


def _rounds_twice(a: Any) -> Any:
    """Whether a value's float32 neighbour lies between two half-precision ones."""
    if a.dtype not in HALF or a.x.dtype.kind == "c":
        return False
    single = cast(a.x, "float32")
    below, above = (
        cast(np.nextafter(single, end, dtype=np.float32), a.dtype) for end in (-np.inf, np.inf)
    )
    return (below != above) & (single.astype(float) != a.x.astype(float)) & np.isfinite(single)


_ROUNDING_TWICE = Limit(
    "rounding twice, by way of float32",
    _rounds_twice,
    lambda a, mismatch: overflow(a, mismatch) or _is_one_step(a.dtype, mismatch.evidence),
)


@op("astype", _converted, dtypes=ALL, exact=True, defined=_is_defined, limits=(_ROUNDING_TWICE,))
def _astype(draw: st.DrawFn, dtype: str) -> Args:
    target = pick(draw, dtype, *(COMPLEX + BOOL if dtype in COMPLEX else ALL))
    domain = ANY
    if target in INTEGER and dtype != "bool":
        low, high = integer_range(target)
        domain = Domain(min=low, max=high + 1, exclude_max=True, edges=False)
    return {"x": Slot(draw(shapes()), dtype, domain), "dtype": target}


# Every dtype holds these exactly, so the result does not depend on when they are converted.
_SMALL = Domain(min=-127, max=127)


def _mixed(draw: st.DrawFn, dtype: str) -> Args:
    other = pick(draw, dtype, *(name for name in ALL if name != dtype))
    pair = (dtype, other)
    inexact = dtype != other and any(name in (*INEXACT, "uint64") for name in pair)
    drawn = draw(broadcast_shapes(2, max_side=65)).input_shapes
    return {
        key: Slot(shape, name, _SMALL if inexact and name in INTEGER else ANY)
        for key, shape, name in zip("xy", drawn, pair)
    }


def _mixed_arithmetic(x: Any, y: Any, operation: str) -> Any:
    return {"add": np.add, "multiply": np.multiply}[operation](x, y)


@op("type_promotion", _mixed_arithmetic, dtypes=ALL, returns=promoted, elementwise=True)
def _type_promotion(draw: st.DrawFn, dtype: str) -> Args:
    args = _mixed(draw, dtype)
    if rarely(draw):
        domain = _SMALL if dtype in INTEGER else ANY
        args = {"x": Slot(args["x"].shape, dtype, domain), "y": pick(draw, 2.5, 3)}
    return args | {"operation": pick(draw, "add", "multiply")}


@op("result_type", lambda x, y: np.zeros(()), dtypes=ALL, exact=True, differentiable=False, cost=12)
def _result_type(draw: st.DrawFn, dtype: str) -> Args:
    """Bindings return a 0-d zero of the dtype that the framework names."""
    return {"x": Slot((1,), dtype), "y": Slot((1,), pick(draw, dtype, *ALL))}
