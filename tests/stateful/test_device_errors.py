"""A GPU's errors, on a simulated one and with CUDA's own messages."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest

import tensorfuzz
from tensorfuzz.backends.device_errors import is_device_assert, is_out_of_memory, sticky_error
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Job
from tensorfuzz.engine.harness import OUT_OF_MEMORY
from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Passed
from tensorfuzz.model.target import Target
from tensorfuzz.report.repro import repro_script
from tensorfuzz.workers import process
from tensorfuzz.workers.device_watch import DeviceWatch
from tensorfuzz.workers.runner import DeviceLostHere, LocalRunner, encode
from tests.stateful.simulated import simulated_gpu
from tests.stateful.simulated.simulated_backend import BACKEND
from tests.stateful.support import trial_on
from tests.support import cli

GPU = "cuda:0"
SHORT = {"seed": 0, "corpus": False, "settings": hypothesis.settings(max_examples=10)}


def verdict(harness, device=GPU, **call):
    return harness.run([trial_on(harness, device, **call)])[0]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (simulated_gpu.ASSERT, "assert"),
        ("Triton Error [CUDA]: device-side assert triggered", "assert"),
        (simulated_gpu.ILLEGAL, "sticky"),
        ("CUDA error: operation not supported on global/shared address space", "sticky"),
        ("(External) CUDA error(719), unspecified launch failure.", "sticky"),
        ("INTERNAL: Failed to synchronize the stream: CUDA_ERROR_ILLEGAL_ADDRESS", "sticky"),
        (simulated_gpu.FULL, "full"),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", "full"),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4096 bytes.", "full"),
        ("OOM when allocating tensor with shape[3] and type float", "full"),
        ("CUDA error: invalid configuration argument", None),
        ("out of resource: shared memory, Required: 131072, Hardware limit: 101376", None),
        ("load of misaligned address 0x01", None),
    ],
)
def test_what_a_message_means(text, meaning):
    assert is_device_assert(text) == (meaning == "assert")
    assert bool(sticky_error(text)) == (meaning in ("assert", "sticky"))
    assert is_out_of_memory(text, True) == (meaning == "full")


def test_an_assert_refuses_a_bad_index_and_later_calls_are_judged(simulated):
    harness = simulated("take", "gather(x, indices, axis)")
    bad, good = trial_on(harness, GPU, BAD_INDEX), trial_on(harness, GPU)
    assert harness.run([good, bad, good]) == [Passed(), Passed()]
    assert harness.run([good]) == [Passed()]
    assert not harness.support.refused_dtypes


def test_an_assert_on_a_valid_call_is_its_error(simulated):
    failure = verdict(simulated("negative", "launch(-x, ASSERT)"))
    assert (failure.kind, failure.severity) == ("error", "wrong")
    assert failure.summary == "It raised RuntimeError: CUDA error: device-side assert triggered"


@pytest.mark.parametrize("error", ["ILLEGAL", "'a message that nobody has seen yet'"])
def test_any_other_sticky_error_is_a_crash_even_on_a_bad_index(simulated, error):
    harness = simulated("take", f"gather(x, indices, axis, {error})")
    failure = verdict(harness, invalid=BAD_INDEX)
    assert (failure.kind, failure.severity) == ("crash", "crash")
    assert "lost its device" in failure.summary
    assert verdict(harness) == Passed()


def test_the_drivers_error_is_preferred_to_a_librarys(simulated):
    harness = simulated("negative", "launch(x, ILLEGAL) + fail('CUBLAS_STATUS_NOT_SUPPORTED')")
    assert verdict(harness).summary.endswith("an illegal memory access was encountered.")


def test_a_run_with_asserts_keeps_its_finding(simulated, tmp_path):
    (info := tmp_path / "simulated-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: simulated\nVersion: 1\n")
    entry = "[tensorfuzz.backends]\nsimulated = simulated_backend:BACKEND"
    (info / "entry_points.txt").write_text(entry)
    place = {"cwd": tmp_path, "env": {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{tmp_path}"}}
    flags = "--target simulated@cuda:1 --dtype float32 --examples 2 --seed 0 --jobs 1 --no-programs"
    ran = cli("run", *flags.split(), "--json=run.json", **place)
    assert ran.returncode == 1, ran.stdout + ran.stderr
    report = json.loads((tmp_path / "run.json").read_text())
    found = {finding["op"]: finding for finding in report["findings"]}
    assert {op: one["kind"] for op, one in found.items()} == {"negative": "value"}
    assert (tmp_path / "asserted").exists()
    assert report["unsupported"] == 0


def test_the_script_for_a_lost_device_fails(simulated, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(simulated_gpu.__file__).parent)
    harness = simulated("take", "gather(x, indices, axis, ILLEGAL)", device="cuda:1")
    trial = trial_on(harness, "cuda:1", BAD_INDEX)
    finding = Finding(
        op="take",
        target=harness.target,
        mismatch=harness.run([trial])[0],
        calls=(trial.case,),
        trigger=(),
        versions={},
    )
    script = repro_script(finding, harness.backend, [harness.generator.source(trial)])
    (tmp_path / "repro.py").write_text(script)
    shown = subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True, text=True)
    assert (shown.returncode, "illegal memory access" in shown.stderr) == (1, True), shown


def test_a_full_device_is_inconclusive_and_its_worker_is_replaced(simulated):
    harness = simulated("negative", "fill_up(-x, 'float32')")
    trial = trial_on(harness, GPU)
    assert harness.run([trial, trial]) == [Passed(), OUT_OF_MEMORY]
    assert harness.run([trial]) == [Passed()]
    assert not harness.support.refused_dtypes


def test_a_full_device_says_nothing_about_what_is_supported(simulated):
    harness = simulated("negative", "fill_up(x, 'float32') + fail('it is not implemented')")
    assert verdict(harness) == OUT_OF_MEMORY
    assert not harness.support.refused_dtypes


def test_the_hosts_running_out_of_memory_is_still_a_finding(simulated):
    harness = simulated("negative", "fail('out of memory')", device="any")
    assert verdict(harness, "cpu").kind == "error"
    assert verdict(harness) == OUT_OF_MEMORY


def test_a_devices_start_is_neither_a_hang_nor_a_leak(simulated, monkeypatch):
    for name, value in {
        "_LEAKED_MEMORY": 2**25,
        "_DEVICE_MEMORY": 0,
        "_DEVICE_PATIENCE": 0,
    }.items():
        monkeypatch.setattr(process, name, value)
    harness = simulated("negative", "-x", device="slow:0")
    assert harness.run([trial_on(harness, "slow:0")], patience=0.4) == [Passed()]
    assert harness.runner.past.ops == {"negative"}


def test_a_hang_on_a_device_is_measured_in_wall_time(simulated, monkeypatch):
    monkeypatch.setattr(process, "_DEVICE_PATIENCE", 0)
    harness = simulated("negative", "poll_for_ever()")
    (failure,) = harness.run([trial_on(harness, GPU)], patience=0.5)
    assert failure.summary == "The process gave no answer in 1 s of wall time."


def test_a_device_that_does_not_start_is_an_error(simulated):
    with pytest.raises(UsageError, match=r"could not start broken:0: .* driver .* too old"):
        verdict(simulated("negative", "-x", device="broken:0"), "broken:0")


def test_this_process_makes_no_call_on_a_device_that_was_lost_before(monkeypatch):
    monkeypatch.setitem(sys.modules, "simulated_gpu", simulated_gpu)
    monkeypatch.setitem(simulated_gpu.STATE, "error", simulated_gpu.ASSERT)
    call = encode(Case.of("", {}).with_staging(device=GPU), "def op():\n    return ()\n", False)
    with pytest.raises(DeviceLostHere, match="cuda:0 was unusable before the first call"):
        LocalRunner(BACKEND, "eager", {}).run([call])


def test_a_guard_that_cannot_read_a_lost_device_is_no_crash_of_its_own(monkeypatch):
    monkeypatch.setitem(simulated_gpu.STATE, "error", None)

    def run(call):
        simulated_gpu.launch(None, call["error"])
        raise RuntimeError("the guard bands cannot be read")

    watch = DeviceWatch(SimpleNamespace(runtime=vars(simulated_gpu), run=run))
    assert watch.start(GPU) is None
    with pytest.raises(RuntimeError, match="guard bands"):
        watch.run({"device": GPU, "error": None})
    reply = watch.run({"device": GPU, "error": simulated_gpu.ASSERT})
    assert reply == {"lost": ("RuntimeError", "CUDA error: device-side assert triggered")}


def poisonous_kernel():
    """Once it has seen over 3 elements, it raises in every later call in that process."""
    errors = []

    def kernel(x):
        if errors or x.numel() > 3:
            errors.append(x.numel())
            raise RuntimeError(simulated_gpu.ILLEGAL)
        return 2 * x

    return kernel, errors


@pytest.mark.needs("torch")
def test_a_check_in_this_process_stops_at_a_sticky_error():
    kernel, errors = poisonous_kernel()
    with pytest.raises(tensorfuzz.Failure, match=r"(?s)illegal memory.*isolate=True") as caught:
        tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", target="torch", **SHORT)
    (size,) = errors
    assert f"x float32[{size}]" in str(caught.value)


@pytest.mark.needs("torch")
def test_an_isolated_check_shrinks_a_sticky_error():
    kernel, options = poisonous_kernel()[0], {"isolate": True, "gradients": False, **SHORT}
    with pytest.raises(tensorfuzz.Failure) as caught:
        tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", target="torch", **options)
    finding = caught.value.finding
    assert (finding.kind, finding.case.elements, len(finding.calls)) == ("crash", 4, 1)


@pytest.mark.needs("torch")
def test_compare_tries_no_bad_index_on_a_device():
    from tensorfuzz.oracle.native.function import FrameworkFunction
    from tensorfuzz.testing.probing import Probe
    from tensorfuzz.workers.execute import load_runtime

    def take(x, indices):
        if x.is_meta:
            raise RuntimeError(simulated_gpu.ASSERT)
        return (x[indices],)

    backend = get_backend("torch")
    function = FrameworkFunction(take, backend, load_runtime(backend.runtime))
    probe = Probe(function, {"x": np.ones(3, np.float32), "indices": np.array([1])}, {}, "meta")
    assert [probe.is_defined({"indices": np.array([i])}) for i in (2, 3)] == [True, False]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("torch", {"CUDA_VISIBLE_DEVICES": ""}),
        ("torch@cuda", {"CUDA_VISIBLE_DEVICES": "3"}),
        ("paddle@any", {"CUDA_VISIBLE_DEVICES": "3"}),
        ("array_api", {"CUDA_VISIBLE_DEVICES": "3"}),
        ("tensorflow@cpu:1", {"CUDA_VISIBLE_DEVICES": ""}),
        ("tensorflow@gpu", {"CUDA_VISIBLE_DEVICES": "3", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}),
        ("jax@sharded", {"JAX_PLATFORMS": "cpu"}),
        ("jax@gpu", {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}),
    ],
)
def test_what_a_worker_may_take_of_the_gpus(target, expected, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    monkeypatch.setenv("JAX_PLATFORMS", "cuda")
    # Other tests register ops of their own, for which the GPUs stay visible.
    monkeypatch.setattr("tensorfuzz.campaign.job.catalogue", dict)
    (python := tmp_path / "python").write_text(f"#!/bin/sh\nenv > {tmp_path / 'env'}\n")
    python.chmod(0o755)
    target = Target.parse(target)
    with pytest.raises(UsageError, match="did not start"):
        Job({target.backend: str(python)}).start([target])
    seen = set((tmp_path / "env").read_text().splitlines())
    assert {f"{name}={value}" for name, value in expected.items()} <= seen
