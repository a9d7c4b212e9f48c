"""Telling a mode's own faults from an op's, by running a graph that has no such op."""

from __future__ import annotations

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.refusals import gist
from tensorfuzz.backends.source import op_source, parameter
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.case import Case
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.outcome import Raised
from tensorfuzz.workers.runner import encode


def raises_without_the_op(harness: Harness, case: Case, mismatch: Mismatch) -> bool:
    """True if a graph with the same inputs and staging, but without the op, raises the same error.

    In the op's place, each input is multiplied by the last one that has its dtype and shape.
    """
    if (
        harness.graphs is None
        or mismatch.kind != "error"
        or not harness.spec.policy.part_of_framework
    ):
        return False
    case = case.as_function().without_derivative()
    named = {parameter(path): (t.dtype, t.shape) for path, t in case.tensors.items()}
    last = {kind: name for name, kind in named.items()}
    products = "".join(f"{name} * {last[kind]}, " for name, kind in named.items())
    source = op_source(case, bind(f"({products})"), several_outputs=True)
    (outcome,) = harness.runner.run([encode(case, source, harness.backend.strided)])
    return isinstance(outcome, Raised) and gist(outcome) == mismatch.symptom
