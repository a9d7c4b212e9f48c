"""Input with no defined result is run for crashes, and is never a pass."""

from dataclasses import replace

import numpy as np
import pytest

from tensorfuzz.engine.replay import replay
from tensorfuzz.engine.search import Search
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.policy import USER
from tensorfuzz.oracle.judge import UNDEFINED
from tests.modes.planted import harness_for

pytestmark = pytest.mark.needs("torch")
ABORT = "__import__('os').abort()"


def searched(harness, dtype, draws=12):
    """The finished search, and the verdicts on its input that has no defined result."""
    verdicts = []
    choices = replace(harness.generator.choices([dtype]), invalid=())
    search = Search(harness, choices, watch=lambda t, v: t.is_undefined and verdicts.append(v))
    search.run(0, draws)
    return search, verdicts


@pytest.mark.parametrize(
    ("op", "dtype", "fatal", "call"),
    [
        ("lcm", "int8", "(torch.lcm(x.long(), y.long()) > 127).any()", "torch.lcm(x, y)"),
        ("floor_divide", "int32", "(torch.as_tensor(y) == 0).any()", "x * y"),
        ("digamma", "float32", "((x < 0) & (x == x.round())).any()", "x.digamma()"),
    ],
)
def test_a_crash_is_found_shrunk_and_replayed(job, op, dtype, fatal, call):
    harness = harness_for(job, "torch", f"{ABORT} if {fatal} else {call}", op)
    search, _ = searched(harness, dtype, draws=30)
    crash = next(finding for finding in search.findings if finding.kind == "crash")
    assert "an undefined result" in crash.trigger
    assert crash.case.elements == 1
    assert replay(harness, crash).kind == "crash"
    assert replay(harness_for(job, "torch", "x", op), crash) == UNDEFINED


@pytest.mark.parametrize("otherwise", ["x * 0 + 5", "1 / 0"])
def test_any_value_and_any_exception_are_counted_as_not_judged(job, otherwise):
    fits = "(torch.lcm(x.long(), y.long()) <= 127).all()"
    harness = harness_for(job, "torch", f"torch.lcm(x, y) if {fits} else {otherwise}", "lcm")
    search, verdicts = searched(harness, "int8")
    assert set(verdicts) == {UNDEFINED}
    assert search.tally.inconclusive[UNDEFINED.reason] == len(verdicts)


def test_a_crash_on_defined_input_does_not_shrink_to_undefined_input(job):
    search, _ = searched(harness_for(job, "torch", ABORT, "lcm"), "int8")
    (crash,) = search.findings
    assert "an undefined result" not in crash.trigger


def test_neither_a_graph_nor_a_users_function_gets_it(job):
    case = Case.of("lcm", {"x": Tensor(np.int8([127])), "y": Tensor(np.int8([2]))})
    eager = harness_for(job, "torch", "x", "lcm").generator
    assert eager.crash_trial(case).is_undefined
    assert harness_for(job, "torch:export", "x", "lcm").generator.crash_trial(case) is None
    eager.spec = replace(eager.spec, policy=USER)
    assert eager.crash_trial(case) is None
