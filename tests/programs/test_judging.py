"""What a program is judged on, and what is no finding."""

from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.backends.binding import bind
from tensorfuzz.model.case import Derivative, Tensor
from tensorfuzz.model.finding import Inconclusive, Mismatch, Passed
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.programs.dialect import Invalid
from tensorfuzz.programs.harness import expected
from tensorfuzz_strategies.layouts import View
from tests.programs.support import call, harness_on, program, verdict_on

pytestmark = pytest.mark.needs("torch")
TAIL, HEAD = ((1, None, None),), ((None, -1, None),)
SHIFT = program(
    [[1, 2, 3, 4]],
    call("v0", "getitem", "x0", HEAD),
    call("v1", "copy", "v0"),
    call(None, "setitem", "x0", TAIL, "v1"),
)
RANDOM = np.random.default_rng(0).normal(size=(3, 64))


def test_a_write_shows_in_the_input_and_in_its_views(job):
    case = SHIFT.with_program(outputs=("v0", "v1"))
    harness = harness_on(job, "torch")
    outputs = expected(harness.generator.checked(case)).outputs
    assert [output.tolist() for output in outputs] == [[1, 1, 2], [1, 2, 3], [1, 1, 2, 3]]
    assert isinstance(verdict_on(harness, case), Passed)


def test_a_lost_write_is_wrong_although_every_output_is_right(job):
    verdict = verdict_on(harness_on(job, "torch", setitem=bind("x", inplace="x.clone()")), SHIFT)
    assert (verdict.kind, verdict.severity) == ("value", "wrong")
    assert verdict.summary.startswith("x0[")


@pytest.mark.parametrize(
    ("op", "planted", "summary"),
    [
        ("copy", "x", "v1 shares memory with x0, and should not."),
        ("swapaxes", "x.T.clone()", "v1 does not share memory with x0, and should."),
    ],
)
def test_sharing_of_memory_is_judged(job, op, planted, summary):
    last = call("v1", op, "v0", *(0, 1) * (op == "swapaxes"))
    case = program([np.eye(2)], call("v0", "getitem", "x0", ((0, None, None),)), last)
    assert isinstance(verdict_on(harness_on(job, "torch"), case), Passed)
    verdict = verdict_on(harness_on(job, "torch", **{op: planted}), case)
    assert (verdict.kind, verdict.summary) == ("alias", summary)


def test_inputs_in_one_storage_see_each_others_writes(job):
    storage = np.arange(4, dtype="float32")
    inputs = [Tensor.viewing(View(storage, (0,), ((k, k + 3, 1),), (3,))) for k in (0, 1)]
    case = program(inputs, call(None, "add", "x0", 10.0), call("v0", "copy", "x1"))
    harness = harness_on(job, "torch")
    assert expected(harness.generator.checked(case)).outputs[0].tolist() == [11, 12, 3]
    assert isinstance(verdict_on(harness, case), Passed)


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ([call("v0", "getitem", "x0", HEAD), call(None, "setitem", "x0", TAIL, "v0")], "reads"),
        ([call("v0", "broadcast_to", "x0", (2, 3)), call(None, "add", "v0", 1.0)], "are one"),
        ([call("v0", "negative", "x0"), call("v1", "log", "v0")], "not finite"),
        ([call("v0", "negative", "v7")], "not defined"),
    ],
)
def test_a_program_without_a_defined_result_is_refused(job, statements, reason):
    with pytest.raises(Invalid, match=reason):
        harness_on(job, "torch").generator.checked(program([[1, 2, 3]], *statements))


def test_a_compiler_may_drop_a_rounding_or_keep_it(job):
    case = program(
        [RANDOM[0]],
        call("v0", "astype", "x0", "bfloat16"),
        call("v1", "astype", "v0", "float32"),
        call("v2", "subtract", "v1", "x0"),
    )
    for planted in ({}, {"astype": "x * 1"}):
        assert not isinstance(verdict_on(harness_on(job, "torch", **planted), case), Mismatch)


def test_cancellation_is_no_finding_and_hides_no_larger_error(job):
    case = program(
        RANDOM[:2],
        call("v0", "add", "x0", 1000.0),
        call("v1", "multiply", "v0", "x1"),
        call("v2", "multiply", "x1", 1000.0),
        call("v3", "subtract", "v1", "v2"),
    )
    assert isinstance(verdict_on(harness_on(job, "torch"), case), Passed)
    assert verdict_on(harness_on(job, "torch", subtract="x - y + 0.05"), case).severity == "wrong"


def test_autocast_may_round_the_operands_of_a_product(job):
    case = program(RANDOM[:2].reshape(2, 8, 8), call("v0", "matmul", "x0", "x1"))
    assert isinstance(
        verdict_on(harness_on(job, "torch"), case.with_calling(autocast="float16")), Passed
    )


def test_a_difference_that_rounds_to_zero_is_no_finding_in_a_quotient(job):
    case = program(
        [[1.0], [1e-9]],
        call("v0", "add", "x0", "x1"),
        call("v1", "subtract", "v0", "x0"),
        call("v2", "add", "v1", 1e-30),
        call("v3", "divide", "v2", "v2"),
    )
    verdict = verdict_on(harness_on(job, "torch", add="x + y * (not isinstance(y, float))"), case)
    assert not isinstance(verdict, Mismatch)


@pytest.mark.parametrize("kind", ["reverse", "forward", "second", "forward_over_forward"])
def test_derivatives_are_carried_through_the_statements(job, kind):
    case = program(RANDOM[:1], call("v0", "sin", "x0"), call("v1", "multiply", "v0", "x0"))
    case = replace(case, derivative=Derivative(kind, ("x0",)))
    assert isinstance(verdict_on(harness_on(job, "torch"), case), Passed)
    verdict = verdict_on(harness_on(job, "torch", multiply="x.detach() * y"), case)
    assert (verdict.kind, verdict.severity) == ("gradient", "wrong")


@pytest.mark.parametrize(("constants", "kind"), [(("x1", "x2"), Inconclusive), ((), Mismatch)])
def test_a_scale_may_be_folded_into_weights_only_if_they_are_constant(job, constants, kind):
    x, weights, scale = (
        np.array(one, "float16") for one in ([[61, 59]], [[2.27, -2.345]], [3.035])
    )
    inputs = list(map(Tensor, (x, weights, scale)))
    case = program(
        inputs, call("v0", "linear", "x0", "x1", None), call("v1", "multiply", "v0", "x2")
    )
    harness = harness_on(job, "torch:export")
    trial = harness.generator.checked(case.with_staging(constants=constants))
    folded = x.astype(float) @ (weights * scale).T
    returned = Returned((Result(folded.astype("float16"), "float16"),))
    assert isinstance(harness.judged(trial, returned), kind)
