"""Guard bands and poison, for any kernel."""

import dataclasses
import json

import numpy as np
import pytest

from tensorfuzz.engine.replay import replay
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Finding, Mismatch
from tests.guards import kernels
from tests.modes.planted import harness_for


def double(x):
    return 2 * x


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (kernels.write_past_the_end, "wrote 1 element past the end of y (allocated at kernels.py:"),
        (kernels.copy_past_the_end, "wrote 1 element past the end of y"),
        (kernels.write_before_the_input, "1 element before the start of x, first at offset -2"),
        (kernels.masked_by_a_product, "output[0] depends on memory 3 elements past the end of x."),
        (kernels.read_by_a_minimum, "depends on memory 1 element past the end of x."),
        (kernels.tail_unwritten, "output[64] was never written."),
        (kernels.ignores_strides, "depends on memory between the elements of x."),
    ],
)
def test_a_fault_is_named_and_its_script_shows_it(failure, script_output, kernel, words):
    layouts = kernel is kernels.ignores_strides
    finding = failure(kernel, double, "(n)->(n)", layouts=layouts).finding
    assert (finding.kind, finding.severity, len(finding.calls)) == ("memory", "wrong", 1)
    assert words in finding.mismatch.summary
    assert finding.mismatch.frequency is None
    assert script_output(finding, kernel).startswith("got ")


def test_a_saved_fault_is_replayed_and_needs_the_second_format(failure, tmp_path):
    first = failure(kernels.tail_unwritten, double, "(n)->(n)", name="op").finding
    again = failure(kernels.tail_unwritten, double, "(n)->(n)", name="op", seed=1)
    assert (again.finding.id, again.finding.kind) == (first.id, "memory")
    (path,) = tmp_path.glob(".tensorfuzz/corpus/*")
    assert json.loads(path.read_text())["format"] == 2


def test_a_waiver_of_the_wrong_value_covers_the_fault_that_causes_it(check, failure):
    fault = failure(kernels.ignores_strides, double, "(n)->(n)", name="op", corpus=False).finding
    trigger = [tag for tag in fault.trigger if not tag.startswith("symptom")] + ["symptom: none"]
    as_released = dataclasses.replace(
        fault, mismatch=Mismatch("value", "wrong", ""), trigger=trigger
    )
    check(kernels.ignores_strides, double, "(n)->(n)", name="op", waive={as_released.id: "known"})


def test_scratch_memory_that_no_result_reads_is_no_fault(check):
    def padded(x):
        scratch = np.empty(x.size + 7, x.dtype)
        scratch[: x.size] = x
        return (2 * scratch)[: x.size]

    check(padded, double, "(n)->(n)")


def test_a_function_may_resize_what_it_allocates(check, notes):
    def growing(x):
        y = np.zeros(1, x.dtype)
        y.resize(x.shape, refcheck=False)
        return y + 2 * x

    check(growing, double, "(n)->(n)")
    assert "resizes what it allocates" in notes()


def test_noise_is_not_laid_to_the_poison(failure):
    rng = np.random.default_rng(0)
    noisy = failure(lambda x: 2 * x + rng.random(x.shape, x.dtype), double, "(n)->(n)")
    assert noisy.finding.kind == "value"


def test_numpy_is_as_it_was_afterwards(check):
    before = dict(vars(np))
    check(double, double, "(n)->(n)")
    assert all(getattr(np, name) is before[name] for name in ("empty", "zeros_like"))


@pytest.mark.needs("torch")
@pytest.mark.parametrize("where", ["forward", "backward", "custom op"])
def test_what_pytorch_allocates_is_guarded(failure, hasty, where):
    import torch

    def kernel(x: torch.Tensor) -> torch.Tensor:
        y = torch.empty_like(x)
        kernels.memory(y, x.numel() + 1)[:] = np.append(2 * x.numpy(force=True), 0)
        return y

    class Double(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: 2 * x)
        backward = staticmethod(lambda ctx, g: kernel(g))

    custom = torch.library.custom_op("guarded::double", kernel, mutates_args=())
    fn = {"forward": kernel, "backward": Double.apply, "custom op": lambda x: custom(x)}[where]
    found = failure(fn, double, "(n)->(n)", target="torch", gradients=where == "backward")
    assert "wrote 1 element past the end of y" in found.finding.mismatch.summary


@pytest.mark.needs("torch")
def test_a_compiled_function_is_still_compiled(check):
    import torch

    graphs = []
    kernel = torch.compile(
        lambda x: torch.empty_like(x).copy_(2 * x),
        backend=lambda graph, inputs: graphs.append(graph) or graph,
        fullgraph=True,
    )
    check(kernel, double, "(n)->(n)", target="torch", dims={"n": 5}, layouts=False, gradients=False)
    assert len(graphs) == 1


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("(-x, POKE)[0]", "past the end of x"),
        ("torch.empty(100_000)[:2] - x", "depends on memory that was never filled"),
    ],
)
def test_a_built_in_op_is_guarded_in_its_worker(job, source, words):
    poke = "__import__('ctypes').memset(x.data_ptr() + x.nbytes, 0, 4)"
    harness = harness_for(job, "torch", source.replace("POKE", poke), "negative")
    case = Case.of("negative", {"x": Tensor(np.ones(2, "float32"))})
    (verdict,) = harness.run([harness.generator.prepare(case)])
    assert (verdict.kind, verdict.others) == ("memory", ())
    assert words in verdict.summary
    if verdict.explains:
        filed = Finding("negative", harness.target, Mismatch("value", "wrong", ""), (case,), ())
        assert replay(harness, filed).kind == "value"


def test_a_passing_check_leaves_no_file(check, tmp_path):
    check(double, double, "(n)->(n)")
    assert not (tmp_path / ".tensorfuzz").exists()
