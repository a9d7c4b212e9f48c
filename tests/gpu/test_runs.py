"""Fuzzing on the device. A finding may be PyTorch's own, and then fails no test."""

import json

import pytest

from tests.support import COMPILER

EVERYDAY = ("add", "matmul", "softmax", "take")


@pytest.fixture
def fuzz(python, device, tmp_path):
    """Gives the JSON report of a run, in which nothing may go wrong with the set-up."""

    def run(*flags):
        jobs = 1 if device == "cpu" else 4
        flags += (f"--target=torch@{device}", f"--jobs={jobs}", "--seed=0")
        ran = python("-m", "tensorfuzz", "run", "--json=run.json", *flags, cwd=tmp_path)
        print(ran.stdout)
        assert ran.returncode in (0, 1), ran.stdout + ran.stderr
        report = json.loads((tmp_path / "run.json").read_text())
        assert report["faults"] == []
        return report

    return run


def test_everyday_ops_pass(fuzz):
    """TF32, or sums in half precision, would make the products wrong."""
    ops = (f"--op={op}" for op in EVERYDAY)
    report = fuzz(*ops, "--dtype=float32", "--dtype=bfloat16", "--examples=10")
    assert report["exit_status"] == 0, report["findings"]
    assert {op["op"] for op in report["ops"] if "float32" in op["by_dtype"]} == set(EVERYDAY)


def test_the_catalogue_runs(fuzz, device):
    report = fuzz("--no-programs", f"--time={10 if device == 'cpu' else 45}s")
    assert sum(bool(op["by_dtype"]) for op in report["ops"]) >= 10
    # This is what the calls on a lost device would come to.
    assert [op["op"] for op in report["ops"] if "no float32" in op["not_judged"]] == []


def test_compiled_programs_are_judged(scenario, device):
    if COMPILER is None:
        pytest.skip("it needs a C++ compiler")
    counts = scenario("compiled_programs", 2 if device == "cpu" else 12)
    print(counts)
    assert counts["programs"] > 0
    assert counts["graphs"] > 0
    assert counts["failed"] < counts["cases"]
