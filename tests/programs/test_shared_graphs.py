"""Many ops, or many programs, in one graph."""

import numpy as np
import pytest

from tensorfuzz.campaign.agenda import Agenda, Pair
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.model.target import Target
from tests.programs.support import call, harness_on, program

pytestmark = pytest.mark.needs("torch")


def test_different_ops_take_their_turns_in_one_graph(job, tmp_path):
    target, ops = Target("torch", "onnx"), ["negative", "abs", "copy", "ones_like"]
    options = Options(corpus=tmp_path, upstream=False, seconds=600)
    pairs = [Pair(op, target, ("float32",)) for op in ops]
    convoy = Agenda(pairs, options, Ledger(options, lambda run, failed: None), 1).take(target, 600)
    results = convoy(job)
    assert sorted(batch.op for batch in convoy.batches) == sorted(ops)
    assert all(result.tally.cases and result.fault is None for result in results)
    assert sum(result.tally.graphs for result in results) < sum(b.draws for b in convoy.batches)


@pytest.mark.needs_compiler
def test_kernels_between_library_calls_are_built_together_and_each_judged(job):
    def between(op):
        statements = call("v0", op, "x0"), call("v1", "matmul", "v0", "x0"), call("v2", op, "v1")
        return program([np.arange(9).reshape(3, 3) / 9], *statements)

    planted = "torch.cos(x) + (1 if torch.compiler.is_compiling() else 0)"
    harness = harness_on(job, "torch:compile", cos=planted)
    built = harness.graphs_built
    verdicts = harness.run([harness.generator.revise(between(op)) for op in ("sin", "cos", "exp")])
    assert list(map(type, verdicts)) == [Passed, Mismatch, Passed]
    assert harness.graphs_built == built + 1
