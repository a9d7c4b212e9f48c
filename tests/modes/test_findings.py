"""Who is to blame for a failure in a mode, and what it costs to find out."""

import time
from dataclasses import replace

import pytest

from tensorfuzz.corpus.entry import dump_entry, load_entry
from tensorfuzz.engine.replay import replay
from tensorfuzz.engine.shrink import Budget, Shrinker
from tensorfuzz.engine.subject import Subject
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tests.modes.planted import (
    IN_GRAPH,
    product,
    search,
    subject_for,
    tensor,
    verdicts,
    wrong_in_graph,
)

pytestmark = pytest.mark.needs("tensorflow")
TRACED = IN_GRAPH["tensorflow"]


def test_a_failure_of_the_mode_alone_is_filed_under_the_mode(job):
    (finding, *_) = search(
        subject_for(job, "tensorflow:session", wrong_in_graph("tensorflow"))
    ).findings
    assert finding.target == Target("tensorflow", "session")
    assert "Eager is right on this input." in finding.notes
    assert (finding.case.constants, finding.case.free) == ((), ())


def test_a_failure_that_eager_shares_is_filed_under_eager_and_only_once(job):
    first = search(subject_for(job, "tensorflow:session", "x * y * 2"))
    assert {finding.target for finding in first.findings} == {Target("tensorflow")}
    second = replace(first, subject=subject_for(job, "tensorflow:xla", "x * y * 2"), findings=[])
    masked = second.tally.masked
    second.run(1, 1)
    assert second.findings == []
    assert second.tally.masked > masked


def test_shrinking_keeps_what_the_graph_needs_and_the_corpus_keeps_that(job):
    expression = f"x * y * (2 if {TRACED} and tf.get_static_value(y) is not None else 1)"
    subject = subject_for(job, "tensorflow:onnx", expression)
    trial = subject.prepare(product(constants=("y",), free=("x",), options={"opset": 17}))
    shrinker = Shrinker(subject, None, trial, subject.run([trial])[0], Budget(60))
    shrinker.shrink_tensors(["float32"])
    assert (shrinker.case.constants, shrinker.case.free, shrinker.case.options) == (("y",), (), {})

    finding = search(subject_for(job, "tensorflow:onnx"), 0).finding(
        (trial,), shrinker.mismatch, ()
    )
    loaded = load_entry(dump_entry(finding)[0], None)
    assert (loaded.case.free, loaded.case.options) == (("x",), {"opset": 17})
    assert isinstance(replay(subject, loaded), Mismatch)
    tampered = replace(loaded, calls=(loaded.case.with_staging(options={"output_path": "stolen"}),))
    assert replay(subject, tampered) == Unsupported(
        "it sets the option 'output_path', which only your own --mode-option may do"
    )


def test_shrinking_builds_no_graph_after_its_deadline(job):
    subject = subject_for(job, "tensorflow:session", wrong_in_graph("tensorflow"))
    trial = subject.prepare(product(shape=(8, 8)))
    mismatch, built = subject.run([trial])[0], subject.graphs_built
    Shrinker(subject, None, trial, mismatch, Budget(700, time.monotonic())).shrink_tensors([])
    assert subject.graphs_built == built


def test_an_op_that_the_converter_lacks_is_unsupported(job):
    subject = subject_for(job, "tensorflow:onnx", "x * y + 0 * tf.math.digamma(x)")
    assert all(isinstance(v, Unsupported) for v in verdicts(subject, [product(0), product(1)]))
    assert subject.graphs_built == 1


def test_an_error_of_the_mode_alone_is_a_finding_even_on_the_simplest_case(job):
    subject = subject_for(job, "tensorflow:xla", f"tf.reshape(x, [7, 7]) if {TRACED} else x * y")
    assert {finding.kind for finding in search(subject).findings} == {"error"}


def test_the_fills_of_a_plan_share_their_constants_and_keep_them_out_of_gradients(job):
    subject = subject_for(job, "tensorflow:savedmodel")
    args = {name: replace(slot, shape=(3, 2)) for name, slot in subject.usual.slots.items()}
    plan, seen = replace(subject.usual, args=args, derivative="reverse"), set()
    for salt in range(20):
        filler = subject.filler(plan, salt)
        first, second = (subject.fill(filler, number).case for number in (0, 1))
        seen |= {*first.constants, *(["free"] if first.free else [])}
        assert not set(first.constants) & {*first.wrt, *first.free}
        for path in first.constants:
            assert first.tensors[path].values.tobytes() == second.tensors[path].values.tobytes()
    assert seen == {"x", "y", "free"}


def with_mode(subject, job, **traits):
    target, backend = subject.target, subject.backend
    modes = {**backend.modes, target.mode: replace(subject.mode, **traits)}
    eager = job.worker(Target(target.backend))
    return Subject(subject.spec, subject.binding, replace(backend, modes=modes), target, eager)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("tf.reshape(x, [7, 7])", "error"), ("__import__('os').abort()", "crash"), ("x + y", "value")],
)
def test_one_bad_member_of_a_bundle_does_not_spoil_the_others(job, fault, kind):
    expression = f"{fault} if {TRACED} and x.shape[-1] == 4 else x * y"
    subject = with_mode(subject_for(job, "tensorflow:function", expression), job, bundle=8)
    cases = [product(shape=(2, n), derivative=[None, "reverse"][n % 2]) for n in range(2, 7)]
    kinds = [getattr(verdict, "kind", verdict) for verdict in verdicts(subject, cases)]
    assert kinds == [Passed(), Passed(), kind, Passed(), Passed()]


def test_a_worker_is_replaced_after_its_share_of_graphs(job):
    # The product is right until one process has traced it three times.
    count = "tf.__dict__.setdefault('traces', [])"
    expression = f"x * y * (2 if {TRACED} and ({count}.append(1) or len({count}) > 2) else 1)"
    subject = with_mode(subject_for(job, "tensorflow:session", expression), job, lifetime=2)
    cases = [Case.of("multiply", {"x": tensor(n), "y": tensor(n)}) for n in range(1, 6)]
    assert verdicts(subject, cases) == [Passed()] * 5


@pytest.mark.needs("oneflow")
def test_oneflow_goes_on_after_a_graph_that_failed(job):
    expression = "x.reshape(7, 7) if x.is_lazy and x.shape[-1] == 4 else x * y"
    cases = [product(shape=(2, 4)), product(shape=(2, 5))]
    failed, after = verdicts(subject_for(job, "oneflow:graph", expression), cases)
    assert isinstance(failed, Mismatch)
    assert after == Passed()
