"""Recording the primitives of a JAX reference, from its jaxpr."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from tensorfuzz.backends.jax.runtime.sharing import borrowed
from tensorfuzz.oracle.native.jax_ops import IN_NUMPY, KINDS, rows_of
from tensorfuzz.oracle.native.tape import Kind, Step, Tape, Unrecordable, cast_kind
from tensorfuzz_strategies.numerics import DTYPES, ROUNDED, Array, numpy_dtype, widen

# The parameter that holds the body of a primitive which only calls it.
_BODIES = ("jaxpr", "call_jaxpr", "fun_jaxpr")


def record(
    function: Callable[[list[Any]], Sequence[Any]],
    tensors: list[Any],
    inputs: int,
    derivative: str | None,
) -> Tape:
    try:
        jaxpr, shapes = jax.make_jaxpr(lambda *xs: list(function(list(xs))), return_shape=True)(
            *tensors
        )
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise Unrecordable("it needs the values of its inputs") from error
    tape = Tape()
    numbers = [tape.new_value(x.dtype.name, p >= inputs) for p, x in enumerate(tensors)]
    results = iter(_inline(tape, jaxpr, numbers))
    tape.results = [None if shape is None else next(results) for shape in shapes]
    return tape


def _dtype(variable: Any) -> str:
    if (name := str(variable.aval.dtype)) not in DTYPES:
        raise Unrecordable(f"it has a value of dtype {name}")
    return name


def _wide(values: Any, dtype: str) -> Array:
    """Floats in float64, and integers in their own dtype."""
    return widen(np.asarray(values)) * 1.0 if dtype in ROUNDED else np.asarray(values, dtype)


def _inline(tape: Tape, closed: Any, operands: Sequence[int]) -> list[int]:
    jaxpr = getattr(closed, "jaxpr", closed)
    numbers = dict(zip(jaxpr.invars, operands))

    def constant(variable: Any, value: Any) -> int:
        return tape.constant(np.asarray(_wide(value, _dtype(variable))), _dtype(variable))

    def read(variable: Any) -> int:
        return constant(variable, variable.val) if hasattr(variable, "val") else numbers[variable]

    numbers |= {v: constant(v, x) for v, x in zip(jaxpr.constvars, getattr(closed, "consts", ()))}
    for equation in jaxpr.eqns:
        numbers.update(
            zip(equation.outvars, _take(tape, equation, list(map(read, equation.invars))))
        )
    return list(map(read, jaxpr.outvars))


def _take(tape: Tape, equation: Any, operands: list[int]) -> Sequence[int]:
    name, params = equation.primitive.name, equation.params
    if name == "scan":
        return _scan(tape, equation, operands)
    if name in ("while", "cond", "pallas_call"):
        raise Unrecordable(f"it uses {name}")
    if name != "reduce" and (body := next((params[key] for key in _BODIES if key in params), None)):
        return _inline(tape, body, operands)
    dtypes = list(map(_dtype, equation.outvars))
    kind = KINDS.get(name, Kind.OTHER)
    if name == "convert_element_type":
        kind = cast_kind(tape.dtypes[operands[0]], dtypes[0])
    elif dtypes[0] not in ROUNDED and kind is not Kind.SELECT:
        kind = Kind.WIDEN
    tape.overwrites |= name == "scatter"
    call = partial(_apply, equation, dtypes, kind)
    return tape.add(Step(call, operands, dtypes, kind, rows=rows_of(name, params), name=name))


def _apply(equation: Any, dtypes: list[str], kind: Kind, operands: list[Array]) -> list[Array]:
    function = IN_NUMPY.get(equation.primitive.name)
    if function and (dtypes[0] in ROUNDED or equation.primitive.name not in ("div", "pow")):
        results = [function(*operands, **equation.params)]
    else:
        results = _bound(equation, operands)
    # A replay writes its errors into a result, which therefore must be its own.
    take = np.asarray if kind is Kind.MOVE else np.array
    return [take(y, _widest(dtype)) for y, dtype in zip(results, dtypes)]


def _widest(dtype: str) -> Any:
    return widen(np.zeros(0, numpy_dtype(dtype))).dtype if dtype in ROUNDED else numpy_dtype(dtype)


def _bound(equation: Any, operands: list[Array]) -> list[Any]:
    """JAX's own kernel, which it must compile for each shape."""
    params = {
        key: _widest(value.name) if isinstance(value, np.dtype) and value.name in DTYPES else value
        for key, value in equation.params.items()
    }
    with borrowed(wide=True):
        if equation.primitive.name == "bitcast_convert_type":
            params, operands = equation.params, [operands[0].astype(equation.invars[0].aval.dtype)]
        result = equation.primitive.bind(*map(jax.numpy.asarray, operands), **params)
        return [
            np.asarray(y) for y in (result if equation.primitive.multiple_results else [result])
        ]


def _scan(tape: Tape, equation: Any, operands: list[int]) -> list[int]:
    """Unrolled."""
    params = equation.params
    fixed, carried = params["num_consts"], params["num_carry"]
    carry, rows = operands[fixed : fixed + carried], []

    def moved(call: Callable[[list[Array]], Array], numbers: Sequence[int], dtype: str) -> int:
        return tape.add(Step(lambda xs: [np.asarray(call(xs))], numbers, [dtype], Kind.MOVE))[0]

    order = range(params["length"])[:: -1 if params["reverse"] else 1]
    for index in order:
        take = partial(_row, index)
        row = [moved(take, [x], tape.dtypes[x]) for x in operands[fixed + carried :]]
        results = _inline(tape, params["jaxpr"], [*operands[:fixed], *carry, *row])
        carry = results[:carried]
        rows.append(results[carried:])
    return carry + [
        moved(partial(_stacked, y.aval.shape), [rows[i][place] for i in order], _dtype(y))
        for place, y in enumerate(equation.outvars[carried:])
    ]


def _row(index: int, operands: list[Array]) -> Array:
    return np.asarray(operands[0][index])


def _stacked(shape: Sequence[int], rows: list[Array]) -> Array:
    return np.stack(rows) if rows else np.zeros(shape)
