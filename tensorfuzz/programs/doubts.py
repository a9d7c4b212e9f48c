"""Where rounding can change a program's result in a way that no rounded run shows.

Random errors never make two numbers equal, and never land on a kink. A failure of a program
that comes near such a point is therefore inconclusive.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tensorfuzz.model.case import Derivative, Tensor
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import NON_FINITE, Mismatch
from tensorfuzz.oracle.derivatives import differentiable_outputs, has_derivative
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.oracle.reference import TracedReference
from tensorfuzz.programs.expectation import ProgramExpectation
from tensorfuzz.programs.kinds import SIGNED_ZERO
from tensorfuzz.programs.walk import Step, Walk
from tensorfuzz_strategies.numerics import FLOATING, HALF, Array, Shape, cast, float_info

Outputs = Sequence[Array]
_WEIGHTS = (1, -0.5, 2, 0.75, -1.5, 1.25, -2)


def plain_upstream(shape: Shape, dtype: str) -> Tensor:
    """Few and unequal numbers, under which the gradient of a softmax, say, does not vanish."""
    return Tensor(cast(np.resize(_WEIGHTS, shape), dtype))


def doubt(expectation: ProgramExpectation, failure: Mismatch) -> str | None:
    """Why a wrong "value" or "gradient" of this program proves nothing, if there is a reason."""
    narrowest, kind = expectation.narrowest, failure.kind
    for walk in expectation.course.walks if narrowest else ():
        with np.errstate(all="ignore"):
            nearby = [
                (s, y) for s in walk.steps for y in _snapped(s, str(narrowest), walk, failure)
            ]
            if any(_changes_an_integer(step, outputs) for step, outputs in nearby):
                return "rounding could change an integer result"
            if failure.symptom == NON_FINITE and any(_meets_a_pole(*one) for one in nearby):
                return "rounding could put an operand on a pole"
            if any(_meets_computed_zero(step) for step in walk.steps):
                return "the sign of a computed zero decides a result"
            steps = differentiated(walk, expectation.case.wrt) if kind == "gradient" else []
            if not all(_is_smooth(step, paths) for step, paths in steps):
                return "a statement is at a kink, a tie or an infinite slope"
    return None


def differentiated(walk: Walk, wrt: Collection[str]) -> list[tuple[Step, list[str]]]:
    """The steps that a derivative goes through, each with the paths of those operands."""
    live = {walk.variables[name].storage for name in wrt if name in walk.variables}
    found = []
    for step in walk.steps:
        paths = [p for p, x in step.operands.items() if x.storage in live and x.dtype in FLOATING]
        floats = [result.storage for result in step.results if result.dtype in FLOATING]
        if paths and floats:
            found.append((step, paths))
            live.update(floats)
    return found


def _snapped(step: Step, narrowest: str, walk: Walk, failure: Mismatch) -> Iterator[Outputs]:
    """A step's outputs once operands that are nearly equal, or nearly 0, are made just that."""
    expectation = step.expectation
    is_sure = step.has_exact_operands and not (expectation.has_rounded_scalar or walk.is_autocast)
    can_matter = failure.symptom == NON_FINITE or not set(expectation.dtypes) <= set(FLOATING)
    if is_sure or not (can_matter and expectation.point):
        return
    point = {k: x for k, x in expectation.args.items() if isinstance(x, float)} | expectation.point
    scale = max(1, *(finite_size(np.asarray(x)).max(initial=0) for x in expectation.point.values()))
    spacing = float_info(narrowest).eps * (4 if narrowest in HALF else 64)
    spacing *= 2.0 ** np.ceil(np.log2(scale))
    # Two numbers that are close can lie on either side of a line of only one of the grids.
    for shift in (0, 0.5):
        snapped = {p: (np.round(x / spacing + shift) - shift) * spacing for p, x in point.items()}
        with contextlib.suppress(OracleError):
            yield expectation.evaluate(snapped)


def _changes_an_integer(step: Step, outputs: Outputs) -> bool:
    each = zip(outputs, step.expectation.outputs, step.expectation.dtypes)
    return any((new != old).any() for new, old, dtype in each if dtype not in FLOATING)


def _meets_a_pole(step: Step, outputs: Outputs) -> bool:
    pairs = zip(outputs, step.expectation.outputs)
    return any((np.isfinite(old) & ~np.isfinite(new)).any() for new, old in pairs)


def _meets_computed_zero(step: Step) -> bool:
    return step.statement.op in SIGNED_ZERO and any(
        (values == 0).any()
        for path, values in step.expectation.point.items()
        if not (storage := step.operands[path].storage).is_input or storage.is_written
    )


def _is_smooth(step: Step, paths: list[str]) -> bool:
    expectation = step.expectation
    if not has_derivative(expectation):
        return False
    live = differentiable_outputs(expectation)
    upstream = tuple(
        plain_upstream(output.shape, dtype) if position in live else None
        for position, (output, dtype) in enumerate(zip(expectation.outputs, expectation.dtypes))
    )
    derivative = Derivative("reverse", tuple(paths), upstream)
    try:
        reference = TracedReference(expectation, derivative, expectation.outputs)
    except Exception:  # Library code refuses a traced array with any exception that it likes.
        return False
    is_finite = all(np.isfinite(slope).all() for slope in reference.exact)
    return is_finite and not (reference.kinks or reference.ties or reference.open_ties)
