"""Whom a failing program is blamed on, and how small it gets."""

from dataclasses import replace

import pytest

from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.target import Target
from tests.modes.planted import ALL_MODES, IN_GRAPH
from tests.programs.support import call, harness_on, program, search, triage_for
from tests.support import on

# Each is right on an input, and wrong on what another op has made.
WRONG_ON_A_VIEW = "torch.tanh(x) * (2 if x._is_view() and x.storage_offset() == 3 else 1)"
LONG = program(
    [[[1, 2, 3], [4, 5, 6]], [0.5, 0.25, 2]],
    replace(call("v0", "multiply", "x0", 0.125), form="operator"),
    call("v1", "add", "v0", "x1"),
    call("v2", "cos", "v1"),
    call("v3", "getitem", "v2", (1,)),
    call("v4", "tanh", "v3"),
    call("v5", "exp", "x1"),
    call("v6", "subtract", "v4", "v5"),
    outputs=("v1", "v6"),
)


def settled(harness, *cases):
    triage = triage_for(harness)
    for case in cases:
        trial = harness.generator.revise(case)
        (verdict,) = harness.run([trial])
        assert isinstance(verdict, Mismatch)
        triage.settle(Plan("float32", {}), trial, verdict, None)
    return triage


@pytest.mark.needs("torch")
def test_a_program_shrinks_until_no_statement_can_go_and_is_filed_once(job):
    other = LONG.with_program(outputs=("v6",))
    triage = settled(harness_on(job, "torch", tanh=WRONG_ON_A_VIEW), LONG, other)
    (finding,) = triage.findings
    assert (finding.op, finding.case.program.ops) == ("program", ["getitem", "tanh"])
    assert triage.tally.masked == 1


@pytest.mark.needs("torch")
def test_a_program_that_shrinks_to_one_op_is_that_ops_finding(job):
    triage = settled(harness_on(job, "torch", tanh="torch.tanh(x) * 2"), LONG, LONG)
    assert [(finding.op, finding.case.is_program) for finding in triage.findings] == [
        ("tanh", False)
    ]


@pytest.mark.needs("tensorflow")
def test_in_a_graph_too_and_under_eager_if_eager_shares_it(job):
    for factor, mode in ((f"(2 if {IN_GRAPH['tensorflow']} else 1)", "xla"), ("2", "eager")):
        harness = harness_on(job, "tensorflow:xla", tanh=f"tf.tanh(x) * {factor}")
        (finding,) = settled(harness, LONG).findings
        assert (finding.op, finding.target) == ("tanh", Target("tensorflow", mode))


@pytest.mark.needs("torch")
@pytest.mark.needs_compiler
def test_the_stage_that_first_goes_wrong_is_named(job):
    times_one = program([[1, 2]], call("v0", "ones_like", "x0"), call("v1", "multiply", "x0", "v0"))
    (finding,) = settled(harness_on(job, "torch:compile"), times_one).findings
    assert finding.kind == "alias"
    assert "It first goes wrong in constant_fold_uniform_value." in finding.notes


@pytest.mark.needs("torch")
@pytest.mark.nightly
def test_a_search_finds_a_fault_that_needs_two_statements(job):
    planted = "torch.tanh(x) * (2 if x._is_view() and x._base._version else 1)"
    found = search(harness_on(job, "torch", tanh=planted), 150, ["tanh"], ["float32"]).findings
    assert any("tanh" in (ops := f.case.program.ops) and 1 < len(ops) <= 3 for f in found)


@pytest.mark.parametrize("name", [on(name) for name in ("numpy", *IN_GRAPH, *ALL_MODES)])
def test_programs_are_judged_on_every_target(job, name):
    harness = harness_on(job, name)
    case = LONG.with_program(outputs=("v1", "v3", "v6"))
    (verdict,) = harness.run([harness.generator.revise(case)])
    assert verdict.checked.judged == 12
    assert not isinstance(verdict, Mismatch)


@pytest.mark.needs("tensorflow")
def test_an_exception_beside_an_op_that_the_converter_lacks_is_no_finding(job):
    # The first is the refusal of a lone call. In a longer graph another exception comes first.
    raising = (
        "exec('raise NotImplementedError' if x.op.type == 'Placeholder' else 'raise KeyError')"
    )
    harness = harness_on(
        job, "tensorflow:function", tanh=f"{raising} if {IN_GRAPH['tensorflow']} else tf.tanh(x)"
    )
    case = program([[1, 2]], call("v0", "cos", "x0"), call("v1", "tanh", "v0"))
    assert settled(harness, case).findings == []
