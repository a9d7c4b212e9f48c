"""Replaying entries of a corpus, and comparing two interpreters by them."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.dispatch import Dispatcher
from tensorfuzz.campaign.entries import admit, file_replay, skip
from tensorfuzz.campaign.job import Job, host_of
from tensorfuzz.campaign.ledger import Ledger, Listener
from tensorfuzz.campaign.options import Options, installed_backends
from tensorfuzz.campaign.tasks import Replay
from tensorfuzz.corpus.store import Corpus, Entry, Unreadable
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Run, Upgrade
from tensorfuzz.model.target import ANY_DEVICE
from tensorfuzz.ops import loading


def replay_entry(entry: Entry, options: Options, job: Job, ledger: Ledger) -> None:
    """Replay one entry with a job of this process."""
    if admit(entry, installed_backends(options.pythons), ledger):
        file_replay(entry, Replay(entry.finding, options.details, options.upstream)(job), ledger)
        ledger.listener(ledger.run, None)


def _read(options: Options, names: Sequence[str]) -> tuple[list[Entry], list[Unreadable]]:
    loading.load(options.load)
    targets, corpus = set(options.named_targets()), Corpus(options.corpus)
    entries, unreadable = corpus.select(names)
    if not entries and not unreadable:
        raise UsageError(
            f"The corpus {options.corpus} has no entries. `tensorfuzz run` makes them."
        )
    return [
        entry
        for entry in entries
        if not targets
        or targets & {entry.finding.target, replace(entry.finding.target, device=ANY_DEVICE)}
    ], unreadable


def _replay(
    entries: Sequence[Entry], options: Options, ledger: Ledger, stop: threading.Event | None
) -> Run:
    installed = installed_backends(options.pythons)
    entries = [entry for entry in entries if admit(entry, installed, ledger)]
    if not entries:
        return ledger.run
    targets = list(dict.fromkeys(entry.finding.target for entry in entries))
    with closing(Dispatcher(options, ledger, stop)) as dispatcher:
        failures = dispatcher.start(targets, len(set(map(host_of, targets))))
        named = options.named_targets()
        for target, cause in failures.items():
            if target in named and not options.may_leave_out(target, cause):
                raise UsageError(cause)
            # A device or a mode's package may be absent here. A framework that is there must start.
            if target.device == "cpu" and target == host_of(target):
                ledger.run.faults.append(cause)
        for entry in (entry for entry in entries if entry.finding.target in failures):
            skip(entry, failures[entry.finding.target], ledger)
        dispatcher.work(entry for entry in entries if entry.finding.target not in failures)
    return ledger.run


def replay_corpus(
    options: Options,
    names: Sequence[str],
    listener: Listener,
    stop: threading.Event | None = None,
    baseline: Mapping[str, str] | None = None,
) -> Run:
    """Replay the entries with these ids or in these files; all of the corpus if none is named.

    The backends in `baseline` replay theirs in that interpreter too, and the two are compared.
    """
    entries, unreadable = _read(options, names)
    ledger = Ledger(options, listener)
    ledger.run.faults += map(str, unreadable)
    if not baseline:
        return _replay(entries, options, ledger, stop)
    replace(options, targets=tuple(get_backend(name).name for name in baseline)).named_targets()
    earlier = replace(options, pythons=options.pythons | dict(baseline), details=False)
    compared = [entry for entry in entries if entry.finding.target.backend in baseline]
    before = _replay(compared, earlier, Ledger(earlier, lambda run, failed: None), stop)
    after = _replay(entries, options, ledger, stop)
    after.faults += [f"In the baseline: {f}" for f in before.faults if f not in after.faults]
    for backend in baseline:
        ids = sorted(e.finding.id for e in compared if e.finding.target.backend == backend)
        after.upgrades.append(_compare(backend, ids, before, after))
    return after


def _compare(backend: str, ids: Sequence[str], before: Run, after: Run) -> Upgrade:
    def version(run: Run) -> str:
        return next((v for target, v in run.versions.items() if target.backend == backend), "?")

    judged = [i for i in ids if all(i in run.failed or i in run.passed for run in (before, after))]
    fixed = tuple(i for i in judged if i in before.failed and i in after.passed)
    broke = tuple(i for i in judged if i in before.passed and i in after.failed)
    unchanged, uncompared = len(judged) - len(fixed) - len(broke), sorted(set(ids) - set(judged))
    return Upgrade(
        backend, version(before), version(after), fixed, broke, unchanged, tuple(uncompared)
    )
