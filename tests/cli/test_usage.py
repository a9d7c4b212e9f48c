import os
import subprocess
import sys

import pytest

from tensorfuzz.cli.config import build_options
from tensorfuzz.model.durations import parse_duration
from tensorfuzz.model.errors import UsageError
from tests.cli.harness import command, reported

FRAMEWORKS = {
    "torch",
    "tensorflow",
    "jax",
    "paddle",
    "oneflow",
    "array_api_strict",
    "distributed",
    "mlx",
}


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("run --op sofmax", "softmax"),
        ("run --dtype flaot32", "Did you mean float32"),
        ("run --target troch", "Did you mean torch"),
        ("run --target planted:eagre", "Did you mean eager"),
        ("run --target planted@cuda", "no device 'cuda'"),
        ("run --target absent", "pip install absent"),
        ("replay --target absent", "pip install absent"),
        ("run --target planted --python planted=nowhere/python", "Cannot run nowhere/python"),
        ("run --target planted --op sin --dtype int8", "None of these ops"),
        ("run --fail-on worng", "Did you mean wrong"),
        ("run --time soon", "not a length of time"),
        ("run --time 1m --examples 5", "not both"),
        ("run --shard 3/2", "from 1 to N"),
        ("run --target planted --op sin --shard 2/2", "is empty"),
        ("run --resume", "nothing to resume"),
        ("run --load nowhere.py", "no such file"),
        ("run --html .", "Cannot write"),
        ("replay", "has no entries"),
        ("repro square-1", "no entry 'square-1'"),
        ("corpus list", "no corpus"),
        ("corpus list --status nwe", "Did you mean new"),
        ("corpus merge nowhere", "no corpus nowhere"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(tmp_path, args, words):
    result = command(*args.split(), cwd=tmp_path)
    assert result.status == 2
    assert words in result.err
    assert len(result.err.splitlines()) == 1


@pytest.mark.parametrize("args", ["--help", "ops"])
def test_help_and_ops_import_nothing_heavy(tmp_path, args):
    program = [sys.executable, "-X", "importtime", "-m", "tensorfuzz", args]
    result = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & (FRAMEWORKS | {"numpy", "hypothesis"})


def test_ops_lists_each_op_with_its_backends(tmp_path):
    listed = {op["name"]: op["backends"] for op in reported("ops", cwd=tmp_path).json}
    assert {"numpy", "torch", "planted"} <= set(listed["square"])
    assert "planted" not in listed["matmul"]


def without_big_frameworks():
    sys.modules |= dict.fromkeys(FRAMEWORKS)


def test_targets_says_what_is_there_what_is_broken_and_how_to_get_the_rest(tmp_path):
    python = f"jax={tmp_path}/python"
    out = command("targets", "--python", python, cwd=tmp_path, before=without_big_frameworks).out
    assert "planted 1\n  devices: cpu\n  modes: eager hasty\n" in out
    assert "torch is not installed. To get it: pip install torch" in out
    assert "jax is broken: Cannot run" in out


@pytest.mark.needs("numpy")
def test_a_bare_run_takes_what_is_installed_and_outlives_a_broken_framework(tmp_path):
    flags = ("--op", "sin", "--dtype", "float32", "--examples", 2, "--python", "jax=nowhere/python")
    result = reported("run", *flags, cwd=tmp_path, before=without_big_frameworks)
    targets = result.json["targets"]
    assert list(targets) == ["numpy:eager@cpu", "planted:eager@cpu"]
    assert all(target["cases"] for target in targets.values())
    assert result.status == 2
    assert "Cannot run nowhere/python for jax" in result.json["faults"][0]


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("1h30m", 5400), ("2.5", 2.5)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


CONFIG = """\
[tool.tensorfuzz]
target = ["torch", "jax:jit"]
time = "5m"
fail-on = "edge"
corpus = "found"
load = "ops/mine.py"
python = { oneflow = "env/bin/python" }
"""


@pytest.mark.parametrize(
    "data",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace('"', "'").replace(" = ", "=").replace("fail-on", "fail_on").encode(),
    ],
)
def test_configuration_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, data):
    (tmp_path / "pyproject.toml").write_bytes(data)
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    options = build_options()
    assert (options.targets, options.seconds, options.fail_on) == (
        ("torch", "jax:jit"),
        300,
        "edge",
    )
    assert os.path.abspath(options.corpus) == str(tmp_path / "found")
    assert options.load == (str(tmp_path / "ops/mine.py"),)
    assert options.pythons == {"oneflow": str(tmp_path / "env/bin/python")}


def test_flags_win_over_the_configuration(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(CONFIG + "seed = 7\n")
    monkeypatch.chdir(tmp_path)
    options = build_options(target=["numpy"], examples=3, seed=0, python=["torch=other"])
    assert (options.targets, options.examples, options.seed) == (("numpy",), 3, 0)
    assert options.pythons.keys() == {"oneflow", "torch"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[tool.tensorfuzz]\ntragets = "torch"', "Unknown key 'tragets'. Did you mean target"),
        ('[tool.tensorfuzz]\njobs = "two"', "jobs: Expected `int`"),
        ("[tool]\ntensorfuzz = 1", "must be a table"),
        ("[tool.tensorfuzz", "Cannot read"),
    ],
)
def test_bad_configuration_names_its_cause(tmp_path, monkeypatch, text, words):
    (tmp_path / "pyproject.toml").write_text(text)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=words):
        build_options()
