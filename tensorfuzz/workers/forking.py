"""What a fork lacks of its parent: every thread but one, and every device."""

from __future__ import annotations

import contextlib
import ctypes
import re

import psutil

from tensorfuzz.model.outcome import Died, Outcome, Raised
from tensorfuzz.workers.execute import Message

_OPENMP = re.compile(r"/lib[gi]?omp[^/]*\.so")
_OMP_PAUSE_SOFT = 1
_BLAMES_THE_FORK = re.compile(
    r"(?i)fork|initiali[sz]ation error|^(TimeoutError|Empty|Broken\w*Pool):"
)


class UnsafeFork(Exception):
    """A call failed in a fork in a way that the fork itself may have caused."""

    def __init__(self, call: Message, outcome: Outcome) -> None:
        super().__init__()
        self.call, self.outcome = call, outcome


def has_threads() -> bool:
    """True if this process has more than one thread. Every device's driver starts some."""
    return bool(psutil.Process().num_threads() > 1)


def stop_openmp_threads() -> None:
    """A fork would wait for its parent's OpenMP threads. Both start new ones when needed."""
    for path in {m.path for m in psutil.Process().memory_maps() if _OPENMP.search(m.path)}:
        # Before OpenMP 5 there is no such function.
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(path).omp_pause_resource_all(_OMP_PAUSE_SOFT)


def may_be_the_forks_fault(outcome: Outcome) -> bool:
    """True for a hang, and for an exception about a fork or a device's set-up."""
    if isinstance(outcome, Raised):
        return bool(_BLAMES_THE_FORK.search(f"{outcome.exception}: {outcome.message}"))
    return isinstance(outcome, Died) and outcome.kind == "hang"
