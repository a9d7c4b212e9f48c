"""What models ask of a tensor itself: views of its memory, filling it, and new tensors like it."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import MISMATCH, NEGATIVE_SIZE
from tensorfuzz.ops.catalogue import define, derive, op
from tensorfuzz.ops.drawing import pick, rarely, small_shape, spoiled
from tensorfuzz.ops.families.creation import no_values
from tensorfuzz.ops.families.manipulation import moves
from tensorfuzz.ops.layers import ORDINARY, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import ALL, COMPLEX, as_real
from tensorfuzz_strategies.shapes import shapes
from tensorfuzz_strategies.tensors import scalars

# Unlike reshape it never copies, so whether a call is valid depends on the layout.
derive("view", "reshape", strided=False)


@moves("contiguous", lambda x: x.copy())
def _tensor(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(draw(shapes()), dtype)}


def _as_pairs(x: Any) -> Any:
    require(x.dtype.kind == "c", "complex numbers")
    return as_real(x)


def _from_pairs(x: Any) -> Any:
    require(x.shape[-1:] == (2,), "pairs along the last dim")
    return x[..., 0] + 1j * x[..., 1]


define("view_as_real", _as_pairs, _tensor, dtypes=COMPLEX, returns="real", exact=True)


@op(
    "view_as_complex",
    _from_pairs,
    dtypes=("float32", "float64"),
    returns="complex",
    exact=True,
    # The two parts of a number must be neighbours in memory.
    strided=False,
    invalid={MISMATCH: lambda draw, dtype: {"x": Slot((2, pick(draw, 3, 1, 4)), dtype)}},
)
def _pairs(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot((*draw(shapes(max_dims=3)), 2), dtype, ORDINARY)}


def _filled(x: Any, value: Any) -> Any:
    require(np.ndim(value) == 0, "one value")
    result = x.flatten()
    result[:] = value
    return result.reshape(x.shape)


@moves("fill", _filled)
def _fill(draw: st.DrawFn, dtype: str) -> Args:
    x = Slot(draw(shapes()), dtype)
    is_tensor = pick(draw, False, True)
    value = Slot((), dtype) if is_tensor else draw(scalars(dtype, out_of_range=False))
    return {"x": x, "value": value}


def _with_diagonal(x: Any, value: Any, wrap: bool) -> Any:
    """With `wrap`, the diagonal of a tall matrix starts again after one row that it skips."""
    require(x.ndim == 2 or (x.ndim > 2 and len(set(x.shape)) == 1), "a matrix or a cube")
    chosen = np.zeros(x.shape, bool)
    np.fill_diagonal(chosen, True, wrap)
    result = x.copy()
    result[chosen] = value
    return result


@moves("fill_diagonal", _with_diagonal)
def _fill_diagonal(draw: st.DrawFn, dtype: str) -> Args:
    shape = small_shape(draw, 2, 2, min_side=1)
    return {
        "x": Slot((min(shape[0], 5),) * 3 if rarely(draw) else shape, dtype),
        "value": draw(scalars(dtype, out_of_range=False)),
        "wrap": rarely(draw),
    }


def _new(name: str, constant: int | None, **traits: Any) -> None:
    """`x` gives only its dtype and its device. Without a `constant`, the call has a value."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        x = Slot(small_shape(draw), dtype)
        other = pick(draw, "float64", "int32", "float32", "bool") if rarely(draw) else None
        args = {"x": x, "shape": draw(shapes()), "dtype": other}
        if constant is None:
            return args | {"value": draw(scalars(other or dtype, out_of_range=False))}
        return args

    def reference(x: Any, shape: Any, dtype: str | None, value: Any = constant) -> Any:
        return np.full(shape, value)

    negative = spoiled(arguments, lambda *_: {"shape": (2, -3)})
    traits |= {"dtypes": ALL, "exact": True, "differentiable": False}
    define(name, reference, arguments, invalid={NEGATIVE_SIZE: negative}, **traits)


_new("new_zeros", 0)
_new("new_ones", 1)
_new("new_full", None)
_new("new_empty", 0, observe=no_values)
