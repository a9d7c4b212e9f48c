"""The shrinker's passes. Each proposes variants of the best case so far, the boldest first.

A pass need not check that a variant is valid, simpler or still failing: the shrinker does.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from tensorfuzz.engine import moves
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch
from tensorfuzz_strategies.numerics import Shape, kind_of


class Progress(Protocol):
    """What a pass sees of the shrinker. `case` and `mismatch` change as variants are adopted."""

    generator: CaseGenerator
    mismatch: Mismatch
    # Those that the failure may be moved to.
    dtypes: Collection[str]

    @property
    def case(self) -> Case: ...

    def revised(self, case: Case) -> Trial | None:
        """The trial for a variant, or None if it is no valid call."""


@dataclass(frozen=True)
class Pass:
    """A source of variants, and the terms on which the shrinker adopts one."""

    variants: Callable[[Progress], Iterable[Case]]
    # It makes up values, and so is skipped where it is not known which values are valid.
    invents_values: bool = False
    # After a success it goes on from the new best case. Other passes start again.
    resumes: bool = False
    # The failure may become less severe.
    any_severity: bool = False
    # The op's own spec made the variants, and vouches that they are valid and simpler.
    from_spec: bool = False


def _all_ones(best: Progress) -> Iterable[Case]:
    """A failure that is no wrong number seldom needs any values, and a crash costs a process."""
    return moves.all_ones(best.case) if best.mismatch.kind not in ("value", "gradient") else ()


def _leap(best: Progress) -> Iterable[Case]:
    """Many steps at once, where each step costs a graph."""
    if best.generator.mode.function is None:
        return ()
    flat = plain = moves.plainest_call(best.case, best.mismatch)
    if not (best.generator.spec.elementwise and plain.tensors):
        return [plain]
    if len({tensor.shape for tensor in plain.tensors.values()}) > 1:
        flat = next(moves.single_elements(plain, best.mismatch), plain)
    return [*sorted(moves.single_elements(flat, best.mismatch), key=lambda c: c.elements), plain]


def _single_elements(best: Progress) -> Iterable[Case]:
    elementwise = best.generator.spec.elementwise
    return moves.single_elements(best.case, best.mismatch) if elementwise else ()


def _plainer_calls(best: Progress) -> Iterable[Case]:
    device, usual = best.generator.devices()[0], best.generator.usual.args
    return moves.plainer_calls(best.case, best.mismatch, device, usual)


def _scalar_operands(best: Progress) -> dict[str, bool | int | float]:
    """Only an elementwise op is sure to take a tensor, or any other number, in their place."""
    return best.generator.scalar_operands(best.case) if best.generator.spec.elementwise else {}


def _plainer_scalars(best: Progress) -> Iterable[Case]:
    for name in _scalar_operands(best):
        yield from moves.plainer_scalars(best.case, name)


def _slices(best: Progress) -> Iterable[Case]:
    def count_shapes(case: Case) -> int:
        return len({tensor.shape for tensor in case.tensors.values()})

    def output_shapes(case: Case) -> list[Shape] | None:
        # The order refuses added broadcasting. Saying so here spares the reference's run.
        if best.generator.spec.elementwise and count_shapes(case) > count_shapes(best.case):
            return None
        if (trial := best.revised(case)) is None:
            return None
        return [output.shape for output in trial.expectation.outputs] if trial.expectation else []

    return moves.slices(best.case, output_shapes)


def _without_scalar_shapes(best: Progress) -> Iterable[Case]:
    shaped = [path for path, slot in best.generator.usual.slots.items() if slot.shape]
    return moves.without_scalar_shapes(best.case, shaped)


def _usual_dtypes(best: Progress) -> Iterable[Case]:
    kind = kind_of(best.case.dtype)
    usual = [d for d in kind[: min(kind.index(best.case.dtype), 2)] if d in best.dtypes]
    return moves.in_dtypes(best.case, usual, best.generator.spec.operands(best.case))


def _plainer_values(parts: int) -> Pass:
    """Changes to whole tensors, and then 1s in each of up to so many `parts` of a tensor."""
    return Pass(
        lambda best: moves.plainer_values(lambda: best.case, parts),
        invents_values=True,
        resumes=True,
    )


# Long shots, which save many steps when they succeed. They run once, before all others.
OPENING = (Pass(_all_ones, invents_values=True), Pass(_leap, resumes=True))
# These run in turn until none makes progress. Those that remove the most come first.
PASSES = (
    Pass(_single_elements),
    Pass(_plainer_calls),
    Pass(lambda best: moves.without_empty_dims(best.case), invents_values=True),
    Pass(lambda best: moves.rebuilt(best.case, best.generator.spec.simpler), from_spec=True),
    Pass(lambda best: moves.switched_off(best.case, best.generator.spec.switches)),
    Pass(lambda best: moves.scalars_as_tensors(best.case, _scalar_operands(best))),
    Pass(_single_elements),
    Pass(_plainer_scalars),
    Pass(_slices),
    Pass(lambda best: moves.fewer_dims(best.case)),
    Pass(_without_scalar_shapes),
    Pass(lambda best: moves.without_expansion(best.case)),
    Pass(_usual_dtypes),
    # A case that had a NaN but does not need it gets the severity that it has without.
    Pass(lambda best: moves.without_edges(best.case), invents_values=True, any_severity=True),
    _plainer_values(parts=2),
)
# Too many variants to repeat. They run once, on a case that is otherwise as small as it gets.
CLOSING = (_plainer_values(parts=32),)
