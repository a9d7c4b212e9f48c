"""Triton kernels on its real interpreter."""

import functools
import importlib
import importlib.util
import subprocess
import sys

import hypothesis
import pytest

import tensorfuzz
from tensorfuzz.guards.triton import arithmetic, readiness, scope
from tests.support import ROOT, lacking

pytestmark = pytest.mark.needs("torch")
SHORT = hypothesis.settings(max_examples=8)


@pytest.fixture(autouse=True)
def torch(monkeypatch):
    if importlib.util.find_spec("triton") is None:
        lacking("it needs Triton")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    return importlib.import_module("torch")


@pytest.fixture
def kernels():
    return importlib.import_module("tests.guards.triton_kernels")


@pytest.fixture
def compare(torch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(kernel, reference, dtype="float32", **options):
        example = (torch.linspace(-3, 3, 20).to(getattr(torch, dtype)),)
        usual = {"dims": {"a": [1, 9, 20]}, "gradients": False, "layouts": False, "seed": 0}
        tensorfuzz.compare(kernel, reference, example, settings=SHORT, **usual | options)

    return run


@pytest.mark.parametrize("way", ["arithmetic", "libdevice", "python", "counter", "scan", "either"])
def test_a_right_bfloat16_kernel_passes(compare, kernels, torch, notes, way):
    references = {
        "arithmetic": lambda x: torch.where(x > 0, -2 * x, 4 * x),
        "libdevice": lambda x: x.abs().log1p(),
        "python": lambda x: torch.where((x > 0) & (x <= 2), x.clamp(max=1), x.clamp(min=-1) / 2),
        "counter": lambda x: 2 * x,
        "scan": lambda x: x.max().expand(x.shape),
        "either": torch.clone,
    }
    compare(kernels.each(way), references[way], "bfloat16")
    assert "ran in its interpreter" in notes()
    assert ("not watched" in notes()) == (way == "either")


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_a_cast_rounds_as_pytorchs_does(kernels, torch, name):
    dtype, x = getattr(torch, name), torch.linspace(-2.05, 2.05, 64)
    with scope.TritonScope({}):
        assert torch.equal(kernels.cast_to(dtype)(x).float(), x.to(dtype).float())


def test_atomics_add_in_bfloat16(kernels, torch):
    with scope.TritonScope({}):
        assert kernels.atomic_sum(torch.tensor([256.0, 1, 1, 2]).bfloat16()).item() == 258


def test_the_repairs_end_with_the_check(compare, kernels, torch):
    from triton.runtime import autotuner, interpreter

    owners = interpreter.interpreter_builder, interpreter.GridExecutor, autotuner.Autotuner
    parts = {"grid_dim", "grid_idx"}
    state = lambda: [{k: v for k, v in vars(o).items() if k not in parts} for o in owners]  # noqa: E731
    before = state()
    compare(kernels.each("counter"), lambda x: 2 * x)
    assert state() == before


def test_a_dtype_is_refused_where_its_proof_fails(compare, kernels, monkeypatch):
    monkeypatch.setattr(arithmetic, "_in_float32", lambda operation, *values: operation(*values))
    proofs = functools.cache(readiness._failed_proofs.__wrapped__)
    monkeypatch.setattr(readiness, "_failed_proofs", proofs)
    with pytest.raises(tensorfuzz.NotChecked, match="gets a known bfloat16 kernel wrong"):
        compare(kernels.each("counter"), lambda x: 2 * x, "bfloat16")
    compare(kernels.each("counter"), lambda x: 2 * x)


def test_what_the_interpreter_lacks_is_no_finding(compare, kernels, torch):
    with pytest.raises(tensorfuzz.NotChecked, match="inline_asm not supported"):
        compare(kernels.each("assembly"), torch.clone)


def test_an_access_that_lands_in_another_argument_is_a_fault(compare, kernels, torch):
    with pytest.raises(tensorfuzz.Failure, match=r"(end|start) of x_ptr") as caught:
        compare(kernels.each("another"), torch.zeros_like)
    assert "In _each, triton_kernels.py:" in caught.value.finding.mismatch.summary


def test_a_bad_configuration_is_named_and_scripted(compare, kernels, torch, script_output):
    with pytest.raises(tensorfuzz.Failure) as caught:
        compare(kernels.copy_with_a_short_block, torch.clone, "bfloat16")
    assert "This is _copy: BLOCK=8." in caught.value.finding.mismatch.summary
    shown = script_output(caught.value.finding, kernels.copy_with_a_short_block)
    assert shown.startswith("got 0.0 expected")


def test_a_configuration_that_the_kernel_rules_out_is_passed_over(compare, kernels, torch):
    compare(kernels.copy_with_an_unsuited_block, torch.clone)


def test_programs_may_wait_for_each_other(compare, kernels):
    compare(kernels.cumsum_in_turns, lambda x: x.cumsum(0), dims={"a": [3]})


@pytest.mark.parametrize(
    "name",
    [
        "add/store_mask",
        "shift/race_in_place",
        "column_sum/race",
        "row_sum/column_stride",
        "softmax/int32_offset",
        "rms_norm/idle_program",
        "shift/copy",
    ],
)
@pytest.mark.sampled(2)
def test_a_kernel_of_the_benchmark(hasty, name):
    from benchmarks.triton_score import KERNELS, attempt

    (kernel,) = (kernel for kernel in KERNELS if kernel.name == name)
    failure = attempt(kernel, settings=hypothesis.settings(max_examples=40))
    assert kernel.words in " ".join(str(failure).split()) if kernel.buggy else failure is None


def test_a_script_shows_an_access_out_of_bounds(compare, kernels, torch, script_output):
    with pytest.raises(tensorfuzz.Failure) as caught:
        compare(kernels.read_a_whole_block, torch.clone)
    assert "past the end of x_ptr" in script_output(
        caught.value.finding, kernels.read_a_whole_block
    )


def test_a_kernel_with_no_backward_pass_has_its_outputs_checked(compare, kernels, notes):
    compare(kernels.each("counter"), lambda x: 2 * x, gradients=None)
    assert "No gradients were checked" in notes()
    with pytest.raises(tensorfuzz.Failure, match="WRONG value"):
        compare(kernels.each("counter"), lambda x: 3 * x, gradients=None)


@pytest.mark.parametrize("asked_by", ["option", "example"])
def test_a_missing_backward_pass_fails_where_gradients_were_asked_for(kernels, torch, asked_by):
    example = (torch.ones(9, requires_grad=asked_by == "example"),)
    options = {"gradients": asked_by == "option" or None, "dims": {"a": 9}, "corpus": False}
    with pytest.raises(tensorfuzz.Failure, match="no derivative at all"):
        tensorfuzz.compare(kernels.each("counter"), lambda x: 2 * x, example, seed=0, **options)


def test_a_function_without_triton_must_have_its_gradient(compare, kernels):
    with pytest.raises(tensorfuzz.Failure, match="no derivative at all"):
        compare(lambda x: 2 * x.detach(), lambda x: 2 * x, gradients=None)


def test_with_no_gpu_and_no_interpreter_nothing_is_checked_or_saved(tmp_path, monkeypatch):
    script = """
import torch, tensorfuzz
from tests.guards.triton_kernels import each
tensorfuzz.compare(each("counter"), lambda x: 2 * x, (torch.ones(9),), seed=0)
"""
    monkeypatch.delenv("TRITON_INTERPRET")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    last = ran.stderr.decode().partition("NotChecked: ")[2]
    assert "set TRITON_INTERPRET=1" in " ".join(last.split())
    assert list(tmp_path.rglob("*.json")) == []
