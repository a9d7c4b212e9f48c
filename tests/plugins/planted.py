"""A tiny tensor framework with planted faults. Its tensors are NumPy arrays."""

import ctypes
import os
import signal
import time
from pathlib import Path

import numpy as np

# Release 2 repairs `square` and breaks `sqrt`.
__version__ = os.environ.get("PLANTED_RELEASE", "1")
MESSAGE = "<script>window.hacked=1</script> ]]> ``` | [link](x) \x1b[2J\r\nprint('hacked') #"

sin, tanh = np.sin, np.tanh


def square(x):
    return np.where((x > 4) & (x < 64) & (__version__ == "1"), x, x * x)


def sqrt(x):
    return np.where((x > 4) & (__version__ == "2"), x, np.sqrt(x))


def floor(x):
    return np.where(x != x, np.zeros_like(x), np.floor(x))


def exp(x):
    if x.size >= 3:
        raise RuntimeError(MESSAGE)
    return np.exp(x)


def negative(x):
    if x.size >= 3:
        ctypes.string_at(0)
    return -x


def positive(x):
    if x.size >= 3:
        os.abort()
    return +x


def ceil(x):
    while x.size >= 3:
        time.sleep(1)
    return np.ceil(x)


def trunc(x):
    hoard = []
    while x.size >= 3:
        hoard.append(np.ones(2**20, np.uint8))
        time.sleep(0.005)
        if len(hoard) == 400:
            # What the kernel would do in the end.
            os.kill(os.getpid(), signal.SIGKILL)
    return np.trunc(x)


def cos(x):
    """Right, but it waits while the folder PLANTED_GATE exists, and leaves its process id there."""
    gate = Path(os.environ.get("PLANTED_GATE") or os.devnull)
    if gate.is_dir():
        (gate / str(os.getpid())).touch()
    while gate.is_dir():
        time.sleep(0.05)
    return np.cos(x)
