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
from tensorfuzz.model.target import Target, is_accelerator
from tensorfuzz.workers import wire
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.main import IMPORTING
from tensorfuzz.workers.runner import Past, decode, ran_out_of_memory
from tensorfuzz.workers.scratch import Scratch

_MEGABYTE = 2**20
# How far memory may grow within one call, and over many calls before a quiet restart.
RUNAWAY_MEMORY = 2048 * _MEGABYTE
_LEAKED_MEMORY = 768 * _MEGABYTE
# On an accelerator, libraries such as cuDNN load and compile their kernels on first use. They get
# this much more memory, and a call gets at least these seconds.
_DEVICE_MEMORY = 2048 * _MEGABYTE
_DEVICE_PATIENCE = 10.0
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
# Jobs already fill the cores, so only large calls get more threads. The user's own settings win.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def require_posix() -> None:
    if not hasattr(os, "fork"):
        raise UsageError(
            "Worker processes need a POSIX system, such as Linux, macOS or WSL. "
            "Here only tensorfuzz.check works, without isolate=True."
        )


class WorkerProcess:
    longest_idle = DEADLOCK_SECONDS
    trusts_replies = True
    # Large calls get several threads.
    varies_threads = True

    def __init__(
        self,
        backend: Backend,
        target: Target,
        python: str | None = None,
        functions: bytes | None = None,
        hides_gpus: bool = False,
    ) -> None:
        """Start importing the framework; the first use waits for it.

        `functions` is a pickled dict of the user's own functions, for bindings to call.
        With `hides_gpus`, the framework sees only the CPU.
        """
        self.functions, self._hides_gpus = functions, hides_gpus
        # The accelerators that the child has started.
        self._started: set[str] = set()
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
            "OMP_WAIT_POLICY": "PASSIVE",
            **_ONE_THREAD,
            **self._backend.environment,
        }
        preload = self._backend.forks and self._target.device == "cpu" and sys.platform == "linux"
        forced = self._scratch.environment(self._backend.scratch)
        if self._hides_gpus:
            forced = {**forced, **self._backend.cpu_environment}
        owns_threads = self.varies_threads and os.environ.get("OMP_NUM_THREADS", "1") == "1"
        wire.send(self._control, config | {"preload": preload, "owns_threads": owns_threads})
        try:
            return subprocess.Popen(
                [self._python, str(Path(__file__).with_name("main.py")), str(control.fileno())],
                pass_fds=[control.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=defaults | dict(os.environ) | forced,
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
        self._started.clear()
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
        if exception == "ModuleNotFoundError" and f"{self._backend.module}.".startswith(
            f"{module}."
        ):
            raise UsageError(f"In {self._python}, {missing_message(self._backend)}")
        raise UsageError(f"{self._target} did not start in {self._python}: {exception}: {message}")

    def _start_device(self, child: psutil.Process, device: str) -> None:
        """Has the child initialise an accelerator. Its time and memory are charged to no call."""
        self._started.add(device)
        try:
            wire.send(self._channel, [{"start": device}])
            reply = self._reply(child, _START_SECONDS / 2, on_device=True)
            if isinstance(reply, Died):
                problem = f"the worker {reply.message}"
            elif reply["error"]:
                problem = ": ".join(reply["error"])
            else:
                self._baseline, self._used = child.memory_info().rss, reply["cpu"]
                return
        except (EOFError, ConnectionError, psutil.Error):
            problem = f"the worker {self._cause_of_death()}"
        self.restart()
        raise UsageError(f"{self._backend.name} could not start {device}: {problem}")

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
        accelerators = set(filter(is_accelerator, (call["device"] for call in calls)))
        for device in sorted(accelerators - self._started):
            self._start_device(child, device)
        self._log.truncate(0)
        self._log.seek(0)
        outcomes: list[Outcome] = []
        self._ops.update(call["op"] for call in calls)
        self._calls.extend(call for call in calls if "graph" not in call)
        try:
            wire.send(self._channel, calls)
            for call in calls:
                reply = self._reply(child, patience, call["device"] in accelerators)
                if not isinstance(reply, Died):
                    self.cpu_seconds += reply["cpu"] - self._used
                    self._used = reply["cpu"]
                outcome = reply if isinstance(reply, Died) else decode(reply)
                if isinstance(outcome, Died):
                    self.restart()
                    self.cpu_seconds += patience
                    return [*outcomes, outcome]
                outcomes.append(outcome)
            # Only a new process gives back the device memory that a framework's allocator holds.
            is_full = any(ran_out_of_memory(o, c["device"]) for o, c in zip(outcomes, calls))
            allowed = _LEAKED_MEMORY + _DEVICE_MEMORY * bool(self._started)
            if is_full or child.memory_info().rss > self._baseline + allowed:
                self.restart()
        except (EOFError, ConnectionError, psutil.Error):
            return [*outcomes[: len(calls) - 1], Died("crash", self._cause_of_death())]
        return outcomes

    def _reply(self, child: psutil.Process, patience: float, on_device: bool) -> Message | Died:
        """The next reply. Patience starts afresh while the worker is importing a module."""
        began = time.monotonic()
        while (stuck := self._wait(child, patience, on_device)) is None:
            if (message := wire.receive(self._channel, self.trusts_replies)) != IMPORTING:
                return dict(message)
            if time.monotonic() > began + _START_SECONDS:
                return Died("hang", f"was still importing after {_START_SECONDS:.0f} s")
        return stuck

    def _wait(self, child: psutil.Process, patience: float, on_device: bool) -> Died | None:
        """Wait for a message. Hangs are measured in CPU time, so a busy machine causes none.

        A host may spend none while it waits for an accelerator, so there wall time counts too.
        """
        if self._readable.poll(1000 * _POLL_SECONDS):
            return None
        idle, runaway = min(2 * patience, self.longest_idle), RUNAWAY_MEMORY
        if on_device:
            patience = max(patience, _DEVICE_PATIENCE)
            idle, runaway = 2 * patience, runaway + _DEVICE_MEMORY
        memory, progressed, first, last = child.memory_info().rss, time.monotonic(), None, 0.0
        polls = 0
        while not wait([self._channel], _POLL_SECONDS):
            if child.memory_info().rss > memory + runaway:
                return Died("crash", f"used over {runaway // _MEGABYTE} MB more memory")
            if (polls := polls + 1) % 5:
                continue  # Listing a process's children is slow.
            own = sum(child.cpu_times()[:2])
            used = np.array([own, _cpu_seconds(child) - own])
            first = used if first is None else first
            # A host that polls its device makes no progress by that, but a compiler does.
            if (work := used[1] if on_device else used.sum()) > last + 0.05:
                last, progressed = work, time.monotonic()
            # A compiler that the worker has started gets the time that building a graph may take.
            if (used - first > (patience, max(patience, _COMPILER_SECONDS))).any():
                return Died("hang", f"gave no answer in {patience:.3g} s")
            if time.monotonic() - progressed > idle:
                if on_device:
                    return Died("hang", f"gave no answer in {idle:.3g} s of wall time")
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
