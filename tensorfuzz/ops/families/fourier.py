"""Discrete Fourier transforms."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import resized
from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.layers import FLAGS, ORDINARY, SELDOM
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.numerics import COMPLEX, NUMERIC
from tensorfuzz_strategies.shapes import axes, axis_tuples, shapes, sides

_REAL = ("float32", "float64")
_SIGNALS = shapes(min_dims=1, max_dims=3, min_side=1, max_side=1025)
_NORMS = st.sampled_from(["backward", "backward", "backward", "ortho", "forward"])
_LENGTHS = st.sampled_from([2, 1, 3, 4, 5, 7, 8, 13, 16])


def _transform(name: str, dtypes: tuple[str, ...], returns: str) -> None:
    """A NaN or an infinity spreads as each algorithm likes, so the values are ordinary."""
    several = name.endswith("n")

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(_SIGNALS)
        if several:
            chosen = draw(axis_tuples(len(shape))) if draw(FLAGS) else None
        else:
            chosen = (draw(axes(len(shape))),)
        last = chosen[-1] if chosen else -1
        # Half a spectrum of one element stands for no signal, unless a length is given.
        if returns == "real" and shape[last] == 1:
            shape = resized(shape, last, 2)
        batch = set(range(len(shape))) - {axis % len(shape) for axis in chosen or ()}
        if chosen and batch and draw(SELDOM):
            shape = resized(shape, min(batch), 0)
        lengths = tuple(draw(_LENGTHS) for _ in chosen) if chosen and draw(FLAGS) else None
        args: Args = {"x": Slot(shape, dtype, ORDINARY)}
        if several:
            args |= {"s": lengths, "axes": chosen}
        else:
            args |= {"n": lengths and lengths[0], "axis": last}
        return args | {"norm": draw(_NORMS)}

    def call(length: int | None, axis: int, dtype: str) -> Args:
        lengths = None if length is None else (length,)
        where = {"s": lengths, "axes": (axis,)} if several else {"n": length, "axis": axis}
        return {"x": Slot((2, 4), dtype, ORDINARY), **where, "norm": "backward"}

    define(
        name,
        lambda x, **options: getattr(np.fft, name)(x, **options),
        arguments,
        dtypes=dtypes,
        returns=returns,
        normwise=True,
        invalid={
            "a negative size": lambda draw, dtype: call(-3, -1, dtype),
            "a length of 0": lambda draw, dtype: call(0, -1, dtype),
            "an axis out of range": lambda draw, dtype: call(None, 2, dtype),
        },
    )


for _name in ("fft", "ifft", "fftn", "ifftn"):
    _transform(_name, COMPLEX + _REAL, "complex")
for _name in ("rfft", "rfftn", "ihfft"):
    _transform(_name, _REAL, "complex")
for _name in ("irfft", "irfftn", "hfft"):
    _transform(_name, COMPLEX, "real")


def _shift(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2) | shapes(min_dims=1))
    return {"x": Slot(shape, dtype), "axes": draw(st.none() | axis_tuples(len(shape)))}


def _axes_differ(a: Any) -> bool:
    return len({axis % a.x.ndim for axis in a.axes or ()}) == len(a.axes or ())


def _frequencies(draw: st.DrawFn, dtype: str) -> Args:
    return {
        "n": draw(sides(min_side=1, max_side=1025)),
        "d": draw(st.sampled_from([1.0, 0.5, 0.1, 3.0, -2.0, 1e-3])),
        "dtype": dtype if draw(SELDOM) else None,
    }


def _without_dtype(function: Any) -> Any:
    return lambda n, d, dtype: function(n, d)


for _name in ("fftshift", "ifftshift"):
    define(_name, getattr(np.fft, _name), _shift, dtypes=NUMERIC, exact=True, defined=_axes_differ)
for _name in ("fftfreq", "rfftfreq"):
    define(
        _name,
        _without_dtype(getattr(np.fft, _name)),
        _frequencies,
        dtypes=_REAL,
        returns="default_float",
        exact=True,
        ulps=4,
        differentiable=False,
        invalid={"a negative size": lambda draw, dtype: {"n": -4, "d": 1.0, "dtype": None}},
    )
