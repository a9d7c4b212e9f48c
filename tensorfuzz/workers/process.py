"""A worker process, seen from the engine: a crash, a hang or runaway memory becomes an outcome."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.registry import missing_message
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.outcome import Died, Outcome
from tensorfuzz.model.target import Target
from tensorfuzz.workers import wire
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.main import IMPORTING
from tensorfuzz.workers.runner import Past, decode
from tensorfuzz.workers.scratch import Scratch

_MEGABYTE = 2**20
# How far memory may grow within one call, and over many calls before a quiet restart.
RUNAWAY_MEMORY = 2048 * _MEGABYTE
_LEAKED_MEMORY = 768 * _MEGABYTE
_START_SECONDS = 300.0
_POLL_SECONDS = 0.05
_CALLS_KEPT = 128
_COMPILER_SECONDS = 180.0
# A process that uses no CPU for this long is stuck, however long its mode may take to compile.
DEADLOCK_SECONDS = 10.0
# The time and the thread with which glog starts a line would make each crash read differently.
_LOG_STAMP = re.compile(r"^[EF]\d+ [\d:.]+ +\d+ ")
# Lines that say why a process died, the surest first.
_TELLING = (re.compile(r"(?i)^F\d|check failed"), re.compile(r"(?i)error(?! message summary)"))
# Jobs already fill the cores, and idle thread pools spin. The user's own settings win.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def require_posix() -> None:
    if not hasattr(os, "fork"):
        raise UsageError(
            "Worker processes need a POSIX system, such as Linux, macOS or WSL. "
            "Here only tensorfuzz.check works, without isolate=True."
        )


class WorkerProcess:
    longest_idle = DEADLOCK_SECONDS

    def __init__(
        self,
        backend: Backend,
        target: Target,
        python: str | None = None,
        functions: bytes | None = None,
    ) -> None:
        """Start importing the framework; the first use waits for it.

        `functions` is a pickled dict of the user's own functions, for bindings to call.
        """
        self.functions = functions
        self._backend, self._target, self._python = backend, target, python or sys.executable
        self._child: psutil.Process | None = None
        self._description: Message = {}
        self.cpu_seconds = 0.0
        self._ops: set[str] = set()
        self._calls: deque[Message] = deque(maxlen=_CALLS_KEPT)
        self._start_supervisor()

    def _start_supervisor(self) -> None:
        require_posix()
        self._scratch = Scratch()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        with theirs:
            config = {"runtime": self._backend.runtime, "mode": self._target.mode}
            self._supervisor = self._launch(theirs, config | {"scratch": str(self._scratch.path)})

    def _launch(self, control: socket.socket, config: Message) -> Any:
        """Start the supervisor in a session of its own. The result has `pid` and `wait`."""
        defaults = {
            "TENSORFUZZ_WORKER": "1",
            "NVIDIA_TF32_OVERRIDE": "0",
            **_ONE_THREAD,
            **self._backend.environment,
        }
        preload = self._backend.forks and self._target.device == "cpu" and sys.platform == "linux"
        wire.send(self._control, config | {"preload": preload})
        try:
            return subprocess.Popen(
                [self._python, str(Path(__file__).with_name("main.py")), str(control.fileno())],
                pass_fds=[control.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=defaults | dict(os.environ) | self._scratch.environment(self._backend.scratch),
                start_new_session=True,
            )
        except OSError as error:
            self._scratch.remove()
            raise UsageError(
                f"Cannot run {self._python} for {self._backend.name}: {error.strerror}"
            ) from None

    def _start_child(self) -> psutil.Process:
        if self._child is not None:
            return self._child
        if self._control.fileno() < 0:
            self._start_supervisor()
        self._channel, theirs = socket.socketpair()
        self._readable = select.poll()
        self._readable.register(self._channel, select.POLLIN)
        try:
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            self._control.settimeout(_START_SECONDS)
            self._child = child = psutil.Process(wire.receive(self._control))
            self._channel.settimeout(_START_SECONDS)
            wire.send(self._channel, self.functions and (sys.path, self.functions))
            self._description = wire.receive(self._channel)
            self._channel.settimeout(None)
            if "failed" not in self._description:
                self._baseline, self._used = child.memory_info().rss, sum(child.cpu_times()[:4])
                return child
        except (EOFError, OSError, psutil.Error):
            self._description = {"failed": ("it stopped", self._last_words(), "")}
        exception, message, module = self._description["failed"]
        self._description = {}
        self.close()
        if exception == "ModuleNotFoundError" and module == self._backend.module:
            raise UsageError(f"In {self._python}, {missing_message(self._backend)}")
        raise UsageError(f"{self._target} did not start in {self._python}: {exception}: {message}")

    def _described(self) -> Message:
        if not self._description:
            self._start_child()
        return self._description

    @property
    def version(self) -> str:
        return str(self._described()["version"])

    @property
    def devices(self) -> list[str]:
        return list(self._described()["devices"])

    @property
    def default_dtypes(self) -> Mapping[str, str]:
        return dict(self._described()["default_dtypes"])

    @property
    def past(self) -> Past:
        return Past(frozenset(self._ops), tuple(self._calls))

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        child = self._start_child()
        patience = patience or self._backend.modes[self._target.mode].patience
        self._log.truncate(0)
        self._log.seek(0)
        outcomes: list[Outcome] = []
        self._ops.update(call["op"] for call in calls)
        self._calls.extend(call for call in calls if "graph" not in call)
        try:
            wire.send(self._channel, calls)
            for _ in calls:
                if isinstance(reply := self._reply(child, patience), Died):
                    self.restart()
                    self.cpu_seconds += patience
                    return [*outcomes, reply]
                self.cpu_seconds += reply["cpu"] - self._used
                self._used = reply["cpu"]
                outcomes.append(decode(reply))
            if child.memory_info().rss > self._baseline + _LEAKED_MEMORY:
                self.restart()
        except (EOFError, ConnectionError, psutil.Error):
            return [*outcomes[: len(calls) - 1], Died("crash", self._cause_of_death())]
        return outcomes

    def _reply(self, child: psutil.Process, patience: float) -> Message | Died:
        """The next reply. Patience starts afresh while the worker is importing a module."""
        began = time.monotonic()
        while (stuck := self._wait(child, patience)) is None:
            if (message := wire.receive(self._channel)) != IMPORTING:
                return dict(message)
            if time.monotonic() > began + _START_SECONDS:
                return Died("hang", f"was still importing after {_START_SECONDS:.0f} s")
        return stuck

    def _wait(self, child: psutil.Process, patience: float) -> Died | None:
        """Wait for a message. Hangs are measured in CPU time, so a busy machine causes none."""
        if self._readable.poll(1000 * _POLL_SECONDS):
            return None
        idle = min(2 * patience, self.longest_idle)
        memory, progressed, first, last = child.memory_info().rss, time.monotonic(), None, 0.0
        polls = 0
        while not wait([self._channel], _POLL_SECONDS):
            if child.memory_info().rss > memory + RUNAWAY_MEMORY:
                return Died("crash", f"used over {RUNAWAY_MEMORY // _MEGABYTE} MB more memory")
            if (polls := polls + 1) % 5:
                continue  # Listing a process's children is slow.
            own = sum(child.cpu_times()[:2])
            used = np.array([own, _cpu_seconds(child) - own])
            first = used if first is None else first
            if used.sum() > last + 0.05:
                last, progressed = used.sum(), time.monotonic()
            # A compiler that the worker has started gets the time that building a graph may take.
            if (used - first > (patience, max(patience, _COMPILER_SECONDS))).any():
                return Died("hang", f"gave no answer in {patience:.3g} s")
            if time.monotonic() - progressed > idle:
                return Died("hang", f"gave no answer, and did nothing for {idle:.3g} s", idle=True)
        return None

    def _last_words(self) -> str:
        self._log.seek(0)
        text = self._log.read(2**16).decode(errors="replace")
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        telling = [line for sign in _TELLING for line in lines if sign.search(line)]
        return _LOG_STAMP.sub("", (telling[:1] or lines[-1:] or [""])[0])[:300]

    def _cause_of_death(self) -> str:
        status = self._reap(grace=5.0)
        cause = f"exited with status {status}"
        if status < 0:
            cause = f"died of {getattr(_SIGNALS.get(-status), 'name', f'signal {-status}')}"
        words = self._last_words() if not self._log.closed else ""
        return f"{cause}: {words}" if words else cause

    def _reap(self, grace: float) -> int:
        """End the child, and return its exit status."""
        child, self._child = self._child, None
        if child is None:
            return 0
        self._ops.clear()
        self._calls.clear()
        if not wait([self._control], grace):
            with contextlib.suppress(psutil.Error):
                for process in (*child.children(recursive=True), child):
                    process.kill()
        self._channel.close()
        try:
            status = int(wire.receive(self._control))
        except (EOFError, OSError):
            self.close()
            return -signal.SIGKILL
        self._scratch.trim()
        return status

    def restart(self) -> None:
        self._reap(grace=0.0)

    def close(self) -> None:
        if self._control.fileno() < 0:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            # First the process itself, which may not have made its group yet.
            os.kill(self._supervisor.pid, signal.SIGKILL)
            os.killpg(self._supervisor.pid, signal.SIGKILL)
        self._supervisor.wait()
        self._child = None
        self._scratch.remove()
        for resource in (self._control, getattr(self, "_channel", None), self._log):
            if resource is not None:
                resource.close()


_SIGNALS = {number.value: number for number in signal.Signals}


def _cpu_seconds(process: psutil.Process) -> float:
    """CPU time of a process and of the compilers that it has started."""
    total = sum(process.cpu_times()[:4])
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return float(total)
