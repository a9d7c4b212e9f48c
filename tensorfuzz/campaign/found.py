"""What a job sends back about a failure: a finding with its illustration, or a fault in words."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from pathlib import Path

from tensorfuzz.campaign.curves import error_curves
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.engine.triggers import features
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Detail
from tensorfuzz.model.tags import Tag


def explain(error: BaseException) -> str:
    """An exception in one line; one that nobody expected, with where it came from."""
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, OracleError):
        return f"its reference {error}"
    frames = reversed(traceback.extract_tb(error.__traceback__)[-4:])
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"tensorfuzz itself raised {type(error).__name__}: {str(error)[:300]} (at {places})"


@dataclass(frozen=True)
class Found:
    finding: Finding
    # Every tag that holds for it, for matching it against others.
    features: set[Tag]
    detail: Detail | None = None
    # The curated entry whose defect it shows.
    known: Finding | None = None


def as_found(job: Job, finding: Finding, details: bool, upstream: bool) -> Found:
    harness, detail = job.harness(finding.op, finding.target), None
    if details:
        try:
            detail = Detail(script_for(finding, job.settings), error_curves(harness, finding))
        except Exception as error:
            # The finding itself matters more than its illustration.
            detail = Detail(f"# There is no script: {' '.join(explain(error).split())}")
    tags = features(harness.generator, finding.case, finding.mismatch)
    asks = upstream and finding.status == "new"
    return Found(finding, tags, detail, job.upstream.entry_for(harness, finding) if asks else None)
