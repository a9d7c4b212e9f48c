"""What is drawn. No framework runs here."""

from collections import Counter
from functools import cache

import pytest
from hypothesis import strategies as st

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.plans import draw_plans
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.programs import kinds
from tensorfuzz.programs.builder import Builder
from tensorfuzz.programs.harness import BINDING, SPEC, ProgramGenerator
from tensorfuzz.programs.identity import identity
from tensorfuzz.programs.operands import apply
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.sketch import FRAGMENTS, Sketch
from tensorfuzz.programs.strategy import programs
from tensorfuzz.programs.styles import Style, styles
from tensorfuzz_strategies.numerics import ALL


@cache
def generator_for(name):
    target = Target.parse(name)
    return ProgramGenerator(SPEC, BINDING, get_backend(target.backend), target)


def repertoire_for(name, ops=(), dtypes=ALL):
    return Repertoire(generator_for(name).dialect, "", dtypes, ops)


def drawn(name, style, runs, **narrowed):
    repertoire = repertoire_for(name, **narrowed)
    strategies = (programs(generator_for(name), repertoire, style, seed) for seed in range(runs))
    each = (one for seed, some in enumerate(strategies) for one in draw_plans(some, seed, 9)[1:])
    return [one.trials[0].case for one in each if one]


def can_build(add):
    repertoire = repertoire_for("torch:compile")

    @st.composite
    def built(draw):
        builder = Builder(draw, repertoire, 0)
        with builder.attempt():
            add(builder)
        return bool(builder.statements)

    return any(any(draw_plans(built(), seed, 3)) for seed in range(6))


@pytest.mark.nightly
def test_at_least_250_ops_can_take_an_operand():
    def takes_operand(spec):
        operand = Slot((4, 4), "float32" if "float32" in spec.dtypes else spec.dtypes[0])
        return can_build(lambda builder: apply(builder, spec.name, builder.input(operand)))

    offered = filter(generator_for("torch:compile").dialect.offers, catalogue())
    assert sum(takes_operand(catalogue()[op]) for op in offered) >= 250


def test_there_are_40_fragments_and_each_is_valid():
    def is_valid(fragment):
        return can_build(lambda builder: fragment(Sketch(builder, "float32", None, ())))

    assert len(FRAGMENTS) >= 40
    assert [name for name, fragment in FRAGMENTS.items() if not is_valid(fragment)] == []


def test_programs_differ_and_have_views_writes_and_several_outputs():
    cases = drawn("torch:compile", Style(), 20)
    assert len(set(map(identity, cases))) > 0.8 * len(cases) > 80
    assert min(len(case.program.statements) for case in cases) == 2
    seen = Counter()
    for case in cases:
        seen["write"] += any(one.form == "inplace" for one in case.program.statements)
        seen["view"] += bool(kinds.VIEWS.intersection(case.program.ops))
        seen["outputs"] += len(case.program.outputs) > 1
        seen["long"] += len(case.program.statements) > 8
        seen["constant"] += bool(case.constants)
    assert min(seen.values()) >= 5, seen


def test_a_seed_repeats():
    first, second = (list(map(identity, drawn("torch", Style(), 2))) for _ in "ab")
    assert first == second


def test_a_framework_without_writes_gets_updates():
    cases = drawn("jax:jit", Style(themes=("memory",)), 5)
    assert not any(one.form == "inplace" for case in cases for one in case.program.statements)
    assert any(kinds.UPDATES.intersection(case.program.ops) for case in cases)


def test_named_ops_come_with_views_copies_and_writes_alone():
    cases = drawn("torch", Style(), 5, ops=("tanh",), dtypes=("float32",))
    ops = {one.op for case in cases for one in case.program.statements if one.form != "inplace"}
    assert ops - kinds.VIEWS - kinds.UPDATES == {"tanh", "copy"}
    assert all("tanh" in case.program.ops for case in cases)


@pytest.mark.parametrize(
    ("field", "shows"),
    [
        ("derivative", lambda case: case.wrt),
        ("frozen", lambda case: case.constants and case.options["freezing"]),
        ("repeated", lambda case: case.program.calling.earlier and case.program.calling.scalars),
        ("mapped", lambda case: case.program.calling.mapped),
        ("autocast", lambda case: case.program.calling.autocast),
    ],
)
def test_each_way_of_calling_is_drawn(field, shows):
    style = next(s for s in styles(generator_for("torch:compile").dialect) if getattr(s, field))
    assert any(map(shows, drawn("torch:compile", style, 3)))


@pytest.mark.parametrize("op", ["zeta", "multigammaln"])
def test_a_call_whose_domain_holds_no_boolean_is_left_out(op):
    assert not can_build(lambda builder: apply(builder, op, builder.input(Slot((4,), "bool"))))
