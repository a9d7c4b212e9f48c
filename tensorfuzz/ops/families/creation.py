"""New tensors, with each framework's default dtypes, and constant initialisers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import NEGATIVE_SIZE
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.drawing import pick, rarely, small_shape, spoiled
from tensorfuzz.ops.formulas import computed
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import ALL, FLOATING, INEXACT, NUMERIC, REAL, SIGNED, Shape
from tensorfuzz_strategies.shapes import shapes, sides
from tensorfuzz_strategies.tensors import scalars

ZERO_STEP = "a step of 0"
_CONSTANT: dict[str, Any] = {"exact": True, "differentiable": False}
_DEFAULTS = {bool: "bool", int: "default_int", float: "default_float"}


def _or_default(draw: st.DrawFn, dtype: str) -> str | None:
    """The `dtype` attribute. None asks for the framework's default."""
    return pick(draw, dtype, dtype, None) if dtype in ("float32", "int32", "bool") else dtype


def _negative(arguments: Arguments, name: str, value: Any) -> dict[str, Arguments]:
    return {NEGATIVE_SIZE: spoiled(arguments, lambda *_: {name: value})}


def _value(draw: st.DrawFn, dtype: str) -> Any:
    value = draw(scalars(dtype, out_of_range=False))
    return float(value) if dtype in INEXACT else value


def _inferred(name: str) -> Callable[[Any], tuple[str]]:
    """Without `dtype`, the result has the default dtype for the Python type of this argument."""

    def returns(a: Any) -> tuple[str]:
        value = getattr(a, name)
        while isinstance(value, tuple):
            value = value[0]
        return (a.dtype or _DEFAULTS[type(value)],)

    return returns


def no_values(outputs: tuple, **_: Any) -> tuple:
    """Only the shape and the dtype are specified."""
    return ()


def _shaped(draw: st.DrawFn, dtype: str) -> Args:
    return {"shape": draw(shapes()), "dtype": _or_default(draw, dtype)}


def _like(draw: st.DrawFn, dtype: str) -> Args:
    other = pick(draw, "float64", "int32", "float32", "bool") if rarely(draw) else None
    return {"x": Slot(draw(shapes()), dtype), "dtype": other}


def _uniform(name: str, value: int, **traits: Any) -> None:
    traits |= {"dtypes": ALL, **_CONSTANT}
    define(
        name,
        lambda shape, dtype: np.full(shape, value),
        _shaped,
        returns="default_float",
        invalid=_negative(_shaped, "shape", (2, -3)),
        **traits,
    )
    define(f"{name}_like", lambda x, dtype: np.full(x.shape, value), _like, **traits)


_uniform("zeros", 0)
_uniform("ones", 1)
_uniform("empty", 0, observe=no_values)


def _full(draw: st.DrawFn, dtype: str) -> Args:
    return _shaped(draw, dtype) | {"value": _value(draw, dtype)}


define(
    "full",
    lambda shape, dtype, value: np.full(shape, value),
    _full,
    dtypes=ALL,
    returns=_inferred("value"),
    invalid=_negative(_full, "shape", (2, -3)),
    **_CONSTANT,
)


@op("full_like", lambda x, dtype, value: np.full(x.shape, value), dtypes=ALL, **_CONSTANT)
def _full_like(draw: st.DrawFn, dtype: str) -> Args:
    args = _like(draw, dtype)
    return args | {"value": _value(draw, args["dtype"] or dtype)}


def _asarray(data: Any, dtype: str | None) -> Any:
    return np.array(data, np.uint64 if dtype == "uint64" else None)


@op("asarray", _asarray, dtypes=ALL, returns=_inferred("data"), **_CONSTANT)
def _nested(draw: st.DrawFn, dtype: str) -> Args:
    def nested(shape: Shape) -> Any:
        return tuple(nested(shape[1:]) for _ in range(shape[0])) if shape else _value(draw, dtype)

    data = nested(pick(draw, (1,), (), (3,), (2, 2), (1, 2, 1)))
    return {"data": data, "dtype": _or_default(draw, dtype)}


