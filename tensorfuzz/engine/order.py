"""The order on cases in which the shrinker descends.

Plain comes before small: a vector of one element is simpler than an empty or a 0-d tensor, and
equal shapes are simpler than broadcast ones. What a shrunk case keeps of those, it needs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.model.case import DERIVATIVES, FUNCTION, NESTED, Case, Tensor
from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import (
    ROUNDED,
    Array,
    as_real,
    cast,
    edge_masks,
    kind_of,
    widen,
)

# A number or a tuple of numbers, of which less is simpler.
Measure = Callable[[CaseGenerator, Case], Any]
# The numbers of significant digits that values are rounded to, and told apart by.
DIGITS = (1, 2, 4)
# The plainest Python scalars, in order. Every op that takes a scalar takes these.
PLAIN_SCALARS = (1, 2, 3)


def is_simpler(generator: CaseGenerator, case: Case, other: Case) -> bool:
    """True if `case` has less of the first of `MEASURES` in which the two differ.

    Later measures are not evaluated, so two programs of unequal length need only the first.
    """
    with np.errstate(all="ignore"):
        for measure in MEASURES:
            if (own := measure(generator, case)) != (others := measure(generator, other)):
                return bool(own < others)
    return False


def rounded(values: Array, digits: int) -> Array:
    """The values with so many significant decimal digits. 0, NaN and infinities stay."""
    if values.dtype.kind == "c":
        return rounded(values.real, digits) + 1j * rounded(values.imag, digits)
    unit = 10.0 ** (np.floor(np.log10(np.abs(values.astype(float)))) - digits + 1)
    result = np.round(values / unit) * unit
    return np.where(np.isfinite(result), result, values)


def far_from_one(values: Array) -> Array:
    """Where values are finite, and are what a trigger calls large or small."""
    sizes = np.abs(values if values.dtype.kind == "c" else values.astype(float))
    return np.isfinite(sizes) & (sizes != 0) & ((sizes >= 16) | (sizes <= 1 / 16))


def _statements(generator: CaseGenerator, case: Case) -> int:
    return len(case.program.statements)


def _derivative(generator: CaseGenerator, case: Case) -> tuple[int, int]:
    return (None, *DERIVATIVES, *NESTED).index(case.derivative_kind), len(case.wrt)


def _form_and_staging(generator: CaseGenerator, case: Case) -> int:
    elsewhere = case.device != generator.devices()[0]
    staged = len(case.constants) + len(case.free) + len(case.options)
    return (case.form != FUNCTION) + staged + elsewhere


def _settings(generator: CaseGenerator, case: Case) -> tuple[int, int]:
    """The switches that are on, and the flags and named choices that are not the usual ones."""
    usual, switches = generator.usual.args, generator.spec.switches
    choices = {name: value for name, value in case.args.items() if isinstance(value, bool | str)}
    return (
        sum(case.args.get(name, off) != off for name, off in switches.items()),
        sum(value != usual.get(name) for name, value in choices.items()),
    )


def _irregularities(generator: CaseGenerator, case: Case) -> tuple[int, int, int]:
    """Python scalars as operands, empty tensors, and the shapes that are broadcast together."""
    shapes = [tensor.shape for tensor in case.tensors.values()]
    broadcast = len(set(shapes)) if generator.spec.elementwise else 0
    return len(generator.scalar_operands(case)), sum(0 in shape for shape in shapes), broadcast


def _size(generator: CaseGenerator, case: Case) -> tuple[int, int, int, int]:
    """Elements, 0-d tensors, dims, and the lengths of dims, which empty tensors have too."""
    arrays = [tensor.values for tensor in case.tensors.values()]
    ranks, lengths = [array.ndim for array in arrays], sum(sum(array.shape) for array in arrays)
    return sum(array.size for array in arrays), ranks.count(0), sum(ranks), lengths


def _layouts(generator: CaseGenerator, case: Case) -> tuple[int, int]:
    """Tensors with strides, then expanded ones, whose layout alone is named in a trigger."""
    layouts = [t.layout for t in (*case.tensors.values(), *case.upstream, case.out) if t]
    return len(layouts) - layouts.count(CONTIGUOUS), layouts.count("expanded")


def _dtype(generator: CaseGenerator, case: Case) -> int:
    return kind_of(case.dtype).index(case.dtype)


def _scalars(generator: CaseGenerator, case: Case) -> tuple[int, int]:
    values = generator.scalar_operands(case).values()
    places = (PLAIN_SCALARS.index(v) if v in PLAIN_SCALARS else len(PLAIN_SCALARS) for v in values)
    return sum(places), sum(bool(np.signbit(float(value))) for value in values)


def _input_values(generator: CaseGenerator, case: Case) -> list[tuple[float, ...]]:
    return [_roughness(tensor) for tensor in case.tensors.values()]


def _upstream_values(generator: CaseGenerator, case: Case) -> list[tuple[float, ...]]:
    return [_roughness(tensor) for tensor in case.upstream if tensor is not None]


def _roughness(tensor: Tensor) -> tuple[float, ...]:
    """Edge values, the distance of magnitudes from 1, signs and zeros, digits, and all but 1s."""
    values = widen(tensor.values)
    others = int(np.sum(values != 1))
    if tensor.dtype == "bool" or not others:
        return 0, 0, 0, 0, others
    parts = as_real(values)
    edges = edge_masks(parts, tensor.dtype).values() if tensor.dtype in ROUNDED else ()
    # From the first digit alone, so that rounding a value up does not count against it.
    sizes = np.abs(rounded(values[far_from_one(values)], 1))
    distance = float(np.abs(np.log2(sizes)).sum())
    signs = int(np.sum(parts < 0) + np.sum(values.real <= 0))
    exact = cast(values, tensor.dtype)
    digits = sum(int(np.sum(cast(rounded(values, n), tensor.dtype) != exact)) for n in DIGITS)
    return sum(int(mask.sum()) for mask in edges), distance, signs, digits, others


# From the most to the least important.
MEASURES: tuple[Measure, ...] = (
    _statements,
    _derivative,
    _form_and_staging,
    _settings,
    _irregularities,
    _size,
    _layouts,
    _dtype,
    _scalars,
    _input_values,
    _upstream_values,
)
