"""A program as one NumPy function, which the judge can round and differentiate like any reference.

The exact run rounds nothing, not even in a cast, since a compiler may drop any rounding.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import uses
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.oracle.rounding import Arithmetic, Rounding
from tensorfuzz.oracle.rules.steps import shifted
from tensorfuzz.oracle.tracing import Run, Traced, current, plain, step, traced
from tensorfuzz.programs.memory import write
from tensorfuzz.programs.walk import Step, Walk, operand_values
from tensorfuzz_strategies.numerics import FLOATING, Array, cast, widen

# In steps: the error of an op whose steps cannot be seen, relative to its largest result.
_UNSEEN = 16
# In additions: what any kernel may lose, however few steps its reference has.
_LIBRARY = 2


def interpret(walk: Walk, inputs: dict[str, Any], rounds: bool = False) -> dict[str, Any]:
    """The final value of every tensor. With `rounds`, each result is rounded to its dtype."""
    values = dict(inputs)
    for one in walk.steps:
        operands = {p: operand_values(one.statement.op, x, values) for p, x in one.operands.items()}
        outputs = _outputs(one, _folded(one, operands), walk.is_autocast)
        pairs = zip(outputs, one.results, strict=True)
        outputs = [_stored(output, result.dtype, rounds) for output, result in pairs]
        if one.writes:
            write(one.results[0], outputs[0], values)
        else:
            values |= {result.name: output for result, output in zip(one.results, outputs)}
    return values


def with_value(x: Any, value: Array) -> Any:
    """Another value in place of `x`, with the derivatives of `x`."""
    return step(value, (x,), lambda g, y, k: g) if isinstance(x, Traced) else value


def _stored(output: Any, dtype: str, rounds: bool) -> Any:
    if dtype not in FLOATING:
        return widen(cast(plain(output), dtype))
    if not isinstance(output, Traced):
        output = np.asarray(output, float)
    output = with_value(output, widen(cast(plain(output), dtype))) if rounds else output
    return traced(output) if isinstance(current(), Run) else output


def _folded(one: Step, operands: dict[str, Any]) -> dict[str, Any]:
    """A compiler may multiply a later scale into constant weights, and so round each anew."""
    paths = [p for p in one.expectation.point if one.operands[p].storage.is_constant]
    if one.expectation.spec.exact or not (paths and uses("constants that are folded together")):
        return operands
    unit = current().rounding.arithmetic.step  # type: ignore[union-attr]
    return operands | {p: shifted(operands[p], unit * np.abs(plain(operands[p]))) for p in paths}


def _outputs(one: Step, operands: dict[str, Any], is_autocast: bool) -> list[Any]:
    expectation, run = one.expectation, current()
    rounding = run.rounding if isinstance(run, Run) else None
    is_exact = one.is_exact and not is_autocast
    if rounding and is_autocast:
        # Any op may be one whose operands autocast rounds.
        floats = {path: operands[path] for path in expectation.point}
        operands = operands | {
            p: with_value(x, rounding.stored(plain(x))) for p, x in floats.items()
        }
    if rounding and not is_exact:
        operands = _moved(one, operands, rounding)
    outputs, is_seen = _called(one, operands)
    if rounding is None:
        return outputs
    if is_exact:
        return [with_value(y, exact) for y, exact in zip(outputs, expectation.outputs)]
    return [
        _inexact(y, expectation, is_seen, rounding.arithmetic) if dtype in FLOATING else y
        for y, dtype in zip(outputs, expectation.dtypes)
    ]


def _inexact(y: Any, expectation: Expectation, is_seen: bool, arithmetic: Arithmetic) -> Any:
    """A result with the error that a single op is allowed besides that of its steps."""
    spec, y = expectation.spec, _stored(y, "float64", rounds=False)
    size = finite_size(plain(y))
    if spec.normwise or not is_seen:
        return shifted(y, _UNSEEN * arithmetic.step * size.max(initial=0))
    only_moves = spec.exact and not spec.ulps and spec.name != "astype" and expectation.point
    if only_moves and not expectation.has_rounded_scalar:
        return y
    return shifted(y, (arithmetic.step + _LIBRARY * arithmetic.addition) * size)


def _moved(one: Step, operands: dict[str, Any], rounding: Rounding) -> dict[str, Any]:
    """Operands with the jitter that a single op's get, and Python scalars rounded."""
    expectation, moved = one.expectation, dict(operands)
    if not expectation.spec.exact:
        for path in expectation.point:
            moved[path] = shifted(
                moved[path], rounding.arithmetic.jitter * np.abs(plain(moved[path]))
            )
    for name, value in expectation.args.items() if expectation.spec.elementwise else ():
        if (
            isinstance(value, float)
            and float(cast(value, expectation.narrowest or "float32")) != value
        ):
            moved[name] = float(rounding.relative(np.asarray(value), rounding.arithmetic.step))
    return moved


def _called(one: Step, operands: dict[str, Any]) -> tuple[list[Any], bool]:
    """The op's outputs, and whether its reference could be traced."""
    if one.statement.op == "astype" and one.expectation.dtypes[0] in FLOATING:
        return [operands["x"] * 1.0], True
    try:
        return list(one.expectation.call(operands)), True
    except Exception:  # Library code refuses a traced array with any exception that it likes.
        if any(isinstance(x, Traced) and x.node.wants for x in operands.values()):
            raise
    return list(one.expectation.call({path: plain(x) for path, x in operands.items()})), False
