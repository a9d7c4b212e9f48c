"""Replaying entries of a corpus."""

from __future__ import annotations

import time
from collections.abc import Sequence

from tensorfuzz.backends.registry import backend_names, get_backend, is_available, missing_message
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.ledger import Ledger, Listener
from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Entry, Unreadable
from tensorfuzz.engine.replay import as_replayed, replay
from tensorfuzz.engine.triggers import features
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import Finding, Mismatch, Passed
from tensorfuzz.model.run import Run, Skipped
from tensorfuzz.model.tally import Tally
from tensorfuzz.ops.catalogue import catalogue


def _reason_to_skip(finding: Finding, options: Options) -> str | None:
    name = finding.target.backend
    if finding.command:
        return f"it belongs to a check; run {finding.command}"
    if name not in backend_names():
        return f"no backend {name!r} is installed"
    backend = get_backend(name)
    return None if is_available(backend, options.pythons) else missing_message(backend)


def _fault(finding: Finding) -> str | None:
    backend = get_backend(finding.target.backend)
    if finding.op not in catalogue():
        return f"there is no op {finding.op!r}"
    if finding.op not in backend.ops:
        return f"{backend.name} has no op {finding.op!r}"
    return None if finding.target.mode in backend.modes else f"there is no target {finding.target}"


def replay_entry(entry: Entry, options: Options, job: Job, ledger: Ledger) -> None:
    finding, run = entry.finding, ledger.run
    if (reason := _reason_to_skip(finding, options)) is not None:
        run.skipped.append(Skipped(finding.id, reason))
        return
    if (fault := _fault(finding)) is not None:
        run.faults.append(str(Unreadable(entry.path, fault)))
        return
    subject = job.subject(finding.op, finding.target)
    run.versions[finding.target] = version = subject.runner.version
    try:
        subject.devices()
    except UsageError as absent:
        run.skipped.append(Skipped(finding.id, str(absent)))
        return
    try:
        verdict = replay(subject, finding)
    except (OracleError, TypeError, ValueError, LookupError, AttributeError) as error:
        run.faults.append(
            str(Unreadable(entry.path, f"its call does not fit {finding.op}: {error}"))
        )
        return
    tally = run.tallies.setdefault((finding.op, finding.target), Tally())
    tally.count(verdict, finding.case.dtype, finding.case.derivative is not None)
    if isinstance(verdict, Mismatch):
        replayed = as_replayed(finding, verdict, version)
        ledger.still_fails(entry, replayed, features(subject, finding.case, verdict))
    elif isinstance(verdict, Passed):
        ledger.now_passes(entry, version)
    else:
        run.skipped.append(Skipped(finding.id, verdict.reason))
    ledger.listener(run, None)


def replay_corpus(options: Options, names: Sequence[str], listener: Listener) -> Run:
    """Replay the entries with these ids or in these files; all of the corpus if none is named."""
    started, ledger = time.monotonic(), Ledger(options, listener)
    targets = options.named_targets()
    entries, unreadable = ledger.corpus.load() if not names else ([], [])
    for found in map(ledger.corpus.find, dict.fromkeys(names)):
        (entries if isinstance(found, Entry) else unreadable).append(found)  # type: ignore[arg-type]
    if not entries and not unreadable:
        raise UsageError(
            f"The corpus {options.corpus} has no entries. `tensorfuzz run` makes them."
        )
    ledger.run.faults += map(str, unreadable)
    job = Job(options.pythons, options.modes)
    try:
        for entry in entries:
            if not targets or entry.finding.target in targets:
                replay_entry(entry, options, job, ledger)
    finally:
        job.close()
    ledger.run.seconds = time.monotonic() - started
    return ledger.run
