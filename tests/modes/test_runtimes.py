"""LiteRT and OpenVINO: a case counts only if it ran there, at the precision that it asked for."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Case, Staging, Tensor
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.testing.identity import choose_targets
from tensorfuzz.testing.journal import JOURNAL
from tests.modes.planted import IN_GRAPH, harness_for, product, tensor, verdicts
from tests.programs.support import call, harness_on, program, verdict_on
from tests.support import ROOT, cli, on

OPENVINO = [on("torch:openvino"), on("tensorflow:openvino")]
# A backend with eager code and one mode, whose runtime is nowhere.
WITHOUT_THE_EXTRA = """
from dataclasses import replace
from tensorfuzz.backends.registry import get_backend

modes = get_backend("torch").modes
modes["openvino"] = replace(modes["openvino"], requires=("no_such_runtime",), importer=None)
for name in modes.keys() - {"eager", "openvino"}:
    del modes[name]
"""


def operands(dtype, **staging):
    args = {"x": tensor(3, dtype=dtype), "y": tensor(3, seed=1, dtype=dtype)}
    return Case.of("multiply", args, staging=Staging(**staging))


def reason(harness, case):
    (verdict,) = verdicts(harness, [case])
    assert isinstance(verdict, Unsupported), verdict
    return verdict.reason


@pytest.mark.parametrize("name", OPENVINO)
@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_a_dtype_that_openvino_narrows_is_unsupported(job, name, dtype):
    for constants in ((), ("y",)):
        assert "narrows" in reason(harness_for(job, name), operands(dtype, constants=constants))


def test_a_run_draws_a_lacking_dtype_only_if_it_has_no_other():
    mode = get_backend("torch").modes["openvino"]
    assert mode.worth_drawing(["float64", "float32", "int64"]) == ["float32"]
    assert mode.worth_drawing(["float64"]) == ["float64"]


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        on("torch:openvino", "(x.double() * y).float()"),
        on(
            "tensorflow:openvino", "tf.cast(tf.cast(x, 'float64') * tf.cast(y, 'float64'), x.dtype)"
        ),
    ],
)
def test_so_is_one_that_is_only_used_inside(job, name, expression):
    assert "narrows" in reason(harness_for(job, name, expression), product())


@pytest.mark.parametrize("name", OPENVINO)
def test_openvino_multiplies_matrices_in_float32_or_not_at_all(job, name):
    args = {"x": tensor(8, 32), "y": tensor(32, 16)}
    harness = harness_for(job, name, "x @ y", op="matmul")
    assert verdicts(harness, [Case.of("matmul", args)]) == [Passed()]
    default = {"INFERENCE_PRECISION_HINT": "bf16", "EXECUTION_MODE_HINT": "PERFORMANCE"}
    (verdict,) = verdicts(harness, [Case.of("matmul", args, staging=Staging(options=default))])
    # A processor without bfloat16 ignores the hint.
    assert verdict == Passed() or "would compute" in verdict.reason


@pytest.mark.needs("tensorflow")
def test_litert_gets_no_credit_for_tensorflows_kernels(job):
    harness = harness_for(job, "tensorflow:litert")
    assert "neither a custom op" in reason(harness, operands("float64"))
    summing = harness_for(job, "tensorflow:litert", "x * tf.reduce_sum(y)")
    assert "failed to prepare" in reason(summing, operands("float16", options={"xnnpack": False}))
    assert "folded" in reason(harness, operands("float32", constants=("x", "y")))


@pytest.mark.needs("tensorflow")
def test_litert_keeps_all_of_an_int64_and_takes_empty_tensors(job):
    wide = Case.of("multiply", {"x": Tensor(np.array([2**40 + 1])), "y": Tensor(np.array([3]))})
    harness = harness_for(job, "tensorflow:litert")
    assert verdicts(harness, [wide, product(shape=(0, 3))]) == [Passed()] * 2


@pytest.mark.parametrize("name", [on("tensorflow:litert"), *OPENVINO])
def test_an_input_that_nothing_reads_does_not_shift_the_others(job, name):
    args = {"x": Tensor(np.ones(3, np.float32)), "y": tensor(3)}
    for expression in ("y", "-(-y)"):
        harness = harness_for(job, name, expression)
        assert verdicts(harness, [Case.of("multiply", args)]) == [Passed()]


@pytest.mark.needs("tensorflow")
def test_openvinos_results_are_found_by_name_and_no_input_stands_in_for_one(job):
    harness = harness_for(job, "tensorflow:openvino", "[x + y, tf.identity(x * y)][1]")
    assert verdicts(harness, [product()]) == [Passed()]
    harness = harness_for(job, "tensorflow:openvino", "tf.ones_like(x)")
    assert "constant result" in reason(harness, product())


@pytest.mark.parametrize("name", [on("tensorflow:litert"), *OPENVINO])
def test_a_program_is_judged_with_the_options_of_each_stage(job, name):
    statements = call("v0", "matmul", "x0", "x0"), call("v1", "multiply", "v0", "x0")
    case = program([np.arange(9).reshape(3, 3) / 9], *statements)
    harness = harness_on(job, name)
    for stage in harness.mode.programs.stages:
        assert verdict_on(harness, case.with_staging(options=dict(stage.options))) == Passed()
    planted = f"x * y * (2 if {IN_GRAPH[name.partition(':')[0]]} else 1)"
    assert isinstance(verdict_on(harness_on(job, name, multiply=planted), case), Mismatch)


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        on("torch:openvino", "x * torch.var(y, correction=2)"),
        on("torch:openvino", "x * torch.linalg.det(x[:, :2])"),
        on("torch:openvino", "x * torch.isinf(y.int())"),
        on("torch:openvino", "torch.copysign(x, y)"),
        on("tensorflow:litert", "x * tf.math.real(tf.signal.rfft(y))[0]"),
        on("tensorflow:litert", "tf.constant_initializer(3)(x[: tf.cast(y[0], 'int32')].shape)"),
    ],
)
def test_what_a_converter_says_it_lacks_is_unsupported(job, name, expression):
    assert reason(harness_for(job, name, expression), product())


@pytest.mark.parametrize(
    ("name", "file"), [on("tensorflow:litert", "model.tflite"), on("torch:openvino", "model.xml")]
)
def test_the_runtimes_own_file_is_kept(job, tmp_path, name, file):
    harness = harness_for(job, name, settings=ModeSettings(keep=tmp_path))
    assert verdicts(harness, [product()]) == [Passed()]
    assert len(list(tmp_path.glob(f"*/{file}"))) == 1


@pytest.mark.needs("torch")
def test_openvinos_telemetry_is_not_imported_by_a_run_or_a_script(tmp_path):
    home, spy = tmp_path / "home", tmp_path / "spy"
    home.mkdir()
    spy.mkdir()
    # It stands in for the real package, so that nothing is sent even if this test fails.
    (spy / "openvino_telemetry.py").write_text(f"open({str(home / 'imported')!r}, 'w').close()\n")
    path = os.pathsep.join(filter(None, [str(spy), os.environ.get("PYTHONPATH")]))
    env = {"HOME": str(home), "PYTHONPATH": path}
    flags = "--target torch:openvino --op negative --dtype float32 --examples 1 --seed 1 --jobs 1"
    assert cli("run", *flags.split(), cwd=tmp_path, env=env).returncode == 0
    script = script_for(Corpus(ROOT / "corpus").find("subtract-7f2f78").finding)
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | env, capture_output=True, text=True
    )
    assert "AssertionError" in done.stderr or "got " in done.stdout, done.stderr
    assert list(home.iterdir()) == []


@pytest.mark.needs("torch")
def test_without_the_extra_a_star_goes_on_and_the_modes_name_does_not(tmp_path):
    (tmp_path / "without.py").write_text(WITHOUT_THE_EXTRA)
    flags = "--load without.py --op negative --dtype float32 --examples 1 --seed 1 --jobs 1"
    star = cli("run", "--target", "torch:*", *flags.split(), cwd=tmp_path)
    assert star.returncode == 0, star.stderr
    assert "torch:openvino@cpu is left out" in star.stdout
    named = cli("run", "--target", "torch:openvino", *flags.split(), cwd=tmp_path)
    assert named.returncode == 2
    assert "pip install 'tensorfuzz[openvino]'" in " ".join(named.stderr.split())


@pytest.mark.needs("torch")
def test_without_the_extra_a_checks_star_leaves_the_mode_out_and_says_so(monkeypatch, capsys):
    modes = get_backend("torch").modes
    monkeypatch.setitem(modes, "openvino", replace(modes["openvino"], requires=("no_runtime",)))
    monkeypatch.setattr(JOURNAL, "node", None)
    assert {target.mode for target in choose_targets("torch:*")} == modes.keys() - {"openvino"}
    JOURNAL.record(None, [])
    assert "pip install 'tensorfuzz[openvino]'" in capsys.readouterr().err
