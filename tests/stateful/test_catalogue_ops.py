"""Layers, optimizers and life cycles on real frameworks, as they are and with planted faults."""

import subprocess
import sys

import pytest

from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.engine.replay import replay
from tensorfuzz.model.finding import Mismatch, Passed
from tests.stateful.support import first_wrong, harness_of, verdict_on
from tests.support import on

FRAMEWORKS = [on("torch"), on("tensorflow"), on("paddle"), on("oneflow")]
LAYERS = ["rnn", "gru", "lstm", "linear_layer", "conv_layer", "batch_norm_layer", "embedding_layer"]
WHOLE_LIFE = ("optimize", "save", "eval", "other_batch", "train", "to_static", "optimize", "load")


@pytest.mark.parametrize("backend", FRAMEWORKS)
def test_layers_are_right_with_their_gradients(job, backend):
    verdicts = {op: verdict_on(harness_of(job, op, backend), "reverse") for op in LAYERS}
    assert {op: v for op, v in verdicts.items() if not isinstance(v, Passed)} == {}


@pytest.mark.parametrize("backend", FRAMEWORKS)
def test_optimizers_follow_their_rules(job, backend):
    for op in ("sgd", "adam", "adamw", "rmsprop", "adagrad"):
        verdict = verdict_on(harness_of(job, op, backend), groups=((0.5, 0.25),))
        assert isinstance(verdict, Passed), (op, verdict)


@pytest.mark.parametrize("backend", FRAMEWORKS)
def test_a_whole_life_is_predicted(job, backend):
    assert isinstance(verdict_on(harness_of(job, "life_cycle", backend), steps=WHOLE_LIFE), Passed)


@pytest.mark.parametrize("backend", FRAMEWORKS)
@pytest.mark.parametrize("rate", [0.0, 0.5, 1.0])
def test_dropout_is_right_at_any_rate(job, backend, rate):
    assert isinstance(verdict_on(harness_of(job, "dropout", backend), p=rate), Passed)


@pytest.mark.needs("oneflow")
def test_a_missing_bias_correction_is_caught(job):
    call = harness_of(job, "adam", "oneflow").generator.binding.forms["function"]
    faulty = harness_of(job, "adam", "oneflow", f"{call[:-1]}, do_bias_correction=False)")
    finding = first_wrong(faulty, 5)
    assert (finding.kind, finding.case.elements) == ("value", 1)


@pytest.mark.needs("torch")
def test_swapped_gates_are_caught(job):
    call = harness_of(job, "lstm", "torch").generator.binding.forms["function"]
    swapped = "[torch.cat([w.chunk(4)[gate] for gate in (1, 0, 2, 3)]) for w in w_ih]"
    faulty = harness_of(job, "lstm", "torch", call.replace("w_ih", swapped))
    assert first_wrong(faulty, 5, derivatives=[None]).kind == "value"


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    "expression",
    [
        "run_dropout(nn.Dropout(p * 0.7), x, upstream, training, seed)",
        "run_dropout(nn.Dropout(p), x, upstream, True, seed)",
        "[run_dropout(nn.Dropout(p), x, upstream, training, seed + k)[k] for k in (0, 1)]",
    ],
    ids=["another rate", "on in eval", "another mask in backward"],
)
def test_faulty_dropout_is_caught(job, expression):
    assert first_wrong(harness_of(job, "dropout", "torch", expression), 30).kind == "value"


@pytest.mark.needs("oneflow")
@pytest.mark.nightly
def test_dropout_left_on_after_loading_shrinks_and_replays(job, tmp_path):
    load = "lambda self, path: (m := Life.load(self, path), m.dropout.train())[0]"
    life = f"type('Faulty', (Life,), {{'load': {load}}})"
    faulty = harness_of(
        job, "life_cycle", "oneflow", f"live({life}(weight, scale, shift), steps, x, other)"
    )
    found, corpus = first_wrong(faulty, 40), Corpus(tmp_path)
    assert found.case.args["steps"] == ("save", "load")
    corpus.save(found)
    saved = corpus.find(found.id).finding
    assert isinstance(replay(faulty, saved), Mismatch)
    assert isinstance(replay(harness_of(job, "life_cycle", "oneflow"), saved), Passed)
    # The script spells the op as the real binding does, so the fault is gone.
    script = tmp_path / "repro.py"
    script.write_text(script_for(saved))
    python = job.pythons.get("oneflow", sys.executable)
    assert subprocess.run([python, script], capture_output=True).returncode == 0
