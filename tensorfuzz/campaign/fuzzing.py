"""A fuzzing run: replay the corpus, then give every op on every target its turns."""

from __future__ import annotations

import math
import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.agenda import Agenda, Pair
from tensorfuzz.campaign.checkpoint import Checkpoint
from tensorfuzz.campaign.dispatch import Dispatcher
from tensorfuzz.campaign.entries import admit
from tensorfuzz.campaign.job_main import load_everything
from tensorfuzz.campaign.ledger import Ledger, Listener
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.selection import binding_slips, select_pairs
from tensorfuzz.corpus.store import Entry
from tensorfuzz.engine.generator import bound_spec
from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.engine.upstream import curated_entries
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Run, Skipped
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import ANY_DEVICE, EAGER
from tensorfuzz.ops import loading
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz_strategies.numerics import INEXACT, numpy_dtype

# A further job for one op and target has to have this long to pay for its start.
_SECONDS_PER_JOB = 10


def fuzz(options: Options, listener: Listener, stop: threading.Event | None = None) -> Run:
    """Setting `stop`, from any thread or a signal handler, ends the run early but in order."""
    loading.load(options.load)
    # Mistyped names are refused before anything is started.
    options.named_targets()
    options.chosen_ops()
    warm_up(options.chosen_dtypes())
    if options.upstream:
        curated_entries()  # Read once, before the jobs are forked.
    ledger = Ledger(options, listener)
    run = ledger.run
    with closing(Dispatcher(options, ledger, stop)) as dispatcher:
        installed = dispatcher.installed()
        pairs = select_pairs(options, options.chosen_targets(installed))
        entries = _entries_to_replay(options, pairs, installed, ledger)
        targets = [*(pair.target for pair in pairs), *(entry.finding.target for entry in entries)]
        failures = dispatcher.start(list(dict.fromkeys(targets)), _useful_jobs(options, pairs))
        broken = {t: cause for t, cause in failures.items() if not options.may_leave_out(t, cause)}
        run.notes += [f"{t} is left out. {why}" for t, why in failures.items() if t not in broken]
        if broken and (options.targets or not run.versions):
            raise UsageError(next(iter(broken.values())))
        # A broken framework that nobody named must not keep the others from their turns.
        run.faults += dict.fromkeys(broken.values())
        pairs = [pair for pair in pairs if pair.target not in failures]
        entries = [entry for entry in entries if entry.finding.target not in failures]
        for op in dict.fromkeys(pair.op for pair in pairs if pair.op != PROGRAM):
            run.notes += [f"{op}: {caveat}" for caveat in catalogue()[op].caveats()]
        run.notes += binding_slips(pairs)
        run.tallies |= {(pair.op, pair.target): Tally() for pair in pairs}
        run.planned = {(p.op, p.target): p.op != PROGRAM and _has_derivatives(p) for p in pairs}
        run.dtypes = options.chosen_dtypes() if options.dtypes else ()
        pairs = _recent_enough(pairs, run)
        run.waiting |= {(pair.op, pair.target) for pair in pairs}
        checkpoint = Checkpoint(options, run, pairs)
        agenda = Agenda(pairs, options, ledger, len(dispatcher.jobs()) or 1)
        seconds = options.seconds if options.examples is None else math.inf
        dispatcher.work(entries, agenda, seconds, checkpoint.save_if_due)
    if dispatcher.halted:
        checkpoint.save()
    else:
        checkpoint.discard()
    return run


def warm_up(dtypes: Sequence[str]) -> None:
    """Pay once, before the clock starts, what each forked job would pay in its first turn."""
    load_everything()
    # ml_dtypes is slow to import, and Hypothesis' first draws scan the sources for constants.
    for dtype in dtypes:
        numpy_dtype(dtype)
    draw_plans(plans(catalogue()["add"], Choices(["float32"])), 0, 3)


def _has_derivatives(pair: Pair) -> bool:
    backend = get_backend(pair.target.backend)
    spec = bound_spec(catalogue()[pair.op], backend.ops[pair.op].on(pair.target.device))
    offered = spec.derivatives_among(backend.modes[pair.target.mode].derivatives)
    return bool(offered) and any(d in INEXACT for d in pair.dtypes)


def _recent_enough(pairs: Sequence[Pair], run: Run) -> list[Pair]:
    """Without the built-in ops of too old a framework. Raises UsageError if none is left."""
    causes = {
        target: f"{target.backend} {version} is too old: {cause}."
        for target, version in run.versions.items()
        if (cause := get_backend(target.backend).too_old(version))
    }
    users = {name for name, spec in catalogue().items() if not spec.policy.part_of_framework}
    kept = [pair for pair in pairs if pair.target not in causes or pair.op in users]
    if len(kept) < len(pairs):
        if not kept:
            raise UsageError(f"{next(iter(causes.values()))} Upgrade it, or install a framework.")
        run.notes += dict.fromkeys(causes.values())
    return kept


def _useful_jobs(options: Options, pairs: Sequence[Pair]) -> int:
    if options.examples is not None:
        return len({(pair.op, pair.target.backend) for pair in pairs})
    return len(pairs) * math.ceil(options.seconds / _SECONDS_PER_JOB)


def _entries_to_replay(
    options: Options, pairs: Sequence[Pair], installed: Collection[str], ledger: Ledger
) -> list[Entry]:
    entries, unreadable = ledger.corpus.load()
    ledger.run.faults += map(str, unreadable)
    # What a mode shares with eager is filed under eager.
    wanted = {(p.op, t) for p in pairs for t in (p.target, replace(p.target, mode=EAGER))}
    targets, dtypes, chosen = {target for _, target in wanted}, options.chosen_dtypes(), []
    for entry in entries:
        finding = entry.finding
        other_dtype = options.dtypes and finding.case.dtype not in dtypes
        if other_dtype or not options.selects(finding):
            # A program may shrink to an op, whose entry then stands for it.
            if options.takes_programs:
                ledger.not_judged(entry)
            continue
        places = {finding.target, replace(finding.target, device=ANY_DEVICE)}
        if (options.targets and not places & targets) or not admit(entry, installed, ledger):
            continue
        if any((finding.op, target) in wanted for target in places):
            chosen.append(entry)
        elif not places & targets and options.shard[0] == 1:
            reason = f"it is for {finding.target}, which this run does not name"
            ledger.run.skipped.append(Skipped(finding.id, reason))
    return chosen
