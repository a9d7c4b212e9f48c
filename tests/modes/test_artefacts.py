"""Options for a converter, keeping what it wrote, and validating that."""

import json
from dataclasses import replace

import pytest

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.cli.modes import mode_settings
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Passed
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import Target
from tensorfuzz.workers.graphs import in_mode
from tests.modes.planted import harness_for, product, verdicts
from tests.support import cli


def converted(job, folder, expression="x * y", **fields):
    import onnx

    harness = harness_for(job, "tensorflow:onnx", expression, settings=ModeSettings(keep=folder))
    assert verdicts(harness, [product(**fields)]) == [Passed()]
    (path,) = folder.glob("onnx-*/model.onnx")
    return onnx.load(path, load_external_data=False)


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize("opset", [13, 18])
def test_the_kept_model_has_the_chosen_opset(job, tmp_path, opset):
    assert converted(job, tmp_path, options={"opset": opset}).opset_import[0].version == opset


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize(("fold", "nodes"), [(True, ["Mul"]), (False, ["Abs", "Mul"])])
def test_constant_folding_can_be_turned_off(job, tmp_path, fold, nodes):
    options = {"fold_constants": fold}
    model = converted(job, tmp_path, "x * tf.abs(y)", constants=("y",), options=options)
    assert sorted(node.op_type for node in model.graph.node) == nodes


@pytest.mark.needs("tensorflow")
def test_a_large_model_stores_its_tensors_outside(job, tmp_path):
    options = {"large_model": True}
    model = converted(job, tmp_path, shape=(1, 2000), constants=("y",), options=options)
    (location,) = (entry.value for t in model.graph.initializer for entry in t.external_data)
    assert next(tmp_path.glob(f"*/{location}")).stat().st_size == 2000 * 4


@pytest.mark.needs("tensorflow")
def test_other_options_reach_the_converter(job, tmp_path):
    options = {"custom_ops": {"Digamma": "my.ops"}}
    harness = harness_for(
        job, "tensorflow:onnx", "tf.math.digamma(x)", settings=ModeSettings(keep=tmp_path)
    )
    verdicts(harness, [product(options=options)])
    assert b"my.ops" in next(tmp_path.glob("*/model.onnx")).read_bytes()


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize(
    ("settings", "requires", "message"),
    [
        (ModeSettings({"onnx": {"opsett": 15}}), (), "does not take .*opsett"),
        (ModeSettings(validator="nowhere:check"), (), "Cannot load the validator nowhere:check"),
        (ModeSettings(), ("no_such_converter",), "Run: pip install no_such_converter"),
    ],
)
def test_a_fault_in_the_set_up_is_no_finding(job, settings, requires, message):
    backend = get_backend("tensorflow")
    modes = {**backend.modes, "onnx": replace(backend.modes["onnx"], requires=requires)}
    eager = job.worker(Target("tensorflow"))
    with pytest.raises(UsageError, match=message):
        in_mode(eager, replace(backend, modes=modes), "onnx", settings).run([])


def test_flags_become_settings():
    options = ["onnx.opset=17", "onnx.large_model=true", "onnx.target=['nhwc']", "compile.a.b=c"]
    assert mode_settings(options, None, None).options == {
        "onnx": {"opset": 17, "large_model": True, "target": ["nhwc"]},
        "compile": {"a.b": "c"},
    }


@pytest.mark.parametrize(
    ("options", "validator", "message"),
    [(["opset=17"], None, "MODE.NAME=VALUE"), (["onx.opset=1"], None, "onnx"), ([], "f", "MODULE")],
)
def test_a_malformed_flag_is_explained(options, validator, message):
    with pytest.raises(UsageError, match=message):
        mode_settings(options, None, validator)


@pytest.mark.needs("torch")
@pytest.mark.nightly
def test_the_command_line_keeps_artefacts_and_reports_what_a_validator_rejects(tmp_path):
    (tmp_path / "rules.py").write_text(
        "def no_tanh(module):\n    assert 'tanh' not in module.code, 'the chip has no tanh'\n"
    )
    flags = "--target torch:jit --dtype float32 --examples 2 --seed 1 --jobs 1 --no-upstream"
    more = "--op tanh --op add --keep-artefacts kept --validator rules:no_tanh --json run.json"
    assert cli("run", *flags.split(), *more.split(), cwd=tmp_path).returncode == 1
    report = json.loads((tmp_path / "run.json").read_text())
    rejected = [f for f in report["findings"] if "the chip has no tanh" in f["summary"]]
    assert {(f["op"], f["kind"]) for f in rejected} == {("tanh", "error")}
    assert len(list(tmp_path.glob("kept/jit-*/model.pt"))) == report["graphs"]
    assert "needs the validator" in cli("replay", rejected[0]["id"], cwd=tmp_path).stdout
