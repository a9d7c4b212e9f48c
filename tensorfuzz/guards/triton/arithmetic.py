"""Repairs to Triton's interpreter, whose arithmetic treats bfloat16 and float8 as integers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.guards.triton.patching import Patches

# By Triton's name, the floats that NumPy lacks.
SMALL_FLOATS = {"bf16": "bfloat16", "fp8e4nv": "float8_e4m3fn", "fp8e5": "float8_e5m2"}


@functools.cache
def _small_float(name: str) -> Any:
    import ml_dtypes

    return getattr(ml_dtypes, SMALL_FLOATS[name])


def _is_small(dtype: Any) -> bool:
    return dtype.scalar.name in SMALL_FLOATS


def widened(handle: Any) -> Any:
    """A value in float32 if it is a small float, and otherwise as it is."""
    import triton.language as tl

    if not (hasattr(handle, "attr") and _is_small(handle.dtype)):
        return handle
    values = handle.data.view(_small_float(handle.dtype.scalar.name))
    return type(handle)(values.astype(np.float32), tl.float32)


def rounded_to(dtype: Any, values: np.ndarray) -> Any:
    from triton.runtime import interpreter

    stored = interpreter._get_np_dtype(dtype.scalar)
    if _is_small(dtype):
        import ml_dtypes

        small = _small_float(dtype.scalar.name)
        if stored.itemsize == 1:
            # A GPU's conversions to float8 saturate.
            largest = float(ml_dtypes.finfo(small).max)
            values = np.clip(values, -largest, largest)
        values = np.asarray(values, np.float32).astype(small).view(stored)
    return interpreter.TensorHandle(np.asarray(values, stored), dtype.scalar)


def _in_float32(operation: Callable[..., Any], *operands: Any) -> Any:
    """The result is rounded to the dtype of the last tensor, unless it is a comparison's."""
    dtypes = [operand.dtype for operand in operands if hasattr(operand, "attr")]
    if not any(map(_is_small, dtypes)):
        return operation(*operands)
    result = operation(*map(widened, operands))
    return result if result.data.dtype == bool else rounded_to(dtypes[-1], result.data)


def _cast(cast: Callable[..., Any], source: Any, dtype: Any) -> Any:
    source = widened(source)
    return rounded_to(dtype, source.data) if _is_small(dtype) else cast(source, dtype)


def _cast_rounding(cast: Callable[..., Any], source: Any, dtype: Any, mode: Any) -> Any:
    names = {source.dtype.scalar.name, dtype.scalar.name}
    if "RTZ" in str(mode) or not names <= {*SMALL_FLOATS, "fp16", "fp32", "fp64"}:
        return cast(source, dtype, mode)
    return rounded_to(dtype, widened(source).data)


def _tree_sum(values: np.ndarray, axis: int | None, dtype: Any) -> np.ndarray:
    """A GPU rounds each partial sum of a half-precision block. Blocks have 2**n elements."""
    values = values.ravel() if axis is None else np.moveaxis(values, axis, 0)
    while len(values) > 1:
        half = len(values) // 2
        values = widened(rounded_to(dtype, values[:half] + values[half:])).data
    return values[0]


def _reduce(apply: Callable[..., Any], operation: Any, inputs: tuple) -> Any:
    """A reduction or a scan. Those with a function of the user's own go through its operators."""
    import triton.language as tl

    x, name = inputs[0], getattr(operation.combine_fn.fn, "__name__", "")
    is_standard = operation.combine_fn.fn.__module__ == tl.standard.__name__
    if not (is_standard and (_is_small(x.dtype) or x.dtype == tl.float16)):
        return apply(operation, inputs)
    values = widened(x.handle).data.astype(np.float32)
    results = apply(operation, (operation.to_tensor(values, tl.float32), *inputs[1:]))
    first, *others = results if isinstance(results, tuple | list) else [results]
    found = first.handle.data
    if name == "_sum_combine" and hasattr(operation, "keep_dims"):
        found = np.reshape(_tree_sum(values, operation.axis, x.dtype), found.shape)
    kind = tl.block_type(x.dtype, first.type.shape) if first.type.is_block() else x.dtype
    return [tl.tensor(rounded_to(x.dtype, found), kind), *others]


def _atomic(
    update: Callable[..., Any], kind: Any, pointers: Any, value: Any, mask: Any, *rest: Any
) -> Any:
    if not (_is_small(value.dtype) and "FADD" in str(kind)):
        return update(kind, pointers, value, mask, *rest)
    from triton._C.libtriton import interpreter as memory

    addresses, added = pointers.data.ravel(), widened(value).data.ravel()
    old = np.zeros(addresses.shape, value.data.dtype)
    lanes = np.flatnonzero(np.broadcast_to(mask.data, pointers.data.shape))
    # Lanes that share an address take turns.
    while len(lanes):
        now = lanes[np.unique(addresses[lanes], return_index=True)[1]]
        live = np.ones(len(now), bool)
        old[now] = memory.load(addresses[now], live, old[now], old.dtype)
        total = widened(type(value)(old[now], value.dtype)).data + added[now]
        memory.store(addresses[now], rounded_to(value.dtype, total).data, live)
        lanes = np.setdiff1d(lanes, now)
    return type(value)(old.reshape(pointers.data.shape), value.dtype.scalar)


def repair_arithmetic(patches: Patches) -> None:
    import triton.language as tl
    from triton.runtime import interpreter

    builder = interpreter.interpreter_builder
    for name in ("binary_op", "unary_op", "ternary_op", "create_fma", "create_dot"):
        patches.wrap(builder, name, _in_float32)
    patches.wrap(builder, "cast_impl", _cast)
    patches.wrap(builder, "create_fp_to_fp", _cast_rounding)
    patches.wrap(builder, "create_atomic_rmw", _atomic)
    patches.put(builder, "get_bf16", lambda value: rounded_to(tl.bfloat16, np.array([value])))
    for operations in (interpreter.ReduceOps, interpreter.ScanOps):
        patches.wrap(operations, "apply_impl", _reduce)
