"""The loop that keeps every job busy, with replays and then with batches, until time is up."""

from __future__ import annotations

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.agenda import STRIKES, Agenda
from tensorfuzz.campaign.batches import Batch, Convoy
from tensorfuzz.campaign.cluster import DaskPool
from tensorfuzz.campaign.entries import file_replay, skip
from tensorfuzz.campaign.job import host_of
from tensorfuzz.campaign.job_main import Broke, Setup
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options, installed_backends
from tensorfuzz.campaign.placement import Demand, Placement
from tensorfuzz.campaign.pool import LocalPool, Pool
from tensorfuzz.campaign.tasks import Replay, Start, Survey, Task
from tensorfuzz.corpus.store import Entry, Unreadable
from tensorfuzz.engine.repeating import INHERITED
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import rank
from tensorfuzz.model.target import Target
from tensorfuzz.workers.process import require_posix

_TICK_SECONDS = 0.2
# How long tasks that are under way may go on: once time is up, and after an interrupt.
_GRACE_SECONDS, _INTERRUPT_GRACE_SECONDS = 15.0, 2.0
# How long a cluster may be without any worker.
_DESERTED_SECONDS = 60.0
_REPLAY_SECONDS = 0.02


class Dispatcher:
    def __init__(self, options: Options, ledger: Ledger, stop: threading.Event | None) -> None:
        self._options, self._ledger, self._run = options, ledger, ledger.run
        self._stop = stop or threading.Event()
        if options.scheduler is None:
            require_posix()
            self._pool: Pool = LocalPool(
                options.jobs, Setup(options.pythons, options.modes, options.load)
            )
        else:
            files = {name: Path(name).read_bytes() for name in options.load if Path(name).is_file()}
            setup = Setup(options.pythons, options.modes, options.load, files)
            self._pool = DaskPool(options.scheduler, setup)
        self._most_jobs, self._manned = 1, time.monotonic()
        self._running: dict[str, Batch | Convoy | Entry] = {}
        self._replays: dict[Target, deque[Entry]] = defaultdict(deque)
        self._hosts: dict[Target, Target] = {}
        self.halted = False

    def close(self) -> None:
        self._pool.close()

    def jobs(self) -> list[str]:
        """Raises UsageError once a cluster has been without workers for too long."""
        if jobs := self._pool.jobs():
            self._manned = time.monotonic()
        elif time.monotonic() > self._manned + _DESERTED_SECONDS:
            raise UsageError(
                f"No Dask worker could be reached through {self._options.scheduler} "
                f"for {_DESERTED_SECONDS:.0f} s."
            )
        return jobs[: self._most_jobs]

    def _await_jobs(self) -> list[str]:
        while not (jobs := self.jobs()):
            time.sleep(_TICK_SECONDS)
            if self._stop.is_set():
                raise UsageError(f"Interrupted with no Dask worker at {self._options.scheduler}.")
        return jobs

    def _ask(self, tasks: dict[str, tuple[Task, list[Target]]]) -> dict[str, Any]:
        """Give each job its task and wait for all. One that is lost gives no answer."""
        for job, (task, hosts) in tasks.items():
            self._pool.submit(job, task, hosts)
        answers: dict[str, Any] = {}
        while len(answers) < len(tasks) and not self._stop.is_set():
            self.jobs()
            if (done := self._pool.collect(_TICK_SECONDS)) is not None:
                answers[done[0]] = answer = done[1]
                if isinstance(answer, Broke) and not answer.lost:
                    cause = answer.message
                    raise UsageError(cause if answer.set_up else f"The run cannot start: {cause}.")
        return {job: answer for job, answer in answers.items() if not isinstance(answer, Broke)}

    def installed(self) -> list[str]:
        """The backends that are installed where the cases will run."""
        while self._options.scheduler is not None and not self._stop.is_set():
            for answer in self._ask({self._await_jobs()[0]: (Survey(), [])}).values():
                return list(answer)
        return installed_backends(self._options.pythons)

    def start(self, targets: Sequence[Target], most_jobs: int) -> dict[Target, str]:
        """Start the frameworks, in at most so many jobs. Returns why some targets cannot run."""
        self._most_jobs = most_jobs
        self._hosts = {target: host_of(target) for target in targets}
        self._placement = Placement(list(dict.fromkeys(self._hosts.values())), self._await_jobs())
        tasks: dict[str, tuple[Task, list[Target]]] = {
            job: (Start(tuple(t for t in targets if self._hosts[t] in hosts)), hosts)
            for job, hosts in self._placement.held.items()
        }
        failures: dict[Target, str] = {}
        for job, started in self._ask(tasks).items():
            failures |= started.failures
            self._run.versions |= started.versions
            self._placement.start_seconds |= dict.fromkeys(tasks[job][1], started.seconds)
        for target in failures:
            self._run.versions.pop(target, None)
        return failures

    def work(
        self,
        entries: Iterable[Entry],
        agenda: Agenda | None = None,
        seconds: float = math.inf,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        """Go on until the run's clock shows `seconds`, the work runs out, or it is stopped."""
        run, self._agenda = self._run, agenda
        for entry in sorted(entries, key=self._urgency):
            self._replays[self._hosts[entry.finding.target]].append(entry)
        began, self._budget = time.monotonic() - run.seconds, seconds - run.seconds
        last_call = max(seconds, run.seconds) + self._grace()
        while run.seconds < last_call:
            if self._stop.is_set() and not run.interrupted:
                run.interrupted = self.halted = True
                last_call = min(last_call, run.seconds + _INTERRUPT_GRACE_SECONDS)
            try:
                pending = not self.halted and self._hand_out(seconds - run.seconds)
                if not (pending or self._running):
                    break
                if (done := self._pool.collect(_TICK_SECONDS)) is not None:
                    self._take_in(*done)
            except UsageError as error:
                run.faults.append(f"The run stopped early. {error}")
                self.halted, last_call = True, 0.0
            run.seconds = time.monotonic() - began
            progress()
            self._ledger.listener(run, None)
        self._list_unfinished()

    def _urgency(self, entry: Entry) -> tuple[bool, int]:
        return not entry.finding.fails(self._run.fail_on), -rank(entry.finding.severity)

    def _grace(self) -> float:
        modes = (get_backend(target.backend).modes[target.mode] for target in self._hosts)
        return max([_GRACE_SECONDS, *(mode.patience / 3 for mode in modes)])

    def _hand_out(self, left: float) -> bool:
        """Give each free job a task. Returns whether any work is left to hand out."""
        jobs = self.jobs()
        for gone in self._placement.held.keys() - set(jobs):
            del self._placement.held[gone]
        self._drop_late_replays(left)
        offers = self._offers(left)
        for job in (job for job in jobs if job not in self._running):
            demands = {host: demand for host, (demand, _) in offers.items()}
            if (host := self._placement.choose(job, demands, self._run.seconds)) is None:
                continue
            if self._agenda is None or self._replays[host]:
                self._running[job] = entry = self._replays[host].popleft()
                task: Task = Replay(entry.finding, self._options.details, self._options.upstream)
            else:
                self._running[job] = task = self._agenda.take(offers[host][1], left)
            self._pool.submit(job, task, list(self._placement.held[job]))
            offers = self._offers(left)
        return bool(offers)

    def _drop_late_replays(self, left: float) -> None:
        """Entries that cannot fail the run get half of its time at most."""
        # A resumed run may have no time left, and must still give the verdict of its first part.
        over = left <= 0 and self._options.resume is None
        for queue in self._replays.values() if left <= 0 or left < self._budget / 2 else ():
            while queue and (over or not queue[-1].finding.fails(self._run.fail_on)):
                skip(queue.pop(), "no time was left to replay it", self._ledger)

    def _offers(self, left: float) -> dict[Target, tuple[Demand, Target]]:
        """For each host that has a task ready, how pressing that is, and for which target."""
        offers: dict[Target, tuple[Demand, Target]] = {}
        # A batch needs the masks that its entries give.
        entries = (task for task in self._running.values() if isinstance(task, Entry))
        replaying = {self._hosts[entry.finding.target] for entry in entries}
        for target, demand in (self._agenda.demands(left) if self._agenda else {}).items():
            host = self._hosts[target]
            if host not in replaying and (host not in offers or demand < offers[host][0]):
                offers[host] = demand, target
        for host, queue in self._replays.items():
            if queue:
                harmless, severity = self._urgency(queue[0])
                clock = 10 * harmless + severity - 20
                offers[host] = Demand(clock, min(max(left, 0), len(queue) * _REPLAY_SECONDS)), host
        return offers

    def _note(self, note: str) -> None:
        if note not in self._run.notes:
            self._run.notes.append(note)

    def _take_in(self, job: str, result: Any) -> None:
        if (task := self._running.pop(job, None)) is None:
            return
        if isinstance(result, Broke) and result.lost:
            self._note(f"{result.message}; its work was handed out again.")
            if isinstance(task, Entry):
                self._replays[self._hosts[task.finding.target]].appendleft(task)
            elif self._agenda is not None and isinstance(task, Batch):
                self._agenda.give_back(task)
        elif isinstance(task, Convoy):
            results = [result] * len(task.batches) if isinstance(result, Broke) else result
            for batch, own in zip(task.batches, results):
                self._take_in_batch(batch, own)
        elif isinstance(task, Batch):
            self._take_in_batch(task, result)
        elif isinstance(result, Broke):
            self._run.faults.append(str(Unreadable(task.path, result.message)))
            self._ledger.not_judged(task)
        else:
            file_replay(task, result, self._ledger)

    def _take_in_batch(self, batch: Batch, result: Any) -> None:
        assert self._agenda is not None
        run, key = self._run, (batch.op, batch.target)
        broke = isinstance(result, Broke)
        run.waiting.discard(key)
        if not broke:
            run.versions.setdefault(batch.target, result.version)
            run.tallies[key].add(result.tally)
            for found in result.findings:
                self._ledger.generated(found)
            if INHERITED.reason in result.tally.inconclusive:
                self._note(f"{batch.op} on {batch.target} was not blamed: {INHERITED.reason}.")
        self._agenda.finished(batch, None if broke else result)
        if self._agenda.pairs[key].is_refused:
            self._note(f"Gave up on {batch.op} on {batch.target}: every graph was refused.")
        if (fault := result.message if broke else result.fault) is not None:
            strikes, where = self._agenda.pairs[key].strikes, f"{batch.op} on {batch.target}"
            if strikes == 1:
                run.faults.append(f"Fault in {where}: {fault.rstrip('.')}.")
            elif strikes == STRIKES:
                run.notes.append(f"Gave up on {where} after {STRIKES} faults.")

    def _list_unfinished(self) -> None:
        for task in [*self._running.values(), *(e for q in self._replays.values() for e in q)]:
            if isinstance(task, Entry):
                skip(task, "the run ended before it was replayed", self._ledger)
            elif not self.halted:
                self._run.notes.append(_cut_off(task))


def _cut_off(task: Batch | Convoy) -> str:
    if isinstance(task, Convoy):
        what = f"A graph of {len(task.batches)} ops on {task.batches[0].target}"
        return f"{what} was still busy when time was up, and was cut off."
    advice = " It may hang: run it alone, with --examples." * (task.op != PROGRAM)
    return f"{task.op} on {task.target} was still busy when time was up, and was cut off.{advice}"
