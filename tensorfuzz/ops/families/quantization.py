"""Affine quantisation to 8 bits, for a whole tensor or by channel, and scaled float8 products."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick, shape_and_axis
from tensorfuzz.ops.formulas import computed, held, rounding_of, untraced, uses
from tensorfuzz.ops.layers import FLAGS, ORDINARY, optional, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import (
    FLOAT8,
    Array,
    cast,
    dtype_name,
    float_info,
    integer_range,
    widen,
)

_BYTES = ("int8", "uint8")
_SCALES = Domain(min=2.0**-12, max=2.0**6, edges=False)
_STEERING = ("scale", "zero_point")


def _parameters(draw: st.DrawFn, dtype: str, low: int, high: int) -> Args:
    """A scale and a zero point for the whole tensor, or for each slice along `axis`."""
    shape, axis = shape_and_axis(draw, least=1)
    by_channel = draw(FLAGS)
    each = (shape[axis],) if by_channel else ()
    return {
        "x": Slot(shape, dtype),
        "scale": Slot(each, "float32", _SCALES, Domain(min=2.0**-8, max=0.25, edges=False)),
        "zero_point": Slot(each, "int32", Domain(min=low, max=high)),
        "axis": axis % len(shape) if by_channel else None,
    }


def _spread(x: Any, scale: Any, zero_point: Any, axis: int | None) -> tuple[Any, Any]:
    each = () if axis is None else (x.shape[axis],)
    require(scale.shape == zero_point.shape == each, "parameters for the tensor or its channels")
    shape = () if axis is None else resized((1,) * x.ndim, axis, *each)
    return scale.reshape(shape), zero_point.reshape(shape)


def _levels(x: Any, scale: Any, zero_point: Any) -> Any:
    """A kernel may add the zero point first, so that a tie can go either way."""
    return np.rint(untraced(x / scale + zero_point))


def _is_defined(a: Any, low: int, high: int) -> bool:
    """No NaN becomes an integer."""
    is_level = (low <= a.zero_point) & (a.zero_point <= high)
    return bool(a.scale.dtype == np.float32 and is_level.all() and (a.x == a.x).all())


def _quantize(x: Any, dtype: str, **parameters: Any) -> Any:
    return np.clip(_levels(x, *_spread(x, **parameters)), *integer_range(dtype)).astype(int)


@op(
    "quantize",
    _quantize,
    dtypes=("float32",),
    auxiliary=_STEERING,
    differentiable=False,
    defined=lambda a: a.dtype in _BYTES and _is_defined(a, *integer_range(a.dtype)),
)
def _to_bytes(draw: st.DrawFn, dtype: str) -> Args:
    target = pick(draw, *_BYTES)
    return _parameters(draw, dtype, *integer_range(target)) | {"dtype": target}


def _dequantize(x: Any, **parameters: Any) -> Any:
    scale, zero_point = _spread(x, **parameters)
    return (x - zero_point) * scale


def _holds_bytes(a: Any) -> bool:
    dtype = dtype_name(a.x.dtype)
    return dtype in _BYTES and _is_defined(a, *integer_range(dtype))


@op(
    "dequantize",
    _dequantize,
    dtypes=_BYTES,
    returns="float32",
    auxiliary=_STEERING,
    differentiable=False,
    defined=_holds_bytes,
)
def _from_bytes(draw: st.DrawFn, dtype: str) -> Args:
    return _parameters(draw, dtype, *integer_range(dtype))


def _fake_quantize(x: Any, low: int, high: int, **parameters: Any) -> Any:
    """The gradient passes straight through, wherever the level is not clipped."""
    scale, zero_point = _spread(x, **parameters)
    levels = _levels(x, scale, zero_point)
    through = np.where((low <= levels) & (levels <= high), x - held(x), 0)
    result = (np.clip(levels, low, high) - zero_point) * scale + through
    if uses("steps from an end of the range"):
        return result + rounding_of(lambda: computed(untraced(scale) * (high - low)))
    return result


@op(
    "fake_quantize",
    _fake_quantize,
    auxiliary=_STEERING,
    defined=lambda a: _is_defined(a, a.low, a.high),
)
def _round_trip(draw: st.DrawFn, dtype: str) -> Args:
    low, high = pick(draw, (-128, 127), (0, 255), (-127, 127), (0, 15), (-8, 7))
    return _parameters(draw, dtype, low, high) | {"low": low, "high": high}


def _in_format(name: str, values: Array) -> Array:
    largest = float_info(name).max
    return widen(cast(np.clip(values, -largest, largest), name)) + 0.0


_FORMATS = {name: Domain(edges=False, transform=partial(_in_format, name)) for name in FLOAT8}


def _scaled_mm(x: Any, y: Any, x_scale: Any, y_scale: Any, bias: Any, **_: Any) -> Any:
    require(x.ndim == y.ndim == 2 and x.size and y.size, "two matrices")
    rows, columns = (len(x), 1), (1, y.shape[1])
    require((x_scale.shape, y_scale.shape) in (((), ()), (rows, columns)), "scales that fit")
    require(bias is None or bias.shape == y.shape[1:], "a bias for each column")
    product = (x * x_scale) @ (y * y_scale)
    return product if bias is None else product + bias


def _holds_float8(a: Any) -> bool:
    """The binding's casts to float8 round nothing, and the other tensors have their dtypes."""
    pairs = ((a.x, a.x_format), (a.y, a.y_format))
    return (
        all(np.array_equal(_in_format(name, widen(x)), widen(x)) for x, name in pairs)
        and a.x_scale.dtype == a.y_scale.dtype == np.float32
        and (a.bias is None or a.bias.dtype == a.x.dtype)
    )


@op(
    "scaled_mm",
    _scaled_mm,
    dtypes=("float32", "float16", "bfloat16"),
    auxiliary=("x_scale", "y_scale"),
    differentiable=False,
    defined=_holds_float8,
)
def _float8_matrices(draw: st.DrawFn, dtype: str) -> Args:
    """The matrices have the result's dtype, and values that their float8 formats hold exactly."""
    rows, inner, columns = pick(draw, 1, 2, 3, 17), *(pick(draw, 16, 32, 1, 5, 48) for _ in "kn")
    x_format, y_format, by_row = pick(draw, *FLOAT8), pick(draw, *FLOAT8), draw(FLAGS)
    return {
        "x": Slot((rows, inner), dtype, _FORMATS[x_format]),
        "y": Slot((inner, columns), dtype, _FORMATS[y_format]),
        "x_scale": Slot((rows, 1) if by_row else (), "float32", _SCALES),
        "y_scale": Slot((1, columns) if by_row else (), "float32", _SCALES),
        "bias": optional(draw, Slot((columns,), dtype, ORDINARY)),
        "x_format": x_format,
        "y_format": y_format,
    }
