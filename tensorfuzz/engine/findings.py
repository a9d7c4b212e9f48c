"""Writing a failure up as a finding, with its trigger, its versions and its notes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from importlib.metadata import version

import numpy as np

from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.shrink import Shrinker
from tensorfuzz.engine.triggers import trigger_of
from tensorfuzz.model.finding import Finding, Mismatch, Passed, Verdict
from tensorfuzz.model.manner import spanning
from tensorfuzz.model.tags import Tag

UNFINISHED = "Shrinking stopped at its limit, so less may be needed."


def make_finding(
    harness: Harness,
    trial: Trial,
    mismatch: Mismatch,
    notes: tuple[str, ...] = (),
    needed: Collection[Tag] = (),
    other_dtypes: Collection[str] = (),
) -> Finding:
    """The finding for a trial as it stands. `needed` and `other_dtypes` go to `trigger_of`."""
    return Finding(
        op=harness.spec.name,
        target=harness.target,
        mismatch=mismatch,
        calls=(trial.case,),
        trigger=trigger_of(harness, trial.case, mismatch, needed, other_dtypes),
        versions=_own_versions() | {harness.backend.name: harness.runner.version},
        notes=notes + _about_eager(harness.eager_verdict(trial)),
    )


def shrunk_finding(shrinker: Shrinker) -> Finding:
    """The finding for a shrinker's best case, which is first tried in its other dtypes too."""
    finding = _written_up(shrinker)
    if (own := finding.mismatch.manner(finding.case.dtype)) is None:
        return finding
    seen = spanning([own, *shrinker.manners])
    return replace(finding, seen=replace(seen, steady=finding.mismatch.frequency is None))


def _written_up(shrinker: Shrinker) -> Finding:
    harness, trial, mismatch = shrinker.harness, shrinker.trial, shrinker.mismatch
    intermittent = mismatch.frequency is not None and not harness.spec.policy.may_keep_state
    if mismatch.severity == "imprecise" or intermittent:
        return make_finding(harness, trial, mismatch)
    if shrinker.budget.spent:
        return make_finding(harness, trial, mismatch, (UNFINISHED,))
    needed, others = shrinker.needed_tags(), shrinker.other_failing_dtypes()
    notes = (f"Fails in {', '.join(others)} too.",) if others else ()
    return make_finding(harness, trial, mismatch, notes, needed, others)


@cache
def _own_versions() -> dict[str, str]:
    return {"tensorfuzz": version("tensorfuzz"), "numpy": np.__version__}


def _about_eager(verdict: Verdict | None) -> tuple[str, ...]:
    if verdict is None:
        return ()
    if isinstance(verdict, Mismatch):
        return (f"Eager fails in another way on this input ({verdict.severity} {verdict.kind}).",)
    if isinstance(verdict, Passed):
        return ("Eager is right on this input.",)
    return (f"Eager could not be judged on this input: {verdict.reason}.",)
