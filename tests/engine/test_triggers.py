"""A trigger names what a planted fault needs, and nothing else."""

import pytest

from tensorfuzz.engine.findings import make_finding
from tensorfuzz.model.case import Case
from tests.modes.planted import IN_GRAPH, harness_for, search

pytestmark = pytest.mark.needs("torch")


def triggers(job, op, expression, dtypes=("float32",), kind="value", draws=30):
    findings = search(harness_for(job, "torch", expression, op), draws, dtypes).findings
    failing = (f for f in findings if (f.severity, f.kind) == ("wrong", kind))
    return [{tag for tag in f.trigger if not tag.startswith("symptom")} for f in failing]


def test_a_fault_in_every_kind_of_dtype_is_one_finding_that_names_none(job):
    assert triggers(job, "negative", "x.clone()", ("int32", "float32", "float16")) == [set()]


def test_a_fault_in_one_kind_of_dtype_names_it(job):
    expression = "-x if x.is_floating_point() else x.clone()"
    assert triggers(job, "negative", expression, ("int32", "float32")) == [{"integer"}]


def test_an_optional_tensor_that_is_ignored_is_named(job):
    (trigger, *_) = triggers(job, "linear", "F.linear(x, weight)")
    assert "bias!=None" in trigger


def test_a_choice_that_does_not_matter_is_not_named(job):
    expression = "F.mse_loss(x, target, reduction=reduction) + 1"
    assert triggers(job, "mse_loss", expression)[0] == {"floating"}


def test_a_python_scalar_shrinks(job):
    expression = "x * y if isinstance(y, torch.Tensor) else x + y"
    assert triggers(job, "multiply", expression) == [{"floating", "Python scalar"}]


@pytest.mark.nightly
def test_a_backward_pass_that_needs_all_gradients_asked_for_is_named(job):
    # The sum is right, but x gets twice its gradient if y needs none.
    lone = "isinstance(x, torch.Tensor) and isinstance(y, torch.Tensor) and not y.requires_grad"
    expression = f"x + y + (x - x.detach()).nan_to_num(0, 0, 0) if {lone} else x + y"
    found = triggers(job, "add", expression, kind="gradient", draws=120)
    assert {"floating", "an input that needs no gradient"} in found


def test_an_error_that_a_mode_raises_without_the_op_is_for_any_op(job):
    """With constants alone, torch.export rebuilds a product's nodes out of order."""
    harness = harness_for(job, "torch:export", "x + y", "add")
    case = harness.generator.fill(harness.generator.filler(harness.generator.usual, 0), 0).case
    trial = harness.generator.prepare(Case.of("add", case.args).with_staging(constants=("x", "y")))
    assert "any op" in make_finding(harness, trial, harness.run([trial])[0]).trigger

    own = harness_for(job, "torch:export", f"x.view(7, 7) if {IN_GRAPH['torch']} else x + y", "add")
    trial = own.generator.prepare(Case.of("add", case.args))
    assert "any op" not in make_finding(own, trial, own.run([trial])[0]).trigger
