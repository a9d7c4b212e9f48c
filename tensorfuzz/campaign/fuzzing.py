"""A fuzzing run: replay the corpus, then give every op on every target its turns."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Batch, BatchResult, Job
from tensorfuzz.campaign.ledger import Ledger, Listener
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.pool import Pool
from tensorfuzz.campaign.replaying import replay_entry
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Run
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import EAGER, Target

_DRAWS_PER_BATCH = 40


@dataclass
class _Pair:
    op: str
    target: Target
    dtypes: tuple[str, ...]
    batches: int = 0
    draws: int = 0
    seconds: float = 0.0


def fuzz(options: Options, listener: Listener) -> Run:
    specs, dtypes, targets = options.chosen_ops(), options.chosen_dtypes(), options.chosen_targets()
    pairs = [
        _Pair(spec.name, target, tuple(dtype for dtype in spec.dtypes if dtype in dtypes))
        for spec in specs
        for target in targets
        if spec.name in get_backend(target.backend).ops and set(spec.dtypes) & set(dtypes)
    ]
    if not pairs:
        raise UsageError(
            "None of these ops takes these dtypes on these targets. See `tensorfuzz ops`."
        )
    targets = list(dict.fromkeys(pair.target for pair in pairs))
    ledger, job = Ledger(options, listener), Job(options.pythons, options.modes)
    pool = None
    try:
        ledger.run.versions |= job.start(targets)
        for pair in pairs:
            ledger.run.tallies[pair.op, pair.target] = Tally()
            job.subject(pair.op, pair.target).devices()
        pool = Pool(job, min(options.jobs, len(pairs)), options.pythons, targets)
        started = time.monotonic()
        entries, unreadable = ledger.corpus.load()
        ledger.run.faults += map(str, unreadable)
        # What a mode shares with eager is filed under eager.
        wanted = {(p.op, t) for p in pairs for t in (p.target, replace(p.target, mode=EAGER))}
        for entry in entries:
            finding = entry.finding
            if (finding.op, finding.target) in wanted and finding.case.dtype in dtypes:
                replay_entry(entry, options, job, ledger)
        _schedule(pairs, options, pool, ledger, started)
    finally:
        job.close()
        if pool is not None:
            pool.close()
    return ledger.run


def _schedule(
    idle: list[_Pair], options: Options, pool: Pool, ledger: Ledger, started: float
) -> None:
    turn = min(1.0, options.seconds * pool.size / len(idle) / 2)
    # A bundle cannot be cut short, so its size has to fit the time that each op has.
    bundled = max(4, min(_DRAWS_PER_BATCH, int(2 * options.seconds * pool.size / len(idle))))
    running: dict[Future[BatchResult], _Pair] = {}
    while idle or running:
        left = options.seconds - (time.monotonic() - started)
        if options.examples is None and left <= 0:
            idle.clear()
        while idle and len(running) < pool.size:
            pair = min(idle, key=lambda pair: pair.seconds)
            idle.remove(pair)
            masks = tuple(ledger.masks[pair.op, pair.target])
            if options.examples is None:
                bundles = get_backend(pair.target.backend).modes[pair.target.mode].bundle > 1
                limits = (bundled if bundles else _DRAWS_PER_BATCH, turn, left)
            else:
                limits = (min(_DRAWS_PER_BATCH, options.examples - pair.draws), None, None)
            batch = Batch(
                pair.op,
                pair.target,
                options.seed,
                pair.batches,
                limits[0],
                pair.dtypes,
                masks,
                limits[1],
                limits[2],
                tuple(ledger.masks[pair.op, replace(pair.target, mode=EAGER)]),
            )
            pair.batches += 1
            pair.draws += batch.draws
            running[pool.submit(batch)] = pair
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pair, result = running.pop(future), future.result()
            pair.seconds += result.tally.seconds
            pair.dtypes = tuple(d for d in pair.dtypes if d not in result.refused_dtypes)
            ledger.run.tallies[pair.op, pair.target].add(result.tally)
            for finding, features in result.findings:
                ledger.generated(finding, features)
            if result.fault is not None:
                ledger.run.faults.append(result.fault)
            elif pair.dtypes and (options.examples is None or pair.draws < options.examples):
                idle.append(pair)
        ledger.run.seconds = time.monotonic() - started
        ledger.listener(ledger.run, None)
