"""A branch and a loop, whose bodies are a few steps of arithmetic given as plain data."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.layers import require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.shapes import shapes

Steps = tuple[tuple[str, Any], ...]

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply}
_DTYPES = ("float32", "float64", "int32", "int64")
# No body leaves the range of its dtype from here, in as many turns as a loop has.
_SMALL = Domain(min=-6, max=6, edges=False)
_MOST_TURNS = 8


def _after(steps: Steps, x: Any, y: Any) -> Any:
    require(bool(steps) and x.shape == y.shape, "a body, and operands of one shape")
    for operator, operand in steps:
        x = _OPERATORS[operator](x, y if operand == "y" else operand)
    return x


def _draw_steps(draw: st.DrawFn) -> Steps:
    count = pick(draw, 1, 1, 2)
    return tuple((pick(draw, *_OPERATORS), pick(draw, "y", "y", 1, 2, 0)) for _ in range(count))


def _operands(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_side=1, max_side=65))
    return {name: Slot(shape, dtype, _SMALL) for name in "xy"}


def _branch(x: Any, y: Any, condition: Any, then: Steps, otherwise: Steps) -> Any:
    require(condition.shape == (), "one condition")
    return _after(then if condition else otherwise, x, y)


@op("cond", _branch, dtypes=_DTYPES)
def _cond(draw: st.DrawFn, dtype: str) -> Args:
    args = _operands(draw, dtype) | {"condition": Slot((), "bool")}
    return args | {"then": _draw_steps(draw), "otherwise": _draw_steps(draw)}


def _loop(x: Any, y: Any, start: int, limit: int, step: int, body: Steps) -> Any:
    """`while count < limit: count += step`, with the body in each turn."""
    turns = range(start, limit, step)
    require(step > 0 and len(turns) <= _MOST_TURNS, "a few turns")
    for _ in turns:
        x = _after(body, x, y)
    return x, np.asarray(start + step * len(turns))


@op("while_loop", _loop, dtypes=_DTYPES, returns=("same", "int32"), differentiable=False)
def _while_loop(draw: st.DrawFn, dtype: str) -> Args:
    start = pick(draw, 0, 0, 1, -2)
    count = {
        "start": start,
        "limit": start + pick(draw, 1, 2, 3, 5, 0),
        "step": pick(draw, 1, 2, 3),
    }
    return _operands(draw, dtype) | count | {"body": _draw_steps(draw)}