def _matrix_size(draw: st.DrawFn) -> Args:
    n, m = draw(sides(max_side=65)), draw(sides(max_side=65))
    return {"n": n, "m": m, "k": pick(draw, *[0] * 8, 1, -1, 3, -70)}


def _eye(draw: st.DrawFn, dtype: str) -> Args:
    return _matrix_size(draw) | {"dtype": _or_default(draw, dtype)}


define(
    "eye",
    lambda n, m, k, dtype: np.eye(n, m, k),
    _eye,
    dtypes=ALL,
    returns="default_float",
    invalid=_negative(_eye, "n", -2),
    **_CONSTANT,
)
for _name in ("tril_indices", "triu_indices"):
    define(
        _name,
        getattr(np, _name),
        lambda draw, _: _matrix_size(draw),
        dtypes=("float32",),
        returns="index",
        **_CONSTANT,
    )


def _arange(draw: st.DrawFn, dtype: str) -> Args:
    count = draw(sides(max_side=16 if dtype.endswith("int8") else 4099))
    start: float
    step: float
    if dtype in INEXACT:
        start, step = pick(draw, 0.0, 1.0, -2.5, 0.3, 100.0), pick(draw, 1.0, 0.5, -0.25, 0.1, 7.0)
        # Half a step short of the next value, so that rounding cannot change the length.
        stop = start + step * max(count - 0.5, 0)
    else:
        signed = dtype in SIGNED
        start = pick(
            draw,
            0,
            1,
            10,
            -7 * signed,
            (2**53 + 1) * (dtype == "int64"),
            (2**24 + 1) * (dtype == "int32"),
        )
        step = pick(draw, 1, 2, 7, -1 if signed else 3, -3 if signed else 5)
        stop = start + step * count - (pick(draw, 0, step // 2) if count and step > 0 else 0)
    return {"start": start, "stop": stop, "step": step, "dtype": _or_default(draw, dtype)}


def _stepped(start: Any, stop: Any, step: Any, dtype: str | None) -> Any:
    counts = np.arange(math.ceil((stop - start) / step))
    return start + step * (computed(counts * 1.0) if isinstance(step, float) else counts)


# A value near 0 is the difference of larger ones, so errors scale with the largest.
_SPACED: dict[str, Any] = {"normwise": True, "differentiable": False}
define(
    "arange",
    _stepped,
    _arange,
    dtypes=REAL,
    returns=_inferred("step"),
    invalid={
        ZERO_STEP: spoiled(_arange, lambda _, a: {"stop": a["start"] + 4, "step": 0 * a["step"]})
    },
    **_SPACED,
)


def _linspace(draw: st.DrawFn, dtype: str) -> Args:
    """Two 0-d tensors, `ends`, may take the place of `start` and `stop`."""
    domain = Domain(min=-(2.0**14), max=2.0**14, edges=False)
    ends = scalars(dtype, domain=domain, out_of_range=False)
    args = {
        "start": float(draw(ends)),
        "stop": float(draw(ends)),
        "num": draw(sides(max_side=4099)),
        "endpoint": not rarely(draw),
        "dtype": _or_default(draw, dtype),
        "ends": None,
    }
    if rarely(draw):
        tensors = [Slot((), dtype, domain), Slot((), dtype, domain)]
        return args | {"start": 0.0, "stop": 1.0, "dtype": dtype, "ends": tensors}
    return args


def _has_two_ends(a: Any) -> bool:
    ends = getattr(a, "ends", None)
    return ends is None or [(x.shape, x.dtype.name) for x in ends] == [((), a.dtype)] * 2


def _logspace(draw: st.DrawFn, dtype: str) -> Args:
    return {
        "start": pick(draw, 0.0, 1.0, -3.0, 0.25),
        "stop": pick(draw, 1.0, 4.0, -2.0, 0.0, 2.5),
        "num": draw(sides(max_side=513)),
        "base": pick(draw, 10.0, 2.0, 0.5),
        "dtype": _or_default(draw, dtype),
    }


def _evenly(start: float, stop: float, num: int, endpoint: bool = True, ends: Any = None) -> Any:
    start, stop = ends or (start, stop)
    return start + computed(np.arange(num) * 1.0) * ((stop - start) / max(num - endpoint, 1))


def _spaced(name: str, reference: Callable[..., Any], arguments: Arguments, **traits: Any) -> None:
    define(
        name,
        lambda dtype, **rest: reference(**rest),
        arguments,
        returns="default_float",
        invalid=_negative(arguments, "num", -2),
        **_SPACED | traits,
    )


_spaced("linspace", _evenly, _linspace, optional=("ends",), defined=_has_two_ends)
_spaced("logspace", lambda base, **ends: base ** _evenly(**ends), _logspace)


def _window(name: str, shape: Callable[[Any], Any]) -> None:
    """`shape` takes places from 0 to 1."""

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        # A window of two points is all rounding error.
        length = pick(draw, 1, 0) if rarely(draw) else draw(sides(min_side=3, max_side=1025))
        return {
            "length": length,
            "periodic": pick(draw, False, True),
            "dtype": _or_default(draw, dtype),
        }

    def reference(length: int, periodic: bool, dtype: str | None) -> Any:
        # A periodic window is a symmetric one without its last point.
        if length < 2:
            return np.ones(length)
        return shape(computed(np.arange(length) * 1.0) / (length - 1 + periodic))

    define(name, reference, arguments, returns="default_float", **_SPACED)


_window("hanning", lambda t: 0.5 - 0.5 * np.cos(2 * np.pi * t))
_window("hamming", lambda t: 0.54 - 0.46 * np.cos(2 * np.pi * t))
_window("blackman", lambda t: 0.42 - 0.5 * np.cos(2 * np.pi * t) + 0.08 * np.cos(4 * np.pi * t))
_window("bartlett", lambda t: 1 - np.abs(2 * t - 1))


def _powers(x: Any, n: int, increasing: bool) -> Any:
    return x[:, None] ** (np.arange(n) if increasing else np.arange(n)[::-1])


@op("vander", _powers)
def _vander(draw: st.DrawFn, dtype: str) -> Args:
    x = Slot((draw(sides(max_side=65)),), dtype)
    return {"x": x, "n": pick(draw, 2, 1, 3, 4), "increasing": pick(draw, False, True)}


@op("init_constant", lambda x, value: np.full(x.shape, value), dtypes=NUMERIC, **_CONSTANT)
def _init_constant(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(draw(shapes()), dtype), "value": _value(draw, dtype)}


@op("init_eye", lambda x: np.eye(x.shape[0], x.shape[1]), dtypes=FLOATING, **_CONSTANT)
def _init_eye(draw: st.DrawFn, dtype: str) -> Args:
    return {"x": Slot(small_shape(draw, 2, 2, min_side=1), dtype)}


def _dirac(x: Any, groups: int) -> Any:
    """The kernel of a convolution that passes on as many channels of each group as it can."""
    result, per_group = np.zeros(x.shape), x.shape[0] // groups
    kept = np.arange(min(per_group, x.shape[1]))
    outputs = np.arange(groups)[:, None] * per_group + kept
    result[(outputs, kept, *(side // 2 for side in x.shape[2:]))] = 1
    return result


@op(
    "init_dirac",
    _dirac,
    defined=lambda a: a.x.ndim > 2 and a.x.shape[0] % a.groups == 0,
    **_CONSTANT,
)
def _init_dirac(draw: st.DrawFn, dtype: str) -> Args:
    groups = pick(draw, 1, 2, 3)
    first, *rest = draw(shapes(min_dims=3, max_dims=5, min_side=1, max_side=4))
    return {"x": Slot((first * groups, *rest), dtype), "groups": groups}
