"""A job in a process of its own, so that its death or a runaway costs one task and no more."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from multiprocessing.connection import wait
from typing import Any

import psutil

from tensorfuzz.campaign.job_main import Broke, Setup, serve_in_fork
from tensorfuzz.campaign.tasks import Task
from tensorfuzz.model.target import Target
from tensorfuzz.workers import wire
from tensorfuzz.workers.scratch import Scratch

_MEGABYTE = 2**20
# What the engine itself may use for one task. Its workers have limits of their own.
RUNAWAY_MEMORY = 4096 * _MEGABYTE
RUNAWAY_CPU_SECONDS = 300.0
# Growth after which a job is quietly replaced between two tasks.
LEAKED_MEMORY = 512 * _MEGABYTE
_WATCH_SECONDS = 0.25
_PROGRAM = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from tensorfuzz.campaign.job_main import serve; serve(*map(int, sys.argv[2:]))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class JobProcess:
    """It starts with its first task, and again with the first task after it has ended."""

    def __init__(self, setup: Setup, fork: bool = False) -> None:
        """A `fork` shares this process' imports, which saves seconds and most of the memory."""
        self._setup, self._fork, self._lock = setup, fork, threading.Lock()
        self._process: psutil.Process | None = None
        self._cpu_before: float | None = None
        self._closed = False

    def _start(self) -> psutil.Process:
        # Its workers are killed with it, and cannot clean up, so their folders lie in this one.
        scratch = Scratch()
        self._held = held = contextlib.ExitStack()
        held.callback(scratch.remove)
        self._channel, theirs = socket.socketpair()
        held.enter_context(self._channel)
        lifeline, our_end = os.pipe()
        held.callback(os.close, our_end)
        try:
            self._process = self._launch([theirs.fileno(), lifeline])
        finally:
            theirs.close()
            os.close(lifeline)
        self._baseline = 0
        wire.send(self._channel, (self._setup, scratch.path))
        return self._process

    def _launch(self, ends: list[int]) -> psutil.Process:
        if self._fork:
            return psutil.Process(os.fork() or serve_in_fork(*ends))
        path = json.dumps([*map(str, sys.path)])
        return psutil.Popen(
            [sys.executable, "-c", _PROGRAM, path, *map(str, ends)],
            pass_fds=ends,
            stdin=subprocess.DEVNULL,
            env=_ONE_THREAD | os.environ,
            start_new_session=True,
        )

    def fileno(self) -> int:
        return self._channel.fileno()

    def send(self, task: Task, hosts: Collection[Target]) -> Broke | None:
        """Workers that do not serve `hosts` are ended before the task begins."""
        try:
            with self._lock:
                if self._closed:
                    return Broke("Its job was ended", lost=True)
                self._busy = self._process or self._start()
            wire.send(self._channel, (task, hosts))
        except (OSError, psutil.Error) as error:
            return Broke(f"its job {self._end() or f'did not start: {error}'}")
        self._watched, self._cpu_before = time.monotonic(), None
        return None

    def poll(self, timeout: float = 0.0) -> Any:
        """The result of the task that was sent, or `Broke`; None while it is still running."""
        try:
            if not wait([self._channel], timeout):
                return self._runaway()
            result = wire.receive(self._channel)
        except (EOFError, OSError, ValueError, psutil.Error):
            return Broke(f"its job {self._end() or 'was ended'}")
        with contextlib.suppress(psutil.Error):
            memory = self._busy.memory_info().rss
            self._baseline = self._baseline or memory
            if memory > self._baseline + LEAKED_MEMORY:
                self._end()
        return result

    def call(self, task: Task, hosts: Collection[Target]) -> Any:
        result = self.send(task, hosts)
        while result is None:
            result = self.poll(_WATCH_SECONDS)
        return result

    def _runaway(self) -> Broke | None:
        if time.monotonic() < self._watched + _WATCH_SECONDS:
            return None
        self._watched, used = time.monotonic(), sum(self._busy.cpu_times()[:2])
        self._cpu_before = used if self._cpu_before is None else self._cpu_before
        if used > self._cpu_before + RUNAWAY_CPU_SECONDS:
            cause = f"computed for over {RUNAWAY_CPU_SECONDS:.0f} s"
        elif self._busy.memory_info().rss > RUNAWAY_MEMORY:
            cause = f"used over {RUNAWAY_MEMORY // _MEGABYTE} MB of memory"
        else:
            return None
        self._end()
        return Broke(f"its job {cause}")

    def _end(self) -> str | None:
        """Kill the job and its workers, and say how it ended."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return None
            doomed = [process]
            with contextlib.suppress(psutil.Error):
                doomed += process.children(recursive=True)
            for each in doomed:
                with contextlib.suppress(psutil.Error):
                    each.kill()
            status = int(process.wait() or 0)
            self._held.close()
        if status < 0:
            return f"died of signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def close(self) -> None:
        """Another thread may be in `call`, which then returns."""
        self._closed = True
        self._end()

    # A Dask worker drops the object when the run that made it is gone.
    __del__ = close
