"""How far a run has come, kept in its corpus so that `--resume` can go on from there.

Like an entry, a checkpoint is only data: it names no interpreter and no module to load.
"""

from __future__ import annotations

import contextlib
import socket
import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import psutil

from tensorfuzz.campaign.agenda import Pair
from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.files import read_limited, write_atomically
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.run import Failed, Run
from tensorfuzz.model.tally import Tally

_FOLDER = ".runs"
_MAX_BYTES = 64 * 2**20
_SECONDS_APART = 1.0
# Checkpoints of runs that nobody resumed.
_KEPT = 8
_Id = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]


class Request(msgspec.Struct):
    """The options that a resumed run inherits, by their names in `Options`."""

    targets: tuple[str, ...]
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]
    shard: tuple[Annotated[int, msgspec.Meta(ge=1)], Annotated[int, msgspec.Meta(ge=1)]]
    seed: int
    seconds: float
    examples: int | None
    # A run that was begun before there were programs goes on without them.
    programs: bool | None = False


class _Progress(msgspec.Struct, array_like=True):
    batches: int
    draws: int
    clock: float
    seen: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]+\Z")]
    interest: Annotated[float, msgspec.Meta(ge=0, le=1)]
    dtypes: tuple[str, ...]
    counts: dict[str, int | float | dict[str, int | float]]


class _State(msgspec.Struct):
    format: Literal[1]
    owner: tuple[str, int, float]
    request: Request
    elapsed: float
    faults: list[str]
    pairs: dict[str, _Progress]
    # The ids of the findings so far that are not known, and whether each fails the run.
    found: dict[_Id, bool] = {}


def _owner(pid: int | None = None) -> tuple[str, int, float]:
    process = psutil.Process(pid)
    return socket.gethostname(), process.pid, round(process.create_time() - psutil.boot_time())


def _is_running(state: _State) -> bool:
    try:
        pid = state.owner[1]
        return _owner(pid) == state.owner and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError, OverflowError):
        return False


def _read(path: Path) -> _State:
    try:
        return msgspec.json.decode(read_limited(path, _MAX_BYTES), type=_State)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot resume from {path}: {error}. Delete it to go on.") from None


def _newest_first(corpus: Path) -> list[Path]:
    folder, ages = corpus / _FOLDER, {}
    for path in () if folder.is_symlink() else folder.glob("*.run"):
        with contextlib.suppress(OSError):
            ages[path] = path.lstat().st_mtime
    return sorted(ages, key=ages.__getitem__, reverse=True)


def find_unfinished(corpus: Path, given: Mapping[str, Any]) -> tuple[Path, Request]:
    """The latest run that has stopped and that agrees with the options `given`."""
    for path in _newest_first(corpus):
        state = _read(path)
        if not _is_running(state) and all(getattr(state.request, k) == given[k] for k in given):
            return path, state.request
    which = f" with the same {', '.join(given)}" * bool(given)
    raise UsageError(f"There is nothing to resume: {corpus} holds no unfinished run{which}.")


class Checkpoint:
    def __init__(self, options: Options, run: Run, pairs: Iterable[Pair]) -> None:
        """For a resumed run, this brings `run` and `pairs` to where they were."""
        self._run, self._pairs = run, {f"{pair.op} {pair.target}": pair for pair in pairs}
        self._request = Request(*(getattr(options, name) for name in Request.__struct_fields__))
        self._path = options.resume or options.corpus / _FOLDER / f"{uuid.uuid4().hex[:12]}.run"
        self._due, self._failed, self._failures = 0.0, False, 0
        if options.resume is not None:
            state = _read(options.resume)
            self._restore(state)
            self._carry_over(state.found, Corpus(options.corpus))
        for old in _newest_first(options.corpus)[_KEPT:]:
            with contextlib.suppress(OSError, UsageError):
                if old != self._path and not _is_running(_read(old)):
                    old.unlink()

    def _restore(self, state: _State) -> None:
        self._run.seconds = state.elapsed
        self._run.faults += [fault for fault in state.faults if fault not in self._run.faults]
        self._run.notes.append(f"Resumed after {state.elapsed:.0f} s.")
        for name in state.pairs.keys() & self._pairs.keys():
            saved, pair = state.pairs[name], self._pairs[name]
            pair.batches, pair.draws, pair.clock = saved.batches, saved.draws, saved.clock
            pair.seen, pair.interest = int(saved.seen, 16), saved.interest
            pair.dtypes = tuple(dtype for dtype in pair.dtypes if dtype in saved.dtypes)
            self._run.waiting.discard((pair.op, pair.target))
            tally = self._run.tallies[pair.op, pair.target] = Tally()
            for key, value in saved.counts.items():
                empty = vars(tally).get(key)
                if isinstance(empty, dict) and isinstance(value, dict):
                    empty.update(value)
                elif type(value) is type(empty):
                    setattr(tally, key, value)

    def _carry_over(self, found: Mapping[str, bool], corpus: Corpus) -> None:
        """What the run has found stands, however little time is left, until a replay passes."""
        entries = {entry.finding.id: entry for entry in corpus.load()[0]} if found else {}
        for name, fails in found.items():
            if entry := entries.get(name):
                self._run.failed[name] = Failed(entry.finding, "generated", entry.path)
            elif fails:
                self._run.faults.append(
                    f"{name} failed this run before it stopped, and is not in {corpus.folder}."
                )

    def save_if_due(self) -> None:
        run = self._run
        failures = sum(failed.finding.fails(run.fail_on) for failed in run.failed.values())
        if (began := time.monotonic()) >= self._due or failures > self._failures:
            self._failures = failures
            self.save()
            # Checkpoints take at most a hundredth of the time, however many pairs there are.
            self._due = began + max(_SECONDS_APART, 100 * (time.monotonic() - began))

    def save(self) -> None:
        run = self._run
        pairs = {
            name: _Progress(
                *(pair.batches, pair.draws, pair.clock, f"{pair.seen:x}", pair.interest),
                pair.dtypes,
                vars(run.tallies[pair.op, pair.target]),
            )
            for name, pair in self._pairs.items()
            if (pair.op, pair.target) not in run.waiting
        }
        # The other faults are about the set-up, which a resumed run looks at afresh.
        faults = [fault for fault in run.faults if fault.startswith("Fault in ")]
        findings = (failed.finding for failed in reversed(run.findings))
        found = {f.id: f.fails(run.fail_on) for f in findings if f.status != "known"}
        state = _State(1, _owner(), self._request, run.seconds, faults, pairs, found)
        try:
            if self._path.parent.is_symlink():
                raise OSError(0, "Its folder is a link")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, msgspec.json.encode(state))
        except (OSError, UnicodeError) as error:
            if not self._failed:
                cause = getattr(error, "strerror", error)
                run.faults.append(f"Cannot save the run's progress in {self._path}: {cause}.")
            self._failed = True

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink(missing_ok=True)
            self._path.parent.rmdir()
