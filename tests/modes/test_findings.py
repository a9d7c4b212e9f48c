"""Who is to blame for a failure in a mode, and what it costs to find out."""

import time
from dataclasses import replace

import pytest

from tensorfuzz.corpus.entry import dump_entry, load_entry
from tensorfuzz.engine.budget import Budget
from tensorfuzz.engine.findings import make_finding
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.replay import replay
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.shrink import Shrinker
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tests.modes.planted import (
    IN_GRAPH,
    harness_for,
    product,
    search,
    tensor,
    verdicts,
    wrong_in_graph,
)

pytestmark = pytest.mark.needs("tensorflow")
TRACED = IN_GRAPH["tensorflow"]


def test_a_failure_of_the_mode_alone_is_filed_under_the_mode(job):
    (finding, *_) = search(
        harness_for(job, "tensorflow:session", wrong_in_graph("tensorflow"))
    ).findings
    assert finding.target == Target("tensorflow", "session")
    assert "Eager is right on this input." in finding.notes
    assert (finding.case.constants, finding.case.free) == ((), ())


def test_a_failure_that_eager_shares_is_filed_under_eager_and_only_once(job):
    first = search(harness_for(job, "tensorflow:session", "x * y * 2"))
    assert {finding.target for finding in first.findings} == {Target("tensorflow")}
    xla = harness_for(job, "tensorflow:xla", "x * y * 2")
    second = Search(xla, first.choices, replace(first.triage, harness=xla, findings=[]))
    masked = second.tally.masked
    second.run(1, 1)
    assert second.findings == []
    assert second.tally.masked > masked


def test_shrinking_keeps_what_the_graph_needs_and_the_corpus_keeps_that(job):
    expression = f"x * y * (2 if {TRACED} and tf.get_static_value(y) is not None else 1)"
    harness = harness_for(job, "tensorflow:onnx", expression)
    trial = harness.generator.prepare(product(constants=("y",), free=("x",), options={"opset": 17}))
    shrinker = Shrinker(harness, None, trial, harness.run([trial])[0], Budget(60))
    shrinker.run_passes()
    assert (shrinker.case.constants, shrinker.case.free, shrinker.case.options) == (("y",), (), {})

    finding = make_finding(harness_for(job, "tensorflow:onnx"), trial, shrinker.mismatch)
    loaded = load_entry(dump_entry(finding)[0], None)
    assert (loaded.case.free, loaded.case.options) == (("x",), {"opset": 17})
    assert isinstance(replay(harness, loaded), Mismatch)
    tampered = replace(loaded, calls=(loaded.case.with_staging(options={"output_path": "stolen"}),))
    assert replay(harness, tampered) == Unsupported(
        "it sets the option 'output_path', which only your own --mode-option may do"
    )


def test_shrinking_builds_no_graph_after_its_deadline(job):
    harness = harness_for(job, "tensorflow:session", wrong_in_graph("tensorflow"))
    trial = harness.generator.prepare(product(shape=(8, 8)))
    mismatch, built = harness.run([trial])[0], harness.graphs_built
    Shrinker(harness, None, trial, mismatch, Budget(700, time.monotonic())).run_passes()
    assert harness.graphs_built == built


def test_an_op_that_the_converter_lacks_is_unsupported(job):
    harness = harness_for(job, "tensorflow:onnx", "x * y + 0 * tf.math.digamma(x)")
    assert all(isinstance(v, Unsupported) for v in verdicts(harness, [product(0), product(1)]))
    assert harness.graphs_built == 1


def test_an_error_of_the_mode_alone_is_a_finding_even_on_the_simplest_case(job):
    harness = harness_for(job, "tensorflow:xla", f"tf.reshape(x, [7, 7]) if {TRACED} else x * y")
    assert {finding.kind for finding in search(harness).findings} == {"error"}


def test_the_fills_of_a_plan_share_their_constants_and_keep_them_out_of_gradients(job):
    harness = harness_for(job, "tensorflow:savedmodel")
    args = {
        name: replace(slot, shape=(3, 2)) for name, slot in harness.generator.usual.slots.items()
    }
    plan, seen = replace(harness.generator.usual, args=args, derivative="reverse"), set()
    for salt in range(20):
        filler = harness.generator.filler(plan, salt)
        first, second = (harness.generator.fill(filler, number).case for number in (0, 1))
        seen |= {*first.constants, *(["free"] if first.free else [])}
        assert not set(first.constants) & {*first.wrt, *first.free}
        for path in first.constants:
            assert first.tensors[path].values.tobytes() == second.tensors[path].values.tobytes()
    assert seen == {"x", "y", "free"}


def with_mode(harness, job, **traits):
    target, backend = harness.target, harness.backend
    modes = {**backend.modes, target.mode: replace(harness.mode, **traits)}
    eager = job.worker(Target(target.backend))
    return Harness(
        harness.spec, harness.generator.binding, replace(backend, modes=modes), target, eager
    )


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("tf.reshape(x, [7, 7])", "error"), ("__import__('os').abort()", "crash"), ("x + y", "value")],
)
def test_one_bad_member_of_a_bundle_does_not_spoil_the_others(job, fault, kind):
    expression = f"{fault} if {TRACED} and x.shape[-1] == 4 else x * y"
    harness = with_mode(harness_for(job, "tensorflow:function", expression), job, bundle=8)
    cases = [product(shape=(2, n), derivative=[None, "reverse"][n % 2]) for n in range(2, 7)]
    kinds = [getattr(verdict, "kind", verdict) for verdict in verdicts(harness, cases)]
    assert kinds == [Passed(), Passed(), kind, Passed(), Passed()]


def test_a_worker_is_replaced_after_its_share_of_graphs(job):
    # The product is right until one process has traced it three times.
    count = "tf.__dict__.setdefault('traces', [])"
    expression = f"x * y * (2 if {TRACED} and ({count}.append(1) or len({count}) > 2) else 1)"
    harness = with_mode(harness_for(job, "tensorflow:session", expression), job, lifetime=2)
    cases = [Case.of("multiply", {"x": tensor(n), "y": tensor(n)}) for n in range(1, 6)]
    assert verdicts(harness, cases) == [Passed()] * 5


@pytest.mark.needs("oneflow")
def test_oneflow_goes_on_after_a_graph_that_failed(job):
    expression = "x.reshape(7, 7) if x.is_lazy and x.shape[-1] == 4 else x * y"
    cases = [product(shape=(2, 4)), product(shape=(2, 5))]
    failed, after = verdicts(harness_for(job, "oneflow:graph", expression), cases)
    assert isinstance(failed, Mismatch)
    assert after == Passed()
