"""Several devices, with what one CPU offers."""

import subprocess
import sys

import pytest

from tensorfuzz.backends.source import op_source
from tensorfuzz.engine.plans import draw_plans, plans
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Passed
from tensorfuzz.report.failure import describe
from tensorfuzz.report.repro import repro_script
from tests.stateful.support import first_wrong, harness_of, verdict_on
from tests.support import on

PLAIN = {"forms": ["function"], "derivatives": [None]}


@pytest.mark.parametrize(
    ("target", "devices"),
    [
        on("tensorflow:eager@any", {"cpu", "cpu:1"}),
        on("jax:eager@any", {"cpu", "cpu:1", "sharded"}),
    ],
)
def test_any_draws_every_device(job, target, devices):
    harness = harness_of(job, "negative", target)
    drawn = draw_plans(plans(harness.spec, harness.generator.choices(["float32"])), 0, 40)
    assert {plan.device for plan in drawn} >= devices
    assert first_wrong(harness, 10) is None


@pytest.mark.needs("tensorflow")
def test_a_fault_on_one_device_names_it(job):
    faulty = "x if x.device.endswith('CPU:1') else -x"
    finding = first_wrong(harness_of(job, "negative", "tensorflow@any", faulty), 20, **PLAIN)
    assert (finding.case.device, finding.case.elements) == ("cpu:1", 1)
    assert "on cpu:1" in finding.trigger
    assert "cpu:1" in describe(finding)


@pytest.mark.needs("jax")
def test_a_result_on_another_device_is_a_finding(job, tmp_path):
    faulty = harness_of(job, "negative", "jax@any", "jax.device_put(-x, jax.devices('cpu')[0])")
    finding = first_wrong(faulty, 3, devices=["cpu:1"], **PLAIN)
    assert "is on cpu:0, expected on cpu:1" in finding.mismatch.summary
    source = op_source(finding.case, faulty.generator.binding, False)
    (tmp_path / "repro.py").write_text(repro_script(finding, faulty.backend, [source]))
    done = subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (1, "got cpu expected cpu:1")


@pytest.mark.needs("jax")
def test_sharded_arrays_are_split(job):
    whole = "x.shape == x.addressable_shards[0].data.shape"
    expression = f"x if x.size and x.ndim and len(x) % 2 == 0 and {whole} else -x"
    harness = harness_of(job, "negative", "jax@any", expression)
    assert first_wrong(harness, 10, devices=["sharded"], **PLAIN) is None


@pytest.mark.needs("tensorflow")
def test_tf32_is_off_during_a_call(job):
    expression = "x if tf.config.experimental.tensor_float_32_execution_enabled() else -x"
    assert isinstance(verdict_on(harness_of(job, "negative", "tensorflow", expression)), Passed)


@pytest.mark.needs("paddle")
def test_an_absent_device_is_an_error(job):
    with pytest.raises(UsageError, match="paddle has no device 'ipu'; it has cpu"):
        harness_of(job, "negative", "paddle@ipu").generator.devices()


@pytest.mark.needs("oneflow")
@pytest.mark.parametrize(("sbp", "seen"), [("broadcast", "broadcast"), ("split", "split(0)")])
def test_global_tensors(job, monkeypatch, sbp, seen):
    expression = f"-x if not x.is_global or not x.ndim or x.sbp[0] == flow.sbp.{seen} else x"
    harness = harness_of(job, "negative", "oneflow:global", expression)
    monkeypatch.setattr(harness.generator, "options", {"sbp": sbp})
    monkeypatch.setattr("tensorfuzz.engine.graph_filling._constants", lambda *_: ())
    assert first_wrong(harness, 5, forms=["function"]) is None
    only_global = harness_of(job, "negative", "oneflow:global", "x if x.is_global else -x")
    assert first_wrong(only_global, 5, **PLAIN).target.mode == "global"
