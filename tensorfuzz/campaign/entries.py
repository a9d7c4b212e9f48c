"""Whether an entry can be replayed, and filing what came of it."""

from __future__ import annotations

from collections.abc import Collection

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import get_backend, missing_message
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.tasks import Replayed
from tensorfuzz.corpus.provenance import vetted_command
from tensorfuzz.corpus.store import Entry, Unreadable
from tensorfuzz.model.finding import Finding, Inconclusive, Mismatch, Passed, Unsupported
from tensorfuzz.model.run import Skipped
from tensorfuzz.model.tally import Tally
from tensorfuzz.ops.catalogue import catalogue


def reason_to_skip(entry: Entry, installed: Collection[str]) -> str | None:
    name = entry.finding.target.backend
    if entry.finding.command:
        command = vetted_command(entry.finding, entry.path.parent)
        return f"it belongs to a check; run {command or 'that check again'}"
    if name in installed:
        return None
    if name not in backend_names():
        return f"no backend {name!r} is installed"
    return missing_message(get_backend(name))


def fault_of(finding: Finding) -> str | None:
    backend = get_backend(finding.target.backend)
    for op in finding.case.program.ops:
        if op not in catalogue():
            return f"there is no op {op!r}; if it is one of yours, pass --load"
        if op not in backend.ops:
            return f"{backend.name} has no op {op!r}"
    return None if finding.target.mode in backend.modes else f"there is no target {finding.target}"


def admit(entry: Entry, installed: Collection[str], ledger: Ledger) -> bool:
    """Whether the entry can be replayed. If not, the run's record says why."""
    if (reason := reason_to_skip(entry, installed)) is not None:
        ledger.run.skipped.append(Skipped(entry.finding.id, reason))
    elif (reason := fault_of(entry.finding)) is not None:
        ledger.run.faults.append(str(Unreadable(entry.path, reason)))
    return reason is None


def skip(entry: Entry, reason: str, ledger: Ledger) -> None:
    could_fail = entry.finding.fails(ledger.run.fail_on)
    ledger.run.skipped.append(Skipped(entry.finding.id, reason, could_fail))
    ledger.not_judged(entry)


def file_replay(entry: Entry, result: Replayed, ledger: Ledger) -> None:
    finding, run, verdict = entry.finding, ledger.run, result.verdict
    run.versions.setdefault(finding.target, result.version)
    if verdict is None:
        run.faults.append(str(Unreadable(entry.path, str(result.fault))))
        return
    tally = run.tallies.setdefault((finding.op, finding.target), Tally())
    tally.count(verdict, finding.case)
    tally.programs += finding.case.is_program and isinstance(verdict, Passed | Mismatch)
    if (found := result.found) is not None:
        ledger.still_fails(entry, found)
    elif isinstance(verdict, Inconclusive | Unsupported):
        skip(entry, verdict.reason, ledger)
    elif isinstance(verdict, Passed):
        ledger.now_passes(entry, result.version)
    else:
        run.notes.append(f"{finding.id} no longer fails as it did, but in another way.")
    for other in result.beside:
        ledger.seen_beside(entry, other)
