"""Faults planted in real frameworks' calls, of the kinds that could slip through as passes."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Job
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.engine import budget
from tensorfuzz.engine.findings import make_finding
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Origin, Plan
from tensorfuzz.engine.replay import replay
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.report.failure import describe
from tensorfuzz.report.repro import repro_script
from tests.modes.planted import IN_GRAPH, harness_for, product, search, tensor, verdicts

# State that lasts as long as the worker.
STATE = "vars(np).setdefault('planted', [])"


@pytest.fixture
def job():
    with closing(Job({})) as own:
        yield own


# A NameError from within the framework, and not from the binding's own words.
BREAKS = "eval('no_such' + '_name')"


def planted(job, backend, op, function, **forms):
    target = Target(backend)
    return Harness(
        catalogue()[op], bind(function, **forms), get_backend(backend), target, job.worker(target)
    )


def test_a_failure_once_in_250_calls_is_saved_with_its_frequency(job, tmp_path):
    rare = f"np.square(x) + ({STATE}.append(1) or len({STATE}) % 250 == 0) * np.float32(1e30)"
    harness = planted(job, "numpy", "square", rare)
    found = search(harness, draws=60).findings[0]
    failed, calls = found.mismatch.frequency
    assert 100 < calls / failed < 400
    assert f"{failed} of {calls} calls did" in " ".join(describe(found).split())
    saved = Corpus(tmp_path).find(str(Corpus(tmp_path).save(found))).finding
    assert saved.mismatch.frequency == (failed, calls)
    assert isinstance(replay(harness, saved), Mismatch)


def test_what_another_op_left_in_the_worker_is_not_blamed_on_this_one(job):
    culprit = planted(job, "numpy", "negative", f"{STATE}.append(1) or -x")
    assert search(culprit).findings == []
    done = search(planted(job, "numpy", "square", f"np.square(x) + bool({STATE})"), draws=3)
    assert done.findings == []
    assert any("an earlier call" in reason for reason in done.tally.inconclusive)


def test_what_an_earlier_entry_left_in_the_worker_is_no_new_failure_of_this_one(job):
    found = search(planted(job, "numpy", "square", "np.square(x) + np.float32(1e30)")).findings[0]
    assert search(planted(job, "numpy", "negative", f"{STATE}.append(1) or -x")).findings == []
    fragile = f"1 / 0 if {STATE} else np.square(x) + np.float32(1e30)"
    assert replay(planted(job, "numpy", "square", fragile), found).kind == "value"


@pytest.mark.needs("torch")
@pytest.mark.parametrize("form", ["inplace", "out"])
def test_a_write_between_the_elements_of_a_view_is_found(job, tmp_path, form):
    wipe = "torch.empty(0).set_({}.untyped_storage()).fill_(5)"
    calls = {
        "inplace": f"(y := -x, {wipe.format('x')}, x.copy_(y))[2]",
        "out": f"({wipe.format('out')}, torch.neg(x, out=out))[1]",
    }
    harness = planted(job, "torch", "negative", "-x", **calls)
    view = replace(tensor(4, 6), layout="sliced")
    case = Case.of("negative", {"x": view}, form, out=view if form == "out" else None)
    trial = harness.generator.revise(case)
    (verdict,) = harness.run([trial])
    assert (verdict.kind, verdict.severity) == ("memory", "wrong")
    assert "between those of" in verdict.summary
    finding = make_finding(harness, trial, verdict)
    script = repro_script(finding, harness.backend, [harness.generator.source(trial)])
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)


@pytest.mark.needs("tensorflow")
def test_only_a_recognised_refusal_of_a_free_dim_is_unsupported(job):
    def verdict(expression):
        harness = harness_for(job, "tensorflow:function", expression)
        return verdicts(harness, [product(free=("x",))])[0]

    assert verdict(f"({BREAKS} if {IN_GRAPH['tensorflow']} else x * y)").kind == "error"
    assert isinstance(verdict("tf.reshape(x * y, [x.shape[0] * 1, -1])"), Unsupported)


def test_an_exception_while_inputs_are_placed_is_a_finding(job):
    runtime = "__import__('sys')._getframe(1).f_locals['self'].runtime"
    spoil = f"{runtime}.update(to_tensor=lambda a, *_: a if a.size == 1 else 1 / 0) or x * x"
    harness = planted(job, "numpy", "square", spoil)
    cases = [Case.of("square", {"x": tensor(size)}) for size in (1, 5)]
    first, second = verdicts(harness, cases)
    assert isinstance(first, Passed)
    assert "Making its inputs raised ZeroDivisionError" in second.summary


def test_a_scalar_out_of_range_excuses_only_an_exception_about_it(job):
    case = Case.of("add", {"x": tensor(2, dtype="uint8"), "y": 300})

    def verdict(raising):
        harness = planted(
            job, "numpy", "add", f"{raising} if y is not x and np.all(y == 300) else x + y"
        )
        return verdicts(harness, [case])[0]

    assert isinstance(verdict("np.array([1]) + int(np.inf)"), Passed)
    assert verdict(BREAKS).kind == "error"


def test_a_simplest_call_that_breaks_is_not_unsupported(job):
    harness = planted(job, "numpy", "square", f"{BREAKS} if x.dtype == 'float16' else x * x")
    assert (
        verdicts(harness, [Case.of("square", {"x": tensor(2, dtype="float16")})])[0].kind == "error"
    )


@pytest.mark.needs("torch")
def test_a_refusal_of_one_operands_dtype_is_unsupported(job):
    args = {"x": tensor(2), "indices": Tensor(np.zeros(1, "int32")), "axis": 0}
    harness = job.harness("take_along_axis", Target("torch"))
    assert isinstance(verdicts(harness, [Case.of("take_along_axis", args)])[0], Unsupported)


def test_a_bug_that_needs_no_edge_value_is_wrong_though_there_is_no_time_to_shrink(
    job, monkeypatch
):
    monkeypatch.setitem(budget.SHRINK_LIMITS, "edge", (0, 0.0))
    harness = planted(job, "numpy", "negative", "x * 1")
    trial = harness.generator.revise(Case.of("negative", {"x": Tensor(np.array(1e308))}))
    (verdict,) = harness.run([trial])
    assert verdict.severity == "edge"
    plan = Plan("float64", {"x": Slot((), "float64")})
    found = Triage(harness, ["float64"]).shrunk(plan, trial, verdict, Origin(None, 0, 1, 0))
    assert found.severity == "wrong"
    assert "has huge" not in found.trigger


@pytest.mark.needs("jax")
@pytest.mark.parametrize("op", ["argmax", "sum", "arange"])
def test_an_array_api_namespace_is_held_to_its_own_default_dtypes(job, monkeypatch, op):
    monkeypatch.setenv("TENSORFUZZ_ARRAY_API", "jax.numpy")
    done = search(job.harness(op, Target("array_api")), draws=8, dtypes=("int16", "float32"))
    assert done.tally.cases
    assert [found.mismatch.summary for found in done.findings if found.kind == "dtype"] == []


def test_numpys_documented_step_of_arange_is_no_finding(job):
    case = Case.of("arange", {"start": 100.0, "stop": 110.0, "step": 0.1, "dtype": "float16"})
    assert isinstance(verdicts(job.harness("arange", Target("numpy")), [case])[0], Passed)


def test_a_slow_import_within_a_call_is_no_hang(job, tmp_path):
    (tmp_path / "slow.py").write_text("import time\nwhile time.process_time() < 1.5: pass")
    late = f"__import__('sys').path.append({str(tmp_path)!r}) or __import__('slow') and x * x"
    harness = planted(job, "numpy", "square", late)
    (verdict,) = harness.run(
        [harness.generator.revise(Case.of("square", {"x": tensor(2)}))], patience=0.4
    )
    assert isinstance(verdict, Passed)


GARBAGE = """
import gc, threading, time

def wait():
    time.sleep(0.12)

for spare in range(8):
    gc.disable()
    cycle = [threading.local()]
    cycle.append(cycle)
    del cycle
    gc.set_threshold(gc.get_count()[0] + spare)
    gc.enable()
    wait()
"""


def test_watching_for_imports_does_not_deadlock_a_collection(job):
    harness = planted(job, "numpy", "square", f"exec({GARBAGE!r}, {{}}) or x * x")
    assert isinstance(verdicts(harness, [Case.of("square", {"x": tensor(2)})])[0], Passed)
