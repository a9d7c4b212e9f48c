"""The shrinker must not make a finding of a call that is right, by leaving the op's domain."""

from dataclasses import replace

import pytest

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine import moves
from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.plans import draw_plans, plans
from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.model.target import Target


def with_plainer_options(harness):
    """For each of some passing calls, those that differ from it in one option."""
    choices = harness.generator.choices(harness.spec.dtypes[:1])
    choices = replace(choices, invalid=(), derivatives=[None], forms=["function"])
    for plan in draw_plans(plans(harness.spec, choices), 1, 25):
        if (trial := harness.generator.fill(tame_filler(plan), 0)) is None:
            continue
        cases = [
            *moves.plainer_calls(trial.case, None, trial.case.device, harness.generator.usual.args),
            *moves.switched_off(trial.case, harness.spec.switches),
        ]
        if cases and isinstance(harness.run([trial])[0], Passed):
            yield from filter(None, map(harness.generator.revise, cases))


@pytest.mark.needs("torch")
@pytest.mark.nightly
def test_a_call_with_a_plainer_option_is_refused_or_still_right(job):
    tried, wrong = 0, {}
    for op in get_backend("torch").ops:
        harness = job.harness(op, Target("torch"))
        if not any(
            isinstance(value, bool | str) for value in harness.generator.usual.args.values()
        ):
            continue
        for verdict in harness.run(list(with_plainer_options(harness))):
            tried += 1
            if isinstance(verdict, Mismatch) and verdict.severity == "wrong":
                wrong[op] = verdict.summary
    assert tried > 500
    assert wrong == {}


@pytest.mark.needs("torch")
@pytest.mark.parametrize("op", ["rnn", "gru", "lstm"])
def test_idle_dropout_is_not_shrunk_into_training(job, op):
    harness = job.harness(op, Target("torch"))
    drawn = draw_plans(plans(harness.spec, harness.generator.choices(["float32"])), 1, 150)
    plan = next(plan for plan in drawn if plan.args["dropout"] and not plan.invalid)
    case = harness.generator.fill(tame_filler(plan), 0).case
    assert harness.generator.revise(case) is not None
    assert (
        harness.generator.revise(case.with_statement(args=case.args | {"training": True})) is None
    )
