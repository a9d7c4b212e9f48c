"""The Hypothesis strategy for programs."""

from __future__ import annotations

import random
from dataclasses import dataclass

from hypothesis import strategies as st

from tensorfuzz.engine.generator import Trial
from tensorfuzz.model.case import Case, Program, Staging, Tensor
from tensorfuzz.programs import growth
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.editing import pruned
from tensorfuzz.programs.harness import ProgramGenerator
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.styles import Style, candidates
from tensorfuzz_strategies.numerics import FLOATING
from tensorfuzz_strategies.recipes import Recipe, random_recipe

_SEEDS = st.integers(0, 2**32 - 1)
# On small integers most arithmetic is exact, and any difference is a bug.
_WHOLE_NUMBERS = Recipe(distribution="integers")
_MOST_OUTPUTS = 4
_FRAGMENT_TRIES = 12


@dataclass(frozen=True)
class Drawn:
    """One program, with one set of values or several that fit the same graph."""

    trials: list[Trial]
    fragments: list[str]


def programs(
    generator: ProgramGenerator, repertoire: Repertoire, style: Style, salt: int
) -> st.SearchStrategy[Drawn | None]:
    """Valid programs in one style, or None where the choices led to none."""

    @st.composite
    def program(draw: st.DrawFn) -> Drawn | None:
        builder = Builder(draw, repertoire, draw(_SEEDS) + salt)
        _build(builder, style)
        case = _finished(builder, generator)
        if case is None or not repertoire.is_about(case.program.ops, builder.pick(2, 2, 2, 1)):
            return None
        trials = filter(None, map(generator.revise, candidates(builder, case, style)))
        for trial in trials:
            if len(trial.case.program.statements) > 1 or style.derivative:
                return Drawn([trial, *_refilled(builder, generator, trial.case)], builder.fragments)
        return None

    return program()


def _build(builder: Builder, style: Style) -> None:
    theme, dtypes = builder.pick(*style.themes), builder.repertoire.weighted_dtypes
    if theme == "hazards" and not builder.repertoire.suits_hazards:
        theme = builder.pick("model", "catalogue")
    if style.autocast:
        dtypes = builder.dtypes = ["float32"]
    elif theme == "hazards":
        dtypes = [dtype for dtype in dtypes if dtype in ("float32", "int64")] or dtypes
    elif style.derivative or theme == "model":
        dtypes = [dtype for dtype in dtypes if dtype in FLOATING] or dtypes
    dtype = builder.pick(*dtypes)
    builder.writes_inputs &= not style.is_pure
    builder.writes &= not (style.autocast or style.mapped)
    builder.allows_empty = builder.one_in(20)
    # Equal numbers would put a derivative at a tie or a kink.
    if not style.derivative and theme != "model" and not builder.one_in(3):
        builder.recipe = _WHOLE_NUMBERS
    for _ in range(_FRAGMENT_TRIES if theme == "model" else 0):
        with builder.attempt():
            growth.splice(builder, None, dtype)
            growth.grow(builder, theme, builder.pick(0, 0, 1, 2))
            return
    with builder.attempt():
        growth.start(builder, dtype, theme, may_share=not (style.is_pure or style.repeated))
        counts = (2, 3, 4) if theme == "hazards" else (2, 3, 3, 4, 4, 5, 6, 8)
        growth.grow(builder, theme, builder.pick(*counts))


def _finished(builder: Builder, generator: ProgramGenerator) -> Case | None:
    """The program that returns every result which nothing reads, and now and then one more."""
    walk = builder.walk
    if not walk.steps:
        return None
    unread: dict[str, None] = {}
    for step in walk.steps:
        for operand in step.operands.values():
            unread.pop(operand.name, None)
        seen = (x for x in step.results if not (step.writes and x.storage.is_input))
        unread |= dict.fromkeys(result.name for result in seen)
    results = [name for name in walk.variables if name not in builder.inputs]
    extra = [builder.pick(*results)] if results and builder.one_in(3) else []
    outputs = dict.fromkeys([*builder.exposed, *extra, *list(unread)[-_MOST_OUTPUTS:]])
    names = tuple(outputs) or (walk.steps[-1].results[0].name,)
    staging = Staging(options=dict(generator.options), device=builder.pick(*generator.devices()))
    return pruned(
        Case(Program(tuple(builder.statements), builder.inputs, names), None, staging), walk
    )


def _refilled(builder: Builder, generator: ProgramGenerator, case: Case) -> list[Trial]:
    """One more set of ordinary values, and one of hostile ones. More would find little."""
    if not case.program.calling.is_plain:
        return []
    chooser = random.Random(int(builder.rng.integers(2**32)))
    names = [
        n for n, tensor in case.tensors.items() if n not in case.constants and not tensor.given
    ]
    found = []
    for is_hostile in (False, True)[: 1 if case.derivative else 2] if names else ():
        tensors, spoilt = {}, chooser.choice(names)
        for name in names:
            slot = builder.slots[name]
            recipe = random_recipe(chooser, slot.dtype) if is_hostile and name == spoilt else None
            recipe = recipe or (Recipe() if slot.dtype in FLOATING else None)
            tensors[name] = Tensor(builder.fill(slot, recipe).values, case.tensors[name].layout)
        found.append(generator.revise(case.with_tensors(tensors)))
    return [
        trial for trial in found if trial and trial.case.derivative_kind == case.derivative_kind
    ]
