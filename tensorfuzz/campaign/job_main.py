"""The program that a job's process runs: it takes tasks until its parent goes away."""

from __future__ import annotations

import contextlib
import gc
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.found import explain
from tensorfuzz.campaign.job import Job
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.ops import loading
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.workers import wire


@dataclass(frozen=True)
class Setup:
    pythons: dict[str, str]
    modes: ModeSettings
    load: tuple[str, ...] = ()
    # The text of those in `load` that are files, for a machine that does not have them.
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Broke:
    """What comes back in place of a task's result."""

    message: str
    # The set-up is at fault, so the same would happen to any task for this target.
    set_up: bool = False
    # The machine went away. Nothing is wrong with the task, and another can take it.
    lost: bool = False


def load_everything() -> None:
    """Hypothesis takes constants from loaded modules, so every job must have loaded the same."""
    catalogue()
    for name in backend_names():
        # A broken backend is reported when it is used.
        with contextlib.suppress(Exception):
            _ = get_backend(name).ops


def _prepare(setup: Setup, scratch: Path) -> Job:
    names = []
    for number, name in enumerate(setup.load):
        if name in setup.files and not Path(name).is_file():
            copy = scratch / str(number) / Path(name).name
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(setup.files[name])
            name = str(copy)
        names.append(name)
    loading.load(tuple(names))
    load_everything()
    return Job(setup.pythons, setup.modes)


def _end_with_parent(lifeline: int, scratch: Path) -> NoReturn:
    """Nobody writes to this pipe, so the read returns when the parent ends, even by kill -9."""
    os.read(lifeline, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def serve_in_fork(descriptor: int, lifeline: int) -> NoReturn:
    try:
        # What the parent holds stays shared, and is not finalised here.
        gc.freeze()
        # Ctrl-C is for the parent, which ends its jobs once it has what they found.
        os.setsid()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        sys.stdout = sys.stderr = open(2, "w", 1, closefd=False)  # noqa: SIM115
        # A lifeline that stayed open here would keep its job alive.
        for other in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, descriptor, lifeline}:
            with contextlib.suppress(OSError):
                os.close(other)
        serve(descriptor, lifeline)
    finally:
        os._exit(1)


def serve(descriptor: int, lifeline: int) -> NoReturn:
    channel = socket.socket(fileno=descriptor)
    setup, scratch = wire.receive(channel)
    threading.Thread(target=_end_with_parent, args=[lifeline, scratch], daemon=True).start()
    tempfile.tempdir, job = str(scratch), None
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            task, hosts = wire.receive(channel)
            try:
                job = job or _prepare(setup, scratch)
                job.keep_only(hosts)
                reply = task(job)
            except Exception as error:
                reply = Broke(explain(error), set_up=isinstance(error, UsageError))
            wire.send(channel, reply)
    _end_with_parent(lifeline, scratch)
