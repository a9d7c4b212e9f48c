"""Merging corpora, and shrinking an entry further."""

from __future__ import annotations

import itertools
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tensorfuzz.campaign.job import Job
from tensorfuzz.corpus.entry import dump_entry
from tensorfuzz.corpus.store import Corpus, Entry, Unreadable, mark
from tensorfuzz.engine.admission import Unfit
from tensorfuzz.engine.budget import Budget
from tensorfuzz.engine.findings import shrunk_finding
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.plans import plan_for
from tensorfuzz.engine.repeating import repeats
from tensorfuzz.engine.replay import crash_trial, replay
from tensorfuzz.engine.shrink import Shrinker
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding, Mismatch, failure_like
from tensorfuzz.model.target import Target
from tensorfuzz.programs.shrink import ProgramShrinker


@dataclass
class Merged:
    added: int = 0
    duplicates: int = 0
    # Entries that took their status from a duplicate.
    triaged: int = 0
    conflicts: list[str] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


def merge(sources: Sequence[Corpus], into: Corpus) -> Merged:
    """Add to `into` each cause that it lacks. The sources stay as they are."""
    merged, incoming = Merged(), []
    present: dict[tuple[str, Target], list[Entry]] = defaultdict(list)
    for corpus in (into, *sources):
        entries, unreadable = corpus.load()
        merged.unreadable += unreadable
        ids = {entry.finding.id for entry in entries}
        for entry in entries:
            if corpus is into:
                present[entry.finding.op, entry.finding.target].append(entry)
            else:
                incoming.append((entry.finding, ids))
    # The most general first, so that the order of the sources does not matter.
    for finding, siblings in sorted(incoming, key=lambda item: len(item[0].trigger)):
        alike = present[finding.op, finding.target]
        if (twin := _twin(finding, siblings, alike)) is None:
            named, path = into.add_variant(finding)
            alike.append(Entry(path, named))
            merged.added += 1
            continue
        merged.duplicates += 1
        ours = twin.finding
        if ours.status == "new" != finding.status:
            mark(twin, finding.status, finding.reason, finding.link)
            ours = replace(ours, status=finding.status, reason=finding.reason, link=finding.link)
            alike[alike.index(twin)] = Entry(twin.path, ours)
            merged.triaged += 1
        elif finding.status not in ("new", ours.status):
            merged.conflicts.append(
                f"{ours.id} stays {ours.status}; a source has {finding.status}."
            )
    return merged


def _twin(finding: Finding, siblings: set[str], present: list[Entry]) -> Entry | None:
    """The entry for the same cause. Those that the source keeps apart, `siblings`, stay apart."""
    case, mismatch = finding.case, finding.mismatch
    named = (e for e in present if (e.finding.id, e.finding.kind) == (finding.id, finding.kind))
    same = (entry for entry in named if Mask.of(entry.finding).admits(case, mismatch))
    others = (e for e in present if e.finding.id not in siblings and e.finding.status != "fixed")
    covering = (
        entry
        for entry in others
        if Mask.of(entry.finding).covers(case, mismatch, set(Mask.of(finding).trigger))
        # A status holds for its own trigger, and must not spread to a wider one.
        and (finding.status == "new" or _trigger(entry.finding) == _trigger(finding))
    )
    return next(itertools.chain(same, covering), None)


def _trigger(finding: Finding) -> Mask:
    return replace(Mask.of(finding), manner=None)


def shrink_further(finding: Finding, job: Job, seconds: float) -> Finding | None:
    """The entry with a simpler call and the same id and status; None if there is none."""
    harness = job.harness(finding.op, finding.target)
    if len(finding.calls) > 1:
        raise UsageError("it has several calls, and only a single one shrinks further")
    if finding.mismatch.frequency is not None:
        raise UsageError("it does not fail every time, so no smaller call can be ruled out")
    try:
        whole = replay(harness, finding)
    except Unfit as error:
        raise UsageError(f"its call does not fit {finding.op}: {error}") from None
    verdict = failure_like(whole, finding.mismatch)
    generator = harness.generator
    if verdict is None or not (
        trial := crash_trial(generator, finding) or generator.prepare(finding.case)
    ):
        raise UsageError("it does not fail here as it did")
    budget = Budget(float("inf"), time.monotonic() + seconds)
    if finding.case.is_program:
        shrinker: Shrinker = ProgramShrinker(harness, None, trial, verdict, budget)
    else:
        plan = plan_for(harness.spec, finding.case)
        shrinker = Shrinker(harness, plan, trial, verdict, budget, harness.spec.dtypes)
    shrinker.beside = [f.kind for f in whole.failures] if isinstance(whole, Mismatch) else []
    shrinker.run_passes()
    if shrinker.mismatch.severity != verdict.severity or not repeats(
        harness, shrinker.trial, verdict
    ):
        return None
    smaller = shrunk_finding(shrinker)
    unchanged = replace(finding, calls=smaller.calls, trigger=smaller.trigger)
    if dump_entry(unchanged) == dump_entry(finding):
        return None
    return replace(
        smaller,
        saved_id=finding.id,
        status=finding.status,
        reason=finding.reason,
        link=finding.link,
        cause=finding.cause,
        seen=finding.reach or smaller.seen,
    )
