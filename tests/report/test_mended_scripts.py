"""A script exits 0 once its bug is mended. The bugs are planted in the results of right calls."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.scripts import Hosts
from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.engine.plans import draw_plans, plans
from tensorfuzz.model.finding import Finding, Mismatch, Passed
from tensorfuzz.model.outcome import Returned
from tensorfuzz.model.target import Target
from tensorfuzz_strategies.numerics import DTYPES
from tests.support import PYTHONS, on, sample

MOST_ELEMENTS = 200


def spoilt(results):
    """The results, with every element of the last one far off."""
    *others, last = results
    if last is None:
        return results
    values = ~last.values if last.values.dtype == bool else (last.values + 3) * 5
    return (*others, last._replace(values=np.asarray(values)))


def planted_findings(harness, seed):
    """For drawn calls that pass: the finding that a wrong output, or derivative, would be."""
    generator, seen = harness.generator, set()
    for plan in draw_plans(plans(harness.spec, generator.choices(DTYPES)), seed, 9)[::-1]:
        trial = generator.fill(generator.filler(plan, seed), 0)
        if trial is None or trial.expectation is None or trial.case.elements > MOST_ELEMENTS:
            continue
        case = trial.case
        if case.derivative_kind in seen:
            continue
        (outcome,) = harness.execute([trial])
        if not (
            isinstance(outcome, Returned) and isinstance(harness.judged(trial, outcome), Passed)
        ):
            continue
        part = "derivatives" if outcome.derivatives else "outputs"
        wrong = replace(outcome, **{part: spoilt(getattr(outcome, part) or [None])})
        verdict = harness.judged(trial, wrong) if getattr(outcome, part) else None
        if isinstance(verdict, Mismatch) and verdict.evidence:
            seen.add(case.derivative_kind)
            # This trigger has the script repeat an elementwise op's input.
            yield Finding(case.op, harness.target, verdict, (case,), ("size >= 2",))


@pytest.mark.parametrize(
    "backend", [on(name) for name in ("torch", *sorted(set(BUILT_IN) - {"torch"}))]
)
@pytest.mark.sampled(len(BUILT_IN))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_script_passes_where_the_framework_is_right(job, backend):
    names = sample(sorted(get_backend(backend).ops), 50)
    harnesses = (job.harness(name, Target(backend)) for name in names)
    findings = [finding for harness in harnesses for finding in planted_findings(harness, 0)]
    with Hosts(PYTHONS) as hosts:
        runs = [(finding, hosts.run(backend, script_for(finding))) for finding in findings]
    assert len(runs) >= len(names) / 2
    assert [(f.op, ran) for f, ran in runs if ran.status or "got " not in ran.out] == []
